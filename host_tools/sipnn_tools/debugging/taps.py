"""A converted pair with more outputs: those of some of its inner layers."""

import math
from collections.abc import Collection
from dataclasses import dataclass, replace
from pathlib import Path
from urllib.parse import unquote

import numpy as np

from sipnn.layers import ports
from sipnn.loading.header import HEADER
from sipnn.record import FOUR_BITS, PLAN
from sipnn_tools.errors import SipnnError
from sipnn_tools.graph.model import Shape
from sipnn_tools.host_runtime.loading import checked_param
from sipnn_tools.inspection.layers import built_layers
from sipnn_tools.pair import Pair, weights_path
from sipnn_tools.plan.planner import plan
from sipnn_tools.program import Layer, Program, Value
from sipnn_tools.write.pair import write_pair

_ARRAY = -23300
_WHOLE_NUMBERS = np.float32(1).tobytes() + bytes(4)  # a port's scale and zero point


@dataclass(frozen=True, eq=False)
class Line:
    index: int
    name: str  # as `sipnn inspect` shows it
    layer: Layer
    shape: Shape  # of its first output, if it has one
    in_bytes: bool

    @property
    def size(self) -> int:
        return math.prod(self.shape) if self.shape else 0

    @property
    def computes(self) -> bool:
        return bool(self.size) and self.layer.kind not in ("Input", "Noop", "Split")

    @property
    def has_four_bits(self) -> bool:
        return self.layer.is_int8 and self.layer.params.get(FOUR_BITS) == 1

    @property
    def dtype(self) -> str:
        return "u1" if self.in_bytes else "<f4"


def read_lines(param: Path) -> list[Line]:
    """Of a pair that is known to load."""
    with checked_param(param) as loading:
        if not loading.header:
            raise SipnnError(
                f"{param} is a stock ncnn model. To look inside it, give it to `sipnn convert`, and run that."
            )
    rows = [words for text in param.read_text("utf-8-sig").splitlines() if (words := text.split())][2:]
    weights, at, lines = weights_path(param).read_bytes(), 0, []
    for index, (words, facts) in enumerate(zip(rows, built_layers(param, None), strict=True)):
        layer = _layer(words, weights[at : (at := at + facts.weight_bytes)])
        shape = facts.shapes[0] if facts.shapes else ()
        lines.append(Line(index, facts.name, layer, shape, facts.value_bytes == 1))
    return lines


def with_taps(lines: list[Line], tapped: Collection[Line]) -> Pair:
    """The new outputs follow the model's own, in the order of `tapped`."""
    layers = []
    for line in lines:
        layers.append(line.layer)
        if line in tapped:
            first, *others = line.layer.outputs
            layers[-1] = replace(line.layer, outputs=[f"#whole{line.index}", *others])
            layers.append(Layer("Split", "split", layers[-1].outputs[:1], [first, f"#tap{line.index}"]))
    for line in tapped:
        params: dict[int, Value] = {ports.ROLE: ports.WHOLE, ports.SCALES: int(line.in_bytes)}
        blobs = [f"#tap{line.index}"], [f"#out{line.index}"]
        layers.append(Layer("Noop", "tap", *blobs, params, _WHOLE_NUMBERS * line.in_bytes))
    return write_pair(Program([], [], []), layers, plan(layers))


def _layer(words: list[str], weights: bytes) -> Layer:
    """Without its plan, or the header."""
    kind, name, inputs, outputs, *rest = words
    first, end = int(inputs), int(inputs) + int(outputs)
    params: dict[int, Value] = {}
    for key, _, text in (pair.partition("=") for pair in rest[end:]):
        if int(key) <= _ARRAY:
            params[_ARRAY - int(key)] = [_number(each) for each in text.split(",")[1:]]
        else:
            params[int(key)] = unquote(text.strip('"')) if text.startswith('"') else _number(text)
    params.pop(PLAN, None)
    if name.startswith("crc32:"):
        params.pop(HEADER, None)
    return Layer(kind, name, rest[:first], rest[first:end], params, weights)


def _number(text: str) -> float:
    return float(text) if "e" in text else int(text)
