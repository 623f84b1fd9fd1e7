"""The model that a pair was converted from, and which of the pair's lines computes each of its nodes."""

import itertools
import json
import math
import re
from collections.abc import Collection
from dataclasses import dataclass, replace
from pathlib import Path

from sipnn_tools import passes
from sipnn_tools.conversion.inputs import READ_WITH, Inputs
from sipnn_tools.conversion.source import Source, read_source
from sipnn_tools.debugging.taps import Line
from sipnn_tools.errors import SipnnError
from sipnn_tools.graph import ops
from sipnn_tools.graph.evaluate import macs
from sipnn_tools.graph.model import Graph, Node
from sipnn_tools.host_runtime.net import PIXELS, SHAPES, HostNet
from sipnn_tools.progress import quiet
from sipnn_tools.read.formats import open_model
from sipnn_tools.read.result import ReadOptions
from sipnn_tools.samples import Pixels, TableLayout
from sipnn_tools.sensors.front_end import FrontEnd
from sipnn_tools.wording import listed

_PRUNABLE = (ops.Conv, ops.Dense, ops.Unary, ops.Binary, ops.Pool, ops.Resize, ops.Reduce)
_FOR_OTHERS = ("QQuantize", "Reshape", "MemoryData")  # after a node's own line, these may hold another tensor


class WrongOriginalError(SipnnError):
    def __init__(self, original: Path, param: Path, difference: str) -> None:
        super().__init__(
            f"{param} was not converted from {original}: {difference}. Give the very file that `sipnn "
            "convert` was given, or convert this one again."
        )


@dataclass(frozen=True)
class Original:
    path: Path
    source: Source
    graph: Graph  # as `convert` arranged it before it chose scales
    pixels: Pixels | None  # the scaling that this graph has inside it
    lines: dict[str, Line]  # by the tensor that each holds. The input has one behind a front end


def read_original(path: Path, net: HostNet, lines: list[Line], front: FrontEnd | None) -> Original:
    source = _read_as_converted(path, net, front)
    pixels = None
    if scaling := net.files.metadata.get(PIXELS):
        pixels = Pixels.given(*map(json.loads, re.findall(r"\[.*?\]", scaling)))
    named = _lines_of_nodes(source.graph, lines)
    in_bytes = any(line.in_bytes for each in named.values() for line in each)
    inputs = Inputs(source, pixels, front, TableLayout.given(None, None, None), quiet)
    graph, _ = inputs.graph("int8" if in_bytes else "fp32", None, spare_flash=False)
    # A float pair does not saturate at a quantised original's ranges.
    graph = passes.for_int8(graph) if in_bytes else replace(graph, quantisation={})

    named = _lines_of_nodes(graph, lines)
    if missing := [node.name for node in graph.nodes if macs(node, graph) and node.name not in named]:
        raise WrongOriginalError(path, net.files.param, f"it has no layer {listed(map(repr, missing), 3)}")
    held = _holders(graph, named)
    for node in graph.nodes:
        if isinstance(node.op, ops.Conv | ops.Dense) and node.outputs[0] not in held:
            raise WrongOriginalError(path, net.files.param, f"its layer {node.name!r} has another size")
    if front and (feed := _feed(graph, lines, named)):
        held[graph.inputs[0].tensor] = feed
    return Original(path, source, graph, pixels, held)


