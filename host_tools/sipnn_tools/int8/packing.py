"""Integer weights and parameters as the device's layers read them."""

import importlib
import inspect
import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from sipnn.ops._units import in_units
from sipnn.record import FOUR_BITS, SHAPE
from sipnn_tools.graph.model import Shape
from sipnn_tools.program import Layer, Value

Integers = NDArray[np.int64]

MULTIPLIER_BITS = 22  # an output is clamp(sum * multiplier >> 22), so the bias holds zero point and rounding
MAX_MULTIPLIER = 2**20 - 1
CONV_OFFSET = 128  # QConv sums (input - 128) * weight; the other layers sum input * weight
AS_QCONV = {"offset": CONV_OFFSET, "pixels": 1}  # QSparseConv's further ids, to do just what QConv does
SMALL_INTEGER = 2**30  # beyond this, MicroPython's bytecode allocates on a 32-bit board
_DENSE_PART = 1024  # inputs in a unit, which keeps the window at about 4 KiB


@dataclass
class Filters:
    """A row for each output channel. With `four_bits`, every weight is a multiple of 16."""

    weight: Integers
    bias: Integers
    multiplier: Integers
    four_bits: bool = False

    def overflows(self, offset: int) -> NDArray[np.bool_]:
        """For each channel, whether some input could take a sum or a product beyond 31 bits."""
        weight = self.weight.reshape(len(self.weight), -1)
        ends = np.stack([weight * -offset, weight * (255 - offset)])
        low, high = ends.min(0).sum(1), ends.max(0).sum(1)
        widest = np.maximum(np.abs(self.bias + low), np.abs(self.bias + high))
        product = ((widest >> 10) + 2) * self.multiplier
        return np.asarray(
            (widest >= SMALL_INTEGER) | (product >= SMALL_INTEGER) | (self.multiplier > MAX_MULTIPLIER)
        )


def layer_ids(kind: str) -> list[str]:
    """The names of a layer's ids, in order: the arguments of its `needs` after the shapes."""
    operation = importlib.import_module(f"sipnn.ops.{kind.lower()}")
    return list(inspect.signature(operation.needs).parameters)[len(operation.ITEMS) :]


def int8_layer(
    kind: str, name: str, inputs: list[str], output: str, shape: Shape, weights: bytes = b"", /, **ids: int
) -> Layer:
    """The device takes any shape as [height, width, channels]: the last two axes, and all before as one."""
    names = layer_ids(kind)
    if set(names) != set(ids):
        raise ValueError(f"{kind} takes exactly {', '.join(names)}")
    params: dict[int, Value] = {key: int(ids[each]) for key, each in enumerate(names)}
    params[SHAPE] = [int(length) for length in shape]
    return Layer(kind, name, inputs, [output], params, weights + bytes(-len(weights) % 4))


def reshape_layer(name: str, source: str, output: str, shape: Shape) -> Layer:
    return Layer("QReshape", name, [source], [output], {SHAPE: [int(length) for length in shape]})


def as_units(entries: NDArray[np.generic]) -> bytes:
    """A row an entry, padded as the device cuts them into units."""
    _, unit, units = in_units(len(entries), entries[0].nbytes)
    return entries.tobytes().ljust(unit * units, b"\0")


def conv_layer(
    name: str, source: str, output: str, shape: Shape, filters: Filters, groups: int, /, **window: int
) -> Layer:
    """The weights are [out, kernel_h, kernel_w, in / groups]; `window` is strides, dilations and padding.

    With an `offset` or `pixels` among those, it is a QSparseConv.
    """
    outputs, kernel_h, kernel_w, _ = filters.weight.shape
    rows = _padded(filters.weight.reshape(outputs, kernel_h, -1), axis=2).reshape(outputs, -1)
    each_group = np.split(np.arange(outputs), groups)
    data = b"".join(_units(filters, channels, _blocks(rows[channels])[:, None]) for channels in each_group)
    ids = {"kernel_h": kernel_h, "kernel_w": kernel_w, "groups": groups, **window}
    kind = "QConv"
    if ids.keys() & AS_QCONV.keys():
        kind, ids = "QSparseConv", AS_QCONV | ids
    layer = int8_layer(kind, name, [source], output, shape, data, **ids)
    return _weighted(layer, filters, shape, ids.get("offset", CONV_OFFSET))


