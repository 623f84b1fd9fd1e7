"""Follows the same runs through a pair and through its original, a layer at a time."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray

from sipnn_tools.board.run import Results
from sipnn_tools.debugging.feeding import Run, outputs_of, probes
from sipnn_tools.debugging.original import Original, WrongOriginalError
from sipnn_tools.debugging.scales import Meaning, find_meaning
from sipnn_tools.debugging.taps import Line, with_taps
from sipnn_tools.graph import ops
from sipnn_tools.graph.edit import consumers
from sipnn_tools.graph.evaluate import evaluate, to_tensor
from sipnn_tools.graph.model import Graph, Node, Quantisation
from sipnn_tools.graph.ops import Floats
from sipnn_tools.host_runtime.net import HostNet, load_here, real_values
from sipnn_tools.host_runtime.saturation import has_whole_range
from sipnn_tools.int8.batch import Tensors, affordable, largest_tensor, last_uses, run_batch
from sipnn_tools.int8.grid import Grid
from sipnn_tools.int8.kinds import WEIGHTED
from sipnn_tools.progress import Progress

Cause = Literal["clipping", "rounding", "four bits", "arithmetic"]

WRONG = 0.1  # of a tensor's standard deviation
ANOTHER_LAYER = 0.5  # a misfit that no rounding of weights comes near
_FEWEST, _MOST, _WORK, _VALUES = 8, 512, 5e9, 1 << 24
_PROBES = 48
_LONGEST_STREAM = 2000
_LEAST_SPREAD_OF_SHARES = 0.1  # or a probability that stays near 0 would seem all error
_FEW_VALUES = 8


@dataclass
class Row:
    """Errors are root mean squares, as shares of the standard deviation of the float model's tensor."""

    name: str
    kind: str
    own: float  # against the original's layer, given what the pair's layer was given
    so_far: float
    cause: Cause
    clipped: float  # the share of its values that lie beyond its range
    harmless: bool = False  # its own error is large, but the next layers hardly notice


@dataclass(frozen=True)
class Comparison:
    runs: int  # that were compared
    rows: list[Row]
    meanings: dict[str, Meaning]  # by tensor

    @property
    def output_error(self) -> float:
        return max(row.so_far for row in self.rows if row.kind == "Output")

    @property
    def first_wrong(self) -> Row | None:
        return next((row for row in self.rows if row.own > WRONG and not row.harmless), None)


