"""One inner layer's results for each run."""

import difflib
import itertools
from collections.abc import Collection
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sipnn_tools.debugging.comparing import ANOTHER_LAYER, Comparison
from sipnn_tools.debugging.feeding import Run, outputs_of
from sipnn_tools.debugging.original import Original
from sipnn_tools.debugging.taps import Line, with_taps
from sipnn_tools.errors import SipnnError
from sipnn_tools.graph import ops
from sipnn_tools.graph.edit import producers
from sipnn_tools.graph.evaluate import evaluate, to_tensor
from sipnn_tools.graph.model import Graph, Shape
from sipnn_tools.graph.ops import Floats
from sipnn_tools.host_runtime.net import load_here
from sipnn_tools.int8.grid import Grid
from sipnn_tools.read.formats import open_model
from sipnn_tools.wording import listed

_MOST_NEAR = 5
_SAME = 1e-2  # of a tensor's own size


@dataclass(frozen=True)
class InnerTensor:
    values: NDArray[Any]  # a run along the first axis
    notes: list[str]


@dataclass(frozen=True)
class Asked:
    name: str
    tensor: str  # of the converted graph
    in_file: str | None  # the tensor of the graph as it was read, where that is what the name means


def as_stored(name: str, lines: list[Line], runs: list[Run]) -> InnerTensor:
    """Without the original."""
    known = {line.name: line for line in lines if line.computes}
    if not (line := known.get(name)):
        raise _unknown(name, known)
    note = (
        "These are the layer's bytes, channels last, as the pair does not store what they stand for. For "
        "real numbers in the original's layout, add --against ORIGINAL."
    )
    return InnerTensor(_stored(line, lines, runs), [note] * line.in_bytes)


def find_layer(name: str, original: Original) -> Asked:
    """By the name of a node or a line, or by the file's name for a layer or for its result."""
    held, as_read = original.lines, original.source.as_read
    nodes = {node.name: node.outputs[0] for node in original.graph.nodes if node.outputs[0] in held}
    known = {line.name: tensor for tensor, line in held.items()} | nodes
    if name in known:
        return Asked(name, known[name], None)
    layers, writers = {node.name: node for node in as_read.nodes}, producers(as_read)
    asked = node = layers.get(name) or layers.get(_writer_of(name, original) or "")
    while asked and node and node.name not in nodes:  # back to the layer that it was folded into
        earlier = (writers[each] for each in node.inputs if each in writers)
        node = next((each for each in earlier if not isinstance(each.op, ops.Constant)), None)
    if not (asked and node):
        raise _unknown(name, nodes)
    return Asked(name, nodes[node.name], asked.outputs[0])


def _writer_of(name: str, original: Original) -> str | None:
    """The layer that gives a tensor of the file."""
    try:
        cut = open_model(original.path).read(replace(original.source.options, outputs=[name])).graph
    except SipnnError:
        return None
    tensor, writers = cut.outputs[0].tensor, producers(cut)
    while (node := writers.get(tensor)) and isinstance(node.op, ops.Reshape):
        tensor = node.inputs[0]
    return node.name if node else None


