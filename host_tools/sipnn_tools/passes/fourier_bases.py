"""Recognises convolutions whose weights are windowed cosines and sines: a Fourier transform, written out."""

from collections import defaultdict
from dataclasses import replace

import numpy as np

from sipnn_tools.graph import ops
from sipnn_tools.graph.edit import GraphWriter, without_dead_nodes
from sipnn_tools.graph.model import Graph, Node
from sipnn_tools.graph.ops import Floats
from sipnn_tools.graph.spectra import MOST_POINTS, spectrum_shape

_FEWEST_POINTS = 16
_TOLERANCE = 1e-4  # of the window's peak. Angles of thousands of radians lose that much in float32


def with_fourier_transforms(graph: Graph) -> Graph:
    """One convolution may hold the cosines and then the sines, or two may hold a half each."""
    graph = without_dead_nodes(graph)
    origins: dict[str, str] = {}
    groups: defaultdict[object, list[tuple[Node, ops.Conv]]] = defaultdict(list)
    for node in graph.nodes:
        if isinstance(op := node.op, ops.Reshape):
            origins[node.outputs[0]] = origins.get(node.inputs[0], node.inputs[0])
        elif isinstance(op, ops.Conv) and _takes_frames(op):
            (x,) = node.inputs
            groups[origins.get(x, x), graph.shapes[x], op.weight.shape, op.stride, op.pads].append((node, op))
    for group in groups.values():
        cosines_first = sorted(group, key=lambda each: not each[1].weight[0].any())
        weight = np.concatenate([op.weight[:, 0, 0] for _, op in cosines_first])
        if sign := _sign_of_sines(weight):
            _replace(graph, group[0], [node for node, _ in cosines_first], weight[0], sign)
    return graph


def _takes_frames(op: ops.Conv) -> bool:
    plain = op.groups == op.stride[0] == op.dilation[1] == 1 and op.clip == ops.UNBOUNDED
    plain = plain and not (op.bias.any() or op.channels_last or op.pads[0] or op.pads[2])
    return plain and op.weight.shape[1:3] == (1, 1) and _FEWEST_POINTS <= op.weight.shape[3] <= MOST_POINTS


def _sign_of_sines(weight: Floats) -> int:
    """1 if the second half gives the imaginary parts, -1 if it gives their negatives, and otherwise 0."""
    window, size = weight[0], weight.shape[1]
    if len(weight) != 2 * (size // 2 + 1) or not window.any():
        return 0
    basis = np.fft.rfft(np.diag(window.astype(np.float64))).T
    for sign in (1, -1):
        if (
            np.abs(np.vstack([basis.real, sign * basis.imag]) - weight).max()
            < _TOLERANCE * np.abs(window).max()
        ):
            return sign
    return 0


def _replace(
    graph: Graph, earliest: tuple[Node, ops.Conv], nodes: list[Node], window: Floats, sign: int
) -> None:
    first, conv = earliest
    (x,), (_, channels, signals, frames) = first.inputs, graph.shapes[first.outputs[0]]
    label, first.name = first.name, f"{first.name}:Slice"
    writer = GraphWriter(replace(graph))
    writer.graph.nodes, writer.label = [], label
    op = ops.Spectrum(window, len(window), min(conv.stride[1], graph.shapes[x][3]), -conv.pads[1])
    rows, bins, _ = shape = spectrum_shape(op, signals * frames)
    pairs = writer.emit(op, [writer.reshape(x, graph.shapes[x][2:])], shape)
    if sign < 0:
        signs = writer.emit(ops.Constant(np.array([[[1, -1]]], np.float32)), [], (1, 1, 2))
        pairs = writer.emit(ops.Binary("mul"), [pairs, signs], shape)
    parts = writer.emit(ops.Transpose((2, 1, 0)), [pairs], (2, bins, rows))
    parts = writer.reshape(parts, (1, 2 * bins, signals, frames))
    at = next(index for index, node in enumerate(graph.nodes) if node is first)
    graph.nodes[at:at] = writer.graph.nodes
    for index, node in enumerate(nodes):
        node.op = ops.Slice((0, index * channels, 0, 0), (1, 1, 1, 1)) if len(nodes) > 1 else ops.Reshape()
        node.inputs = [parts]