def depthwise_layer(
    name: str, source: str, output: str, shape: Shape, filters: Filters, /, **window: int
) -> Layer:
    """The weights are [channels, kernel_h, kernel_w]."""
    channels, kernel_h, kernel_w = filters.weight.shape
    taps = _padded(filters.weight, axis=0).reshape(-1, 4, kernel_h * kernel_w).transpose(0, 2, 1)
    data = _units(filters, np.arange(channels), taps.reshape(len(taps), 1, -1))
    ids = {"kernel_h": kernel_h, "kernel_w": kernel_w, **window}
    return _weighted(int8_layer("QDepthwise", name, [source], output, shape, data, **ids), filters, shape, 0)


def dense_layer(
    name: str, source: str, output: str, shape: Shape, filters: Filters, part: int = _DENSE_PART
) -> Layer:
    """The weights are [out, in], and the input is one vector."""
    outputs, inputs = filters.weight.shape
    parts = math.ceil(inputs / part)
    size = math.ceil(inputs / parts / 4) * 4
    blocks = _blocks(np.pad(filters.weight, ((0, 0), (0, parts * size - inputs))))
    data = _units(filters, np.arange(outputs), blocks.reshape(len(blocks), parts, -1))
    return _weighted(
        int8_layer("QDense", name, [source], output, shape, data, parts=parts), filters, shape, 0
    )


def dot_layer(
    name: str, source: str, output: str, shape: Shape, filters: Filters, part: int = 4 * _DENSE_PART
) -> Layer:
    """As `dense_layer`, but one output at a time."""
    outputs, inputs = filters.weight.shape
    parts = math.ceil(inputs / part)
    size = math.ceil(inputs / parts / 8) * 8
    rows = np.pad(filters.weight, ((0, 0), (0, parts * size - inputs))).reshape(outputs, 1, parts, size)
    data = b"".join(_units(filters, np.array([channel]), row) for channel, row in enumerate(rows))
    return _weighted(int8_layer("QDot", name, [source], output, shape, data, parts=parts), filters, shape, 0)


def _weighted(layer: Layer, filters: Filters, shape: Shape, offset: int) -> Layer:
    if filters.overflows(offset).any() or np.any(filters.weight != filters.weight.astype(np.int8)):
        raise ValueError(f"{layer.name} could overflow")
    if filters.four_bits:
        layer.params[FOUR_BITS] = 1
    layer.macs = math.prod(shape) * filters.weight[0].size
    return layer


def _padded(values: Integers, axis: int) -> Integers:
    return np.pad(values, [(0, -length % 4 * (index == axis)) for index, length in enumerate(values.shape)])


def _blocks(rows: Integers) -> Integers:
    """[out, in] as a row for every four channels, in the order that `kernels/_dot.py` describes."""
    padded = _padded(rows, axis=0)
    unit, pair, channel, block, far, odd = range(6)
    split = padded.reshape(len(padded) // 4, 2, 2, -1, 2, 2)
    return split.transpose(unit, block, odd, pair, far, channel).reshape(len(split), -1)


def _units(filters: Filters, channels: Integers, weights: Integers) -> bytes:
    """`weights` is [fours of channels, parts, bytes]; each part gets the header."""
    header = np.hstack(
        [_padded(each[channels], 0).reshape(-1, 4) for each in (filters.bias, filters.multiplier << 10)]
    )
    header_bytes = np.repeat(header.astype("<i4").view(np.uint8)[:, None], weights.shape[1], axis=1)
    body = weights.astype(np.int8).view(np.uint8)
    if filters.four_bits:
        if np.any(body & 15):
            raise ValueError("4-bit weights must be multiples of 16")
        body = (body[..., 0::2] >> 4 | body[..., 1::2]).astype(np.uint8)
    return np.concatenate([header_bytes, body], axis=2).tobytes()
