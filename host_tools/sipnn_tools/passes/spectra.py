"""Joins a Fourier transform with the padding, framing and window before it, and the powers and bands after.

Those tensors are many times the spectrogram's size. Exporters spell each step in many ways, so a subgraph is
judged by what it computes on probe values.
"""

import math
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from sipnn_tools.graph import ops
from sipnn_tools.graph.edit import GraphWriter, producers, use_counts, without_dead_nodes
from sipnn_tools.graph.evaluate import run_node
from sipnn_tools.graph.model import Graph, Node
from sipnn_tools.graph.ops import Floats
from sipnn_tools.graph.spectra import MOST_POINTS, framed, spectrum_shape

_LIGHT = (ops.Reshape, ops.Transpose, ops.Slice, ops.Concat, ops.Pad, ops.Unary, ops.Binary)
_MOST_BEFORE, _MOST_AFTER = 600, 30  # nodes. Framing may take a slice for each frame
_PROBE_SIZES = (1, 0, 1e-6, 1e5)
_TAPS_FOR_A_BIN = 4  # in triangular bands, each has two
_GAINS = 1e-12, 1e12

_Cone = tuple[str, list[Node]]  # a tensor at its far end, and its nodes in their order


def with_whole_spectra(graph: Graph) -> Graph:
    for tensor in [node.outputs[0] for node in graph.nodes if isinstance(node.op, ops.Spectrum)]:
        graph = without_dead_nodes(graph)
        joiner = _Joiner(graph, producers(graph)[tensor])
        joiner.take_framing()
        joiner.take_magnitudes()
    return graph