def as_in_original(
    asked: Asked, lines: list[Line], runs: list[Run], original: Original, comparison: Comparison
) -> InnerTensor:
    tensor = asked.tensor
    line, meaning, shape = original.lines[tensor], comparison.meanings[tensor], original.graph.shapes[tensor]
    if meaning.misfit > ANOTHER_LAYER:
        raise SipnnError(
            f"layer {line.name!r} does not compute what it does in {original.path}, so what its bytes "
            "stand for is unknown. Leave out --layer to see where the two part."
        )
    stored = _stored(line, lines, runs)
    rows = len(runs) * int(np.prod(shape[:-1]))
    values = meaning.real(stored.reshape(rows, -1)).reshape(len(runs), -1)
    notes = []
    if removed := len(meaning.usual) - len(meaning.channels):
        notes.append(
            f"{removed} of its {len(meaning.usual)} channels were removed or never vary. They hold means."
        )
    alike = _arrangements(tensor, original, runs[len(runs) // 2])
    order = list(producers(original.source.as_read))
    if asked.in_file and not set(alike).intersection(order[order.index(asked.in_file) :]):
        raise SipnnError(
            f"the pair never holds the result of {asked.name!r}, which is part of the layer after it. "
            f"The last layer before it is {line.name!r}."
        )
    if alike:
        # A reader may reshape a layer's result before it has the file's own shape.
        first = asked.in_file if asked.in_file in alike else next(iter(alike))
        places = [each for name, each in alike.items() if name.startswith(first)][-1]
        values, shape = values[:, places.ravel()], places.shape
        notes += [f"It is the result of the original's {first!r}."] * (
            first not in (asked.name, asked.in_file)
        )
    else:
        notes.append("The original has no such tensor, as layers were rearranged. It has the pair's layout.")
    return InnerTensor(values.reshape(len(runs), *(shape[1:] if shape[:1] == (1,) else shape)), notes)


def _unknown(name: str, known: Collection[str]) -> SipnnError:
    lowered = {each.lower(): each for each in known}
    near = [each for each in lowered if name.lower() in each]
    near += difflib.get_close_matches(name.lower(), lowered, _MOST_NEAR)
    names = listed((repr(lowered[each]) for each in dict.fromkeys(near or lowered)), _MOST_NEAR)
    return SipnnError(
        f"the model has no layer {name!r}. {'Near that are' if near else 'It has'} {names}. "
        "`sipnn inspect` lists them all."
    )


def _stored(line: Line, lines: list[Line], runs: list[Run]) -> NDArray[Any]:
    with load_here(with_taps(lines, [line])) as net:
        data = b"".join(outputs[-1] for outputs in outputs_of(net, runs))
    return np.frombuffer(data, line.dtype).reshape(len(runs), *line.shape)


def _arrangements(tensor: str, original: Original, run: Run) -> dict[str, NDArray[np.intp]]:
    """The file's tensors that have the same numbers, and the place of each of those in this one."""
    # Noise, as a plain picture is the same in any order.
    rng, size = np.random.default_rng(0), int(np.prod(original.graph.shapes[tensor]))
    sample: list[Floats] = [np.asarray(x, np.float32) for x in run.values]
    if not any("int" in dtype for dtype in original.source.model.input_types.values()):
        sample = [(x + rng.normal(0, x.std() / 4 + 0.01, x.shape)).astype(np.float32) for x in sample]
    ours = _tensors(original.graph, sample, size)[tensor].ravel()
    if known := original.graph.quantisation.get(tensor):
        ours = Grid.known(known).clip(ours)
    if original.pixels:
        slot = original.source.slots[0]
        sample[0] = original.pixels.normalise(slot, sample[0].reshape(slot.shape))
    matches = {}
    for name, theirs in _tensors(original.source.as_read, sample, size).items():
        misses = {order: _miss(ours, theirs.transpose(order)) for order in _orders(theirs.shape)}
        order = min(misses, key=misses.__getitem__)
        if misses[order] <= _SAME:
            places = np.arange(size).reshape(theirs.transpose(order).shape)
            matches[name] = places.transpose(np.argsort(order))
    return matches


def _tensors(graph: Graph, sample: list[Floats], size: int) -> dict[str, Floats]:
    """Those of that size."""
    found: dict[str, Floats] = {}
    feeds = {port.tensor: to_tensor(graph, port, x) for port, x in zip(graph.inputs, sample, strict=True)}
    evaluate(graph, feeds, lambda name, values: values.size == size and found.setdefault(name, values))
    return found


def _orders(shape: Shape) -> list[tuple[int, ...]]:
    single = [axis for axis, length in enumerate(shape) if length == 1]
    longer = [axis for axis, length in enumerate(shape) if length > 1]
    return [(*single, *order) for order in itertools.permutations(longer)]


def _miss(ours: Floats, theirs: Floats) -> float:
    return float(np.linalg.norm(ours - theirs.ravel()) / (np.linalg.norm(ours) or 1))