def _read_as_converted(path: Path, net: HostNet, front: FrontEnd | None) -> Source:
    """With the least options that give the pair's inputs and outputs."""
    metadata, file = net.files.metadata, open_model(path)
    shapes = map(tuple, json.loads(metadata[SHAPES]))
    inputs = dict(zip((tensor.name for tensor in net.net.inputs), shapes, strict=True))
    outputs = [tensor.name for tensor in net.net.outputs]
    stateful = front.options.continuous if front else net.has_state  # a front end has state of its own
    plain = ReadOptions(stateful=stateful, afresh=bool(front), **json.loads(metadata.get(READ_WITH, "{}")))
    without_batch = {name: shape[1:] for name, shape in inputs.items()}  # as a stock ncnn pair takes them
    differences, errors = [], []
    for cut, given in itertools.product(([], outputs), ({}, inputs, without_batch)):
        try:
            source = read_source(file, replace(plain, shapes=given, outputs=cut))
        except SipnnError as error:
            errors.append(error)
            continue
        takes = {port.name: port.shape for port in source.graph.inputs}
        gives = {port.name: math.prod(port.shape) for port in source.graph.outputs}
        made = {tensor.name: math.prod(tensor.shape) for tensor in net.net.outputs}
        if takes != inputs:
            differences.append(f"it takes {_ports(inputs)}, and the original {_ports(takes)}")
        elif list(gives.items()) != list(made.items()):
            differences.append(f"it gives {_ports(made)} values, and the original {_ports(gives)}")
        else:
            return source
    raise WrongOriginalError(path, net.files.param, differences[0]) if differences else errors[0]


def _ports(sizes: dict[str, tuple[int, ...]] | dict[str, int]) -> str:
    return ", ".join(
        f"{name!r} {size if isinstance(size, int) else list(size)}" for name, size in sizes.items()
    )


def _lines_of_nodes(graph: Graph, lines: list[Line]) -> dict[str, list[Line]]:
    """A line bears its node's name: only the end of a long one, and with its number if that was taken."""
    found: dict[str, list[Line]] = {}
    names = dict.fromkeys(node.name for node in graph.nodes)
    working = [node.name for node in graph.nodes if not isinstance(node.op, ops.Reshape | ops.Constant)]
    following = dict(itertools.pairwise(working))
    last = ""
    for line in (line for line in lines if line.computes):
        plain = _called(line.name, names)
        stem = line.name.removesuffix(f"_{line.index}")
        numbered = _called(stem, names) if stem != line.name else []
        # Exporters number their nodes too, so line 4 of "add" may look like the node "add_4".
        if last in numbered and following.get(last) not in plain:
            fitting = [last]
        elif not (fitting := plain or numbered):
            continue
        last = next((each for each in fitting if each not in found), fitting[-1])
        found.setdefault(last, []).append(line)
    return found


def _called(name: str, names: Collection[str]) -> list[str]:
    if name in names:
        return [name]
    return [each for each in names if each.endswith(name[3:])] if name.startswith("...") else []


def _holders(graph: Graph, named: dict[str, list[Line]]) -> dict[str, Line]:
    """A node's last line, as those before it prepare its inputs."""
    held = {}
    own: dict[str, list[Line]] = {}
    for node in graph.nodes:
        if isinstance(node.op, ops.Reshape | ops.Constant):
            continue
        tensor = node.outputs[0]
        own[tensor] = [line for line in named.get(node.name, []) if line.layer.kind not in _FOR_OTHERS]
        # A recurrent layer whose last step alone is read gives only that.
        before = own.get(node.inputs[0], []) if isinstance(node.op, ops.Slice) else []
        last_step = [line for line in before if line.layer.kind == "QRecurrent"]
        if fitting := [line for line in own[tensor] or last_step if _can_hold(line, node, graph)]:
            held[tensor] = fitting[-1]
    return held


def _can_hold(line: Line, node: Node, graph: Graph) -> bool:
    *outer, channels = graph.shapes[node.outputs[0]] or (1,)
    kept, rest = divmod(line.size, math.prod(outer))
    return not rest and (kept == channels or (kept < channels and isinstance(node.op, _PRUNABLE)))


def _feed(graph: Graph, lines: list[Line], named: dict[str, list[Line]]) -> Line | None:
    """The front end's last line, which the model's first one reads."""
    writers = {blob: line for line in lines for blob in line.layer.outputs}
    size = math.prod(graph.shapes[graph.inputs[0].tensor])
    line = next((x for node in graph.nodes for x in named.get(node.name, []) if x.layer.inputs), None)
    while line and line.layer.inputs:  # back past a state that it is joined to
        if (line := writers[line.layer.inputs[0]]).size == size:
            return line
    return None
