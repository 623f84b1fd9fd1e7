"""A program as the lines of its `.param`: with ports and Splits, and names that the grammar allows."""

import itertools
import math
import struct
from collections import Counter
from dataclasses import replace
from urllib.parse import quote

from sipnn.layers import ports as ids
from sipnn.loading.model import LAYOUTS
from sipnn.raw_types import SIZES
from sipnn.record import RAW_SHIFT
from sipnn_tools.graph.model import Shape
from sipnn_tools.program import Layer, Port, Program, Value

PIXEL_TYPES = ("rgb565", "rgb565be", "rgb888", "grey", "yuv422")
_MAX_NAME = 255  # ncnn's limit, in bytes
_LAYER_NAME = 48  # enough to recognise, and quick to read
_MAX_FORK = 64  # keeps a Split's line within the limit


def to_lines(program: Program, input_rows: bool = False) -> list[Layer]:
    """With `input_rows`, the one input comes last among the Input lines, next to the layers that it feeds."""
    state_places = list(
        itertools.accumulate((4 * math.prod(state.shape) for state in program.states), initial=0)
    )
    first, last = [], []
    for state, at in zip(program.states, state_places, strict=False):
        role: dict[int, Value] = {ids.ROLE: ids.STATE, ids.STATE_AT: at}
        first.append(Layer("Input", "state", [], [state.read], _shape_ids(state.shape) | role))
        last.append(Layer("Noop", "state", [state.written], [f"\0state {at}"], role))
    names = {}
    for port in program.inputs:
        held = ids.FRAME if port.raw_type in PIXEL_TYPES else ids.IN_ROWS if input_rows else ids.WHOLE
        params = _shape_ids(port.shape) | _port_ids(port, held)
        first.append(Layer("Input", port.name, [], [port.blob], params, _scales(port)))
        names[port.blob] = port.name
    for index, port in enumerate(program.outputs):
        blob = f"\0output {index}"
        last.append(Layer("Noop", port.name, [port.blob], [blob], _port_ids(port, ids.WHOLE), _scales(port)))
        names[blob] = port.name
    return _renamed(_forked([*first, *program.layers, *last]), names)


def render(lines: list[Layer]) -> str:
    """In the spelling that every version of ncnn reads alike."""
    text = ["7767517", f"{len(lines)} {sum(len(line.outputs) for line in lines)}"]
    for line in lines:
        counts = [str(len(line.inputs)), str(len(line.outputs))]
        pairs = [_pair(key, value) for key, value in sorted(line.params.items())]
        text.append(" ".join([line.kind, line.name, *counts, *line.inputs, *line.outputs, *pairs]))
    return "\n".join(text) + "\n"


def _pair(key: int, value: Value) -> str:
    if not 0 <= key <= 31:
        raise ValueError(f"a ParamDict has no id {key}")
    if isinstance(value, list):
        return f"{-23300 - key}=" + ",".join(map(_number, [len(value), *value]))
    return f'{key}="{quote(value)}"' if isinstance(value, str) else f"{key}={_number(value)}"


def _number(value: float) -> str:
    if isinstance(value, float):
        return f"{max(-3.4e38, min(value, 3.4e38)):.8e}"
    if not -(2**31) <= value < 2**31:
        raise ValueError(f"{value} is no int32")
    return str(int(value))


def _shape_ids(shape: Shape) -> dict[int, Value]:
    channels, depth, height, width = ids.SHAPE_IDS
    keys = {1: [width], 2: [height, width], 3: [channels, height, width], 4: [channels, depth, height, width]}
    return dict(zip(keys[len(shape)], shape, strict=True))


def _port_ids(port: Port, role: int) -> dict[int, Value]:
    raw_type = ["", *dict(SIZES)].index(port.raw_type)
    return {
        ids.ROLE: role,
        ids.LAYOUT: LAYOUTS.index(port.layout) | raw_type << RAW_SHIFT,
        ids.PLANES: port.planes,
        ids.SCALES: len(port.scales),
    }


def _scales(port: Port) -> bytes:
    return b"".join(struct.pack("<fi", *pair) for pair in zip(port.scales, port.zero_points, strict=True))


def _forked(lines: list[Layer]) -> list[Layer]:
    """A blob has one consumer in ncnn, which also lets the loader forget it once it is used."""
    uses = Counter(name for line in lines for name in line.inputs)
    copies: dict[str, list[str]] = {}
    result: list[Layer] = []
    for line in lines:
        inputs = []
        for name in line.inputs:
            ready = copies.setdefault(name, [name])
            if len(ready) == 1 and uses[name] > 1:
                source = ready.pop()
                ready += [f"\0fork {len(result)} {index}" for index in range(min(uses[name], _MAX_FORK))]
                result.append(Layer("Split", "split", [source], list(ready)))
            uses[name] -= 1
            inputs.append(ready.pop())
        result.append(replace(line, inputs=inputs, params=dict(line.params)))
    return result


def _renamed(lines: list[Layer], port_names: dict[str, str]) -> list[Layer]:
    taken: set[str] = set()
    blobs = {blob: _unique(name or "tensor", _MAX_NAME, taken) for blob, name in port_names.items()}
    for line in lines:
        for blob in line.outputs:
            blobs.setdefault(blob, f"#{len(blobs)}")
    taken = set()
    return [
        replace(
            line,
            name=_unique(line.name or line.kind, _LAYER_NAME, taken),
            inputs=[blobs[name] for name in line.inputs],
            outputs=[blobs[name] for name in line.outputs],
        )
        for line in lines
    ]


def _unique(name: str, limit: int, taken: set[str]) -> str:
    """Percent-encoded. A long name keeps its end, which is where exporters' names differ."""
    name = name[-limit - 1 :]
    while len(escaped := quote(name, safe=":/", errors="replace")) > limit:
        name = "..." + name[4:]
    if escaped in taken:
        return _unique(f"{name}_{len(taken)}", limit, taken)
    taken.add(escaped)
    return escaped