class _Joiner:
    """Changes one transform's node in the graph. What it has taken over is left there, dead."""

    def __init__(self, graph: Graph, node: Node) -> None:
        assert isinstance(node.op, ops.Spectrum)
        self._graph, self._node, self._op = graph, node, node.op
        self._constants = {n.outputs[0]: n.op.value for n in graph.nodes if isinstance(n.op, ops.Constant)}
        self._rows = graph.shapes[node.outputs[0]][0]
        self._noise = np.random.default_rng(0)

    def take_framing(self) -> None:
        for root, cone in reversed(list(self._cones_before())):
            shape = self._graph.shapes[root]
            for signals in dict.fromkeys((1, math.prod(shape[:-1]), shape[0])):
                if self._rows % signals == 0 and (op := self._framing(root, cone, signals)):
                    flat = (signals, math.prod(shape) // signals)
                    writer = self._writer(self._node.name)
                    self._node.op, self._node.inputs = op, [writer.reshape(root, flat)]
                    self._op = op
                    self._insert(writer)
                    return

    def take_magnitudes(self) -> None:
        graph, node = self._graph, self._node
        for end, cone in reversed(list(self._cones_after())) if not self._op.power else ():
            cone, bias = _without_last_bias(cone)
            if not (found := self._magnitudes(cone)):
                continue
            op, grouped, swapped = found
            label, node.name = node.name, ""  # the new node takes it
            writer = self._writer(label)
            tensor = writer.reshape(writer.emit(op, node.inputs, spectrum_shape(op, self._rows)), grouped)
            if swapped:
                tensor = writer.emit(ops.Transpose((0, 2, 1)), [tensor], (grouped[0], grouped[2], grouped[1]))
            last, shape = producers(graph)[end], graph.shapes[end]
            last.op, last.inputs = ops.Reshape(), [tensor]
            if bias is not None:
                bias = bias.reshape((1,) * (len(shape) - 1) + (-1,))
                last.op = ops.Binary("add")
                last.inputs = [writer.reshape(tensor, shape), writer.emit(ops.Constant(bias), [], bias.shape)]
            self._insert(writer)
            return

    def _writer(self, label: str) -> GraphWriter:
        writer = GraphWriter(replace(self._graph))
        writer.graph.nodes, writer.label = [], label
        return writer

    def _insert(self, writer: GraphWriter) -> None:
        at = next(index for index, node in enumerate(self._graph.nodes) if node is self._node)
        self._graph.nodes[at:at] = writer.graph.nodes

    def _cones_before(self) -> Iterator[_Cone]:
        """Ever larger sets of nodes that make the transform's input from one tensor."""
        frontier, cone = set(self._node.inputs), list[Node]()
        for node in reversed(self._graph.nodes):
            if frontier.intersection(node.outputs):
                if not isinstance(node.op, _LIGHT) or len(cone) == _MOST_BEFORE:
                    return
                cone = [node, *cone]
                frontier = (frontier - {*node.outputs}) | ({*node.inputs} - self._constants.keys())
                if len(frontier) == 1:
                    yield next(iter(frontier)), cone

    def _cones_after(self) -> Iterator[_Cone]:
        """Ever larger sets of nodes through which all of the transform's result goes into one tensor."""
        uses, cone = use_counts(self._graph), list[Node]()
        unread = Counter({tensor: uses[tensor] for tensor in self._node.outputs})
        for node in self._graph.nodes:
            if unread.keys() & node.inputs:
                known = all(tensor in unread or tensor in self._constants for tensor in node.inputs)
                light = isinstance(node.op, (*_LIGHT, ops.Reduce)) or _bank(node) is not None
                if not (known and light) or len(cone) == _MOST_AFTER:
                    return
                cone = [*cone, node]
                unread -= Counter(node.inputs)
                unread[node.outputs[0]] = uses[node.outputs[0]]
                if len(unread) == 1:
                    yield node.outputs[0], cone

    def _through(self, start: str, cone: list[Node], x: np.ndarray) -> Floats:
        shapes = self._graph.shapes
        values = self._constants | {start: x.astype(np.float32).reshape(shapes[start])}
        for node in cone:
            (result,) = node.outputs
            (values[result],) = run_node(node, [values[name] for name in node.inputs], [shapes[result]])
        return values[result]

    @np.errstate(all="ignore")
    def _framing(self, root: str, cone: list[Node], signals: int) -> ops.Spectrum | None:
        """Ones show the window, and the samples' own numbers show where frames lie."""
        size, rows = math.prod(self._graph.shapes[root]), self._rows
        samples, frames = size // signals, rows // signals
        gains, places = (
            framed(self._op, self._through(root, cone, x), rows) for x in (np.ones(size), np.arange(size))
        )
        window = np.take_along_axis(gains, np.abs(gains).argmax(0)[None], 0)[0]
        peak, middle = int(np.abs(window).argmax()), (frames - 1) // 2
        seen = np.rint(places[middle : min(middle + 2, frames), peak] / window[peak])
        if not (np.isfinite(seen).all() and _GAINS[0] < abs(window[peak]) < _GAINS[1]):
            return None
        hop = int(seen[-1] - seen[0]) if frames > 1 else 1
        start = int(seen[0]) - peak - middle * hop
        overhang = max(-start, start + (frames - 1) * hop + len(window) - samples)
        if not (0 < hop <= samples and start < samples and overhang < samples + len(window)):
            return None
        probes = [self._noise.normal(0, each, (signals, samples)).astype(np.float32) for each in _PROBE_SIZES]
        wanted = [framed(self._op, self._through(root, cone, x), rows) for x in probes]
        for reflect in (False, True)[: 1 + (overhang < samples)]:
            op = replace(self._op, window=window.astype(np.float32), hop=hop, start=start, reflect=reflect)
            if all(_agree(framed(op, x, rows), y) for x, y in zip(probes, wanted, strict=True)):
                return op
        return None

    @np.errstate(all="ignore")
    def _magnitudes(self, cone: list[Node]) -> tuple[ops.Spectrum, tuple[int, int, int], bool] | None:
        """The transform, its result as [signals, frames, values], and whether the cone swaps the last two."""
        (pairs,), shapes = self._node.outputs, self._graph.shapes
        banks = [bank for node in cone if (bank := _bank(node)) is not None]
        bank = banks[0] if banks else None
        values = shapes[pairs][1] if bank is None else len(bank)
        if math.prod(shapes[cone[-1].outputs[0]]) != self._rows * values or (
            bank is not None and bank.shape[1] != shapes[pairs][1]
        ):
            return None
        probes = np.stack([self._noise.normal(0, each, shapes[pairs]) for each in _PROBE_SIZES])
        wanted = np.stack([self._through(pairs, cone, x).ravel() for x in probes])
        for power in (1, 2):
            plain = np.linalg.norm(probes, axis=-1) ** power
            plain = plain if bank is None else plain @ bank.T
            gain = wanted[0].sum(dtype=float) / plain[0].sum()
            for signals, swapped in ((1, False), (1, True), (shapes[self._node.inputs[0]][0], True)):
                grouped = (signals, self._rows // signals, values)
                found = plain.reshape(-1, *grouped)
                found = (found.swapaxes(2, 3) if swapped else found).reshape(wanted.shape)
                if _GAINS[0] < gain < _GAINS[1] and _agree(gain * found, wanted):
                    window = (self._op.window * gain ** (1 / power)).astype(np.float32)
                    return replace(self._op, window=window, power=power, bank=bank), grouped, swapped
        return None


def _without_last_bias(cone: list[Node]) -> tuple[list[Node], Floats | None]:
    """TFLite makes the logarithm's offset the bias of the bands."""
    op = cone[-1].op
    if not (isinstance(op, ops.Dense) and op.clip == ops.UNBOUNDED and op.bias.any()):
        return cone, None
    return [*cone[:-1], replace(cone[-1], op=replace(op, bias=np.zeros_like(op.bias)))], op.bias


def _agree(found: np.ndarray, wanted: np.ndarray) -> bool:
    return np.allclose(found, wanted, rtol=2e-5, atol=0)


def _bank(node: Node) -> Floats | None:
    """[bands, bins], if each of the layer's results is a weighted sum of a few neighbouring values."""
    if not isinstance(node.op, ops.Dense | ops.Conv):
        return None
    bank = node.op.weight.reshape(len(node.op.weight), -1)
    used = bank != 0
    taps = (bank.shape[1] - used.argmax(1) - used[:, ::-1].argmax(1))[used.any(1)].sum()
    few = taps <= _TAPS_FOR_A_BIN * sum(bank.shape) and len(bank) <= MOST_POINTS
    return bank if few and bank.min() >= 0 and bank.max() < _GAINS[1] else None