def compare(
    net: HostNet, lines: list[Line], original: Original, results: Results, runs: list[Run], progress: Progress
) -> Comparison:
    graph = original.graph
    count = max(_FEWEST, min(_MOST, affordable(graph, _WORK), _VALUES // largest_tensor(graph)))
    runs = runs[:_LONGEST_STREAM] if graph.states else runs
    whole = [index for index, run in enumerate(runs) if not run.filling] or range(len(runs))
    picks = [whole[at] for at in np.unique(np.linspace(0, len(whole) - 1, count).round().astype(int))]
    made_up = probes(results, net, runs, min(count, _PROBES))
    runs, kept = runs + made_up, [*picks, *range(len(runs), len(runs) + len(made_up))]
    if not net.has_state:
        runs, kept = [runs[index] for index in kept], list(range(len(kept)))

    progress("Running the layers", 0, 1)
    tapped, wanted = list(dict.fromkeys(original.lines.values())), set(kept)
    with load_here(with_taps(lines, tapped)) as probed:
        outputs = [data for index, data in enumerate(outputs_of(probed, runs)) if index in wanted]
    columns = list(zip(*outputs, strict=True))
    stored = {
        line: np.frombuffer(b"".join(column), line.dtype)
        for line, column in zip(tapped, columns[len(graph.outputs) :], strict=True)
    }
    walk = _Walk(original, _feeds(graph, runs, kept), len(picks), stored)
    for port, tensor in zip(graph.outputs, net.net.outputs, strict=True):
        if tensor.dtype == "uint8" and not isinstance(tensor.scale, tuple):
            walk.known[port.tensor] = Quantisation(tensor.scale, tensor.zero_point)
    if results.front:
        walk.compare(graph.inputs[0].name, "Input", graph.inputs[0].tensor)
    else:
        for place, tensor in enumerate(net.net.inputs):
            walk.enter(place, tensor, [runs[index].data[place] for index in kept])
    for done, _ in enumerate(walk.nodes(), 1):
        progress("Comparing layers", done, len(graph.nodes))
    for place, tensor in enumerate(net.net.outputs):
        walk.leave(place, tensor, columns[place])

    comparison = Comparison(len(picks), walk.rows, walk.meanings)
    weighted = [node for node in graph.nodes if isinstance(node.op, WEIGHTED)]
    others = [node for node in weighted if walk.meanings[node.outputs[0]].misfit > ANOTHER_LAYER]
    blames_input = (wrong := comparison.first_wrong) and wrong.kind == "Input"
    if others and others[0] is weighted[0] and 2 * len(others) > len(weighted) and not blames_input:
        difference = f"it has other weights, from its first layer, {others[0].name!r}, on"
        raise WrongOriginalError(original.path, net.files.param, difference)
    return comparison


def _feeds(graph: Graph, runs: list[Run], kept: list[int]) -> Tensors:
    """The float model's inputs in the runs that are kept, and the state that it has reached by then."""
    each: list[Tensors] = []
    state: Tensors = {}
    for run in runs if graph.states else map(runs.__getitem__, kept):
        if run.resets or not state:
            state = {read: np.zeros(graph.shapes[read], np.float32) for read, _ in graph.states}
        inputs = zip(graph.inputs, run.values, strict=True)
        each.append(state | {port.tensor: to_tensor(graph, port, values) for port, values in inputs})
        if graph.states:
            made = evaluate(graph, each[-1])
            state = {read: _saturated(graph, written, made[written]) for read, written in graph.states}
    each = [each[index] for index in kept] if graph.states else each
    return {tensor: np.stack([feeds[tensor] for feeds in each]) for tensor in each[0]}


def _saturated(graph: Graph, tensor: str, values: Floats) -> Floats:
    """The ranges of a quantised original are part of it, and stand for its ReLUs."""
    return Grid.known(known).clip(values) if (known := graph.quantisation.get(tensor)) else values


class _Walk:
    """`_exact` has the float model's tensors, and `_rough` the pair's. The user's runs come first."""

    def __init__(
        self, original: Original, feeds: Tensors, real: int, stored: dict[Line, NDArray[Any]]
    ) -> None:
        self._graph, self._lines, self._stored = original.graph, original.lines, stored
        self._exact, self._rough = dict(feeds), dict(feeds)
        self._count, self._real = len(next(iter(feeds.values()))), real
        self._readers = consumers(self._graph)
        # Since the last layers with large errors: what tensors would be without those, and their rows.
        self._mended: dict[str, tuple[Floats, list[Row]]] = {}
        self.rows: list[Row] = []
        self.known = dict(self._graph.quantisation)  # the scales that a file states
        self.meanings: dict[str, Meaning] = {}

    def enter(self, place: int, tensor: Any, data: Sequence[bytes]) -> None:
        port = self._graph.inputs[place]
        found = np.stack([to_tensor(self._graph, port, real_values(tensor, each)) for each in data])
        self._add_row(port.name, "Input", port.tensor, found, _at_the_ends(tensor, data))

    def leave(self, place: int, tensor: Any, data: Sequence[bytes]) -> None:
        port = self._graph.outputs[place]
        found = np.stack([to_tensor(self._graph, port, real_values(tensor, each)) for each in data])
        cause: Cause | None = None if tensor.dtype == "uint8" else "arithmetic"
        steps = np.abs(found - self._rough[port.tensor]) / np.max(tensor.scale)
        cause = cause or ("arithmetic" if np.median(steps) > 2 else None)
        shares = has_whole_range(tensor)
        self._add_row(port.name, "Output", port.tensor, found, _at_the_ends(tensor, data), cause, shares)

    def nodes(self) -> Iterator[Node]:
        graph = self._graph
        outputs = {port.tensor for port in graph.outputs}
        for node, finished in zip(graph.nodes, last_uses(graph.nodes), strict=True):
            for values in (self._exact, self._rough):
                made = run_batch(node, [values[tensor] for tensor in node.inputs], graph.shapes, self._count)
                values |= {t: _saturated(graph, t, x) for t, x in zip(node.outputs, made, strict=True)}
            if rows := [row for tensor in node.inputs for row in self._mended.get(tensor, (0, []))[1]]:
                inputs = [self._mended.get(tensor, [self._rough[tensor]])[0] for tensor in node.inputs]
                made = run_batch(node, inputs, graph.shapes, self._count)
                self._mended |= {
                    t: (_saturated(graph, t, x), rows) for t, x in zip(node.outputs, made, strict=True)
                }
            function = getattr(node.op, "function", type(node.op).__name__)
            shares = function in ("sigmoid", "tanh") or (
                function == "Softmax" and not getattr(node.op, "log", 0)
            )
            self.compare(node.name, function, node.outputs[0], shares)
            for tensor in set(finished) - outputs:
                del self._exact[tensor], self._rough[tensor]
                self._mended.pop(tensor, None)
            yield node

    def compare(self, name: str, kind: str, tensor: str, shares: bool = False) -> None:
        if not (line := self._lines.get(tensor)):
            return
        local = self._rough[tensor]
        wanted = local.reshape(-1, (self._graph.shapes[tensor] or (1,))[-1])
        stored = self._stored[line].reshape(len(wanted), -1)
        meaning = find_meaning(stored, wanted, self._has_one_scale(tensor), self.known.get(tensor))
        self.meanings[tensor] = meaning
        found, at_ends = meaning.real(stored, wanted).reshape(local.shape), np.zeros(wanted.shape, bool)
        if line.in_bytes:
            at_ends[:, meaning.channels] = np.isin(stored[:, meaning.stored], (0, 255))
        if line.layer.kind == "QState":  # it only hands on earlier runs' values
            self._rough[tensor] = found
            return
        cause: Cause | None = None
        if meaning.misfit > WRONG or not line.in_bytes:
            cause = "four bits" if line.has_four_bits and meaning.misfit < ANOTHER_LAYER else "arithmetic"
        self._add_row(name, kind, tensor, found, at_ends, cause, shares, meaning.misfit)

    def _has_one_scale(self, tensor: str) -> bool:
        """Only layers with weights, and what leads to them, can take a scale for each channel."""
        return any(
            (line := self._lines.get(node.outputs[0])) and line.in_bytes and _needs_one_scale(node.op)
            for node in self._readers[tensor]
        )

    def _add_row(
        self,
        name: str,
        kind: str,
        tensor: str,
        found: Floats,
        at_ends: NDArray[np.bool_],
        cause: Cause | None = None,
        shares: bool = False,
        misfit: float = 0,
    ) -> None:
        real = slice(self._real)
        unrounded, self._rough[tensor] = self._rough[tensor], found
        exact, local = self._exact[tensor][real], unrounded[real]
        among = exact if exact.size >= _FEW_VALUES else self._exact[tensor]
        among = among[np.isfinite(among)]
        spread = float(among.std() or np.abs(among).max() or 1) if among.size else 1
        spread = max(spread, _LEAST_SPREAD_OF_SHARES * shares)
        own, so_far = (_squared_misses(found[real], wanted) / spread**2 for wanted in (local, exact))
        beyond = at_ends.reshape(found.shape)[real] & (own > (WRONG / 2) ** 2)
        cause = cause or ("clipping" if own[beyond].sum() > own.sum() / 2 else "rounding")
        errors = [math.sqrt(each.mean(dtype=np.float64)) for each in (own, so_far)]
        # Against another layer's results, no scale is right, and the best one hides the difference.
        errors[0] = max(errors[0], misfit if misfit > ANOTHER_LAYER else 0)
        self.rows.append(row := Row(name, kind, errors[0], errors[1], cause, float(beyond.mean())))

        # `convert` clips on purpose what a softmax or a sigmoid would flatten anyway.
        mended, earlier = self._mended.pop(tensor, (unrounded, []))
        for each in earlier:
            each.harmless &= bool(_squared_misses(local, mended[real]).mean() < (spread * WRONG / 2) ** 2)
        if row.own > WRONG and cause in ("clipping", "rounding") and kind not in ("Input", "Output"):
            row.harmless, self._mended[tensor] = True, (unrounded, [row])


def _needs_one_scale(op: ops.Op) -> bool:
    is_table = isinstance(op, ops.Unary) and op.function not in ("clip", "leaky_relu")
    return is_table or isinstance(op, ops.Softmax | ops.ArgMax | ops.LayerNorm)


def _at_the_ends(tensor: Any, data: Sequence[bytes]) -> NDArray[np.bool_]:
    in_bytes = tensor.dtype == "uint8"
    return np.isin(np.frombuffer(b"".join(data), "u1" if in_bytes else "<f4"), (0, 255)) & in_bytes


def _squared_misses(found: Floats, wanted: Floats) -> Floats:
    """Where the float model has no finite value, there is nothing to miss."""
    with np.errstate(all="ignore"):
        return np.where(np.isfinite(wanted), np.nan_to_num(np.square(found - wanted), nan=np.inf), 0)
