"""One operator as its handler sees it, and the registry of handlers."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np

from sipnn_tools.graph import ops
from sipnn_tools.graph.model import Shape
from sipnn_tools.graph.ops import Floats
from sipnn_tools.read.builder import Builder, finite
from sipnn_tools.read.tflite.constants import dequantised
from sipnn_tools.read.tflite.schema import TensorInfo
from sipnn_tools.read.tflite.variables import Variable, Variables
from sipnn_tools.read.values import Array, Fixed, Tensor, Unknown, Unsupported, check, require


@dataclass(frozen=True)
class Complex:
    real: Tensor
    imaginary: Tensor


Value = Tensor | Fixed | Variable | Complex | Unknown

# By the schema's ActivationFunctionType.
ACTIVATIONS = (
    ops.Unary("affine", (1, 0)),
    ops.Unary("clip", (0, math.inf)),
    ops.Unary("clip", (-1, 1)),
    ops.Unary("clip", (0, 6)),
    ops.Unary("tanh"),
)


class Context(Protocol):
    """What handlers need of the translator."""

    variables: Variables

    def subgraph(self, index: int, inputs: Sequence[Value]) -> list[Value]: ...


@dataclass
class Call:
    kind: str
    options: dict[str, Any]
    inputs: Sequence[Value | None]
    infos: Sequence[TensorInfo | None]
    results: Sequence[TensorInfo]
    build: Builder
    context: Context

    def option(self, name: str, default: Any = 0) -> Any:
        return self.options.get(name, default)

    def positive(self, name: str, default: int = 0) -> int:
        check((value := self.option(name, default)) > 0, f"its {name} is {value}")
        return value

    def has(self, index: int) -> bool:
        return index < len(self.inputs) and self.inputs[index] is not None

    def info(self, index: int = 0) -> TensorInfo:
        check(self.has(index), f"input {index} is missing")
        info = self.infos[index]
        assert info
        return info

    def value(self, index: int = 0) -> Tensor | Fixed:
        info, value = self.info(index), self.inputs[index]
        if isinstance(value, Variable):
            return self.context.variables.read(value, info)
        require(not isinstance(value, Complex), "arithmetic on complex values")
        assert isinstance(value, Tensor | Fixed)
        return value

    def variable(self, index: int) -> Variable:
        if not (self.has(index) and isinstance(value := self.inputs[index], Variable)):
            raise ValueError(f"input {index} is no variable")
        return value

    def is_fixed(self, index: int) -> bool:
        return self.has(index) and isinstance(self.inputs[index], Fixed)

    def tensor(self, index: int = 0) -> Tensor:
        value = self.value(index)
        return self.build.constant(value.array) if isinstance(value, Fixed) else value

    def image(self, index: int = 0, rank: int = 4) -> Tensor:
        """With its channels moved first, as the graph's operators have them."""
        x = self.tensor(index)
        check(x.rank == rank, f"it takes a tensor of {rank} axes, but gets {list(x.shape)}")
        return self.build.transpose(x, (0, rank - 1, *range(1, rank - 1)))

    def channels_last(self, y: Tensor) -> Tensor:
        return self.build.transpose(y, (0, *range(2, y.rank), 1))

    def operand(self, index: int) -> Tensor | Array:
        value = self.value(index)
        return value.array if isinstance(value, Fixed) else value

    def shape(self, index: int = 0) -> Shape:
        return self.operand(index).shape

    def array(self, index: int) -> Array:
        if not isinstance(value := self.value(index), Fixed):
            raise Unsupported(f"input {index} must be a constant, but depends on the model's inputs")
        return value.array

    def integers(self, index: int) -> list[int]:
        values = self.array(index).ravel()
        check(values.dtype.kind in "iu" or not values.size, f"input {index} does not hold integers")
        return values.tolist()

    def integer(self, index: int) -> int:
        check(len(values := self.integers(index)) == 1, f"input {index} is not one number")
        return values[0]

    def weights(self, index: int, rank: int, axis: int = 0) -> Fixed:
        """As in TFLite Micro, scales go with the output channels' `axis`, whichever the file states."""
        info, values = self.info(index), self.array(index)
        check(values.ndim == rank and values.size, f"its weights have the shape {list(values.shape)}")
        value = dequantised(info, axis) if info.quantised and info.data else self.value(index)
        assert isinstance(value, Fixed)
        return Fixed(finite(value.array), value.steps)

    def bias(self, index: int, channels: int, factors: tuple[int, int] = (0, 1)) -> Floats:
        """An integer bias is added to the product of two inputs, so it has their scales, whatever it says."""
        if not self.has(index):
            return np.zeros(channels, np.float32)
        values = self.array(index).ravel()
        check(values.size == channels, f"it has a bias of {values.size} for {channels} channels")
        if values.dtype.kind == "i":
            x, weights = map(self.info, factors)
            check(x.quantised and weights.quantised, "its bias is an integer, but its inputs have no scales")
            values = values * weights.scales.astype(np.float64) * x.scales[0]
        return finite(values)

    def activation(self) -> ops.Unary:
        code = self.option("FusedActivationFunction")
        require(0 <= code < len(ACTIVATIONS), f"the fused activation {code}")
        return ACTIVATIONS[code]

    def activated(self, y: Tensor) -> Tensor:
        op = self.activation()
        return y if op is ACTIVATIONS[0] else self.build.unary(y, op.function, *op.arguments)


Translate = Callable[[Call], Value | Sequence[Value]]


@dataclass(frozen=True)
class Handler:
    translate: Translate
    note: str
    copies: bool  # its result has its input's integers
    folds: bool  # with constant inputs, it is computed as the file is read


HANDLERS: dict[str, Handler] = {}


def handles(
    *kinds: str, note: str = "", copies: bool = False, folds: bool = True
) -> Callable[[Translate], Translate]:
    def register(translate: Translate) -> Translate:
        HANDLERS.update(dict.fromkeys(kinds, Handler(translate, note, copies, folds)))
        return translate

    return register
