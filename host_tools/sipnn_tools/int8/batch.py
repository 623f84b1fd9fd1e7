"""Runs a graph's nodes on many samples at once. Arrays have a leading sample axis."""

import math
from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from sipnn_tools.graph import ops
from sipnn_tools.graph.evaluate import macs, run_node
from sipnn_tools.graph.model import Graph, Node, Shape
from sipnn_tools.graph.ops import Floats
from sipnn_tools.progress import Progress

Tensors = dict[str, Floats]

_AT_ONCE = (ops.Unary, ops.Binary, ops.LayerNorm, ops.MatMul)
_BATCH_VALUES = 1 << 21
_CALL = 200_000  # what NumPy takes to start on a node, in multiply-accumulates


def run_batch(node: Node, inputs: Sequence[Floats], shapes: Mapping[str, Shape], count: int) -> list[Floats]:
    wanted = [shapes[tensor] for tensor in node.outputs]
    if isinstance(node.op, ops.Constant):
        return [np.broadcast_to(node.op.value, (count, *wanted[0]))]
    if isinstance(node.op, ops.Reshape):
        return [inputs[0].reshape(count, *wanted[0])]
    if isinstance(node.op, ops.Dense):
        rows = inputs[0].reshape(-1, inputs[0].shape[-1])
        return [run_node(node, [rows], wanted)[0].reshape(count, *wanted[0])]
    if isinstance(node.op, _AT_ONCE):
        return run_node(node, inputs, wanted)
    outputs = [np.empty((count, *shape), np.float32) for shape in wanted]
    for sample in range(count):
        computed = run_node(node, [values[sample] for values in inputs], wanted)
        for output, value in zip(outputs, computed, strict=True):
            output[sample] = value
    return outputs


def last_uses(nodes: Sequence[Node]) -> list[list[str]]:
    """For each node, the tensors that no later node reads."""
    last = {tensor: index for index, node in enumerate(nodes) for tensor in node.inputs + node.outputs}
    finished: list[list[str]] = [[] for _ in nodes]
    for tensor, index in last.items():
        finished[index].append(tensor)
    return finished


def walk(graph: Graph, feeds: Tensors) -> Iterator[tuple[Node, Tensors]]:
    """Each node in turn, with the live tensors just after it has run."""
    values, count = dict(feeds), sample_count(feeds)
    for node, finished in zip(graph.nodes, last_uses(graph.nodes), strict=True):
        outputs = run_batch(node, [values[tensor] for tensor in node.inputs], graph.shapes, count)
        values.update(zip(node.outputs, outputs, strict=True))
        yield node, values
        for tensor in finished:
            del values[tensor]


def affordable(graph: Graph, work: float) -> int:
    """How many samples can be run for about `work` multiply-accumulates."""
    singly = [node for node in graph.nodes if not isinstance(node.op, (*_AT_ONCE, ops.Dense, ops.Reshape))]
    return int(work / (sum(macs(node, graph) for node in graph.nodes) + _CALL * len(singly) + 1))


def part(feeds: Tensors, samples: slice) -> Tensors:
    return {tensor: values[samples] for tensor, values in feeds.items()}


def batches(graph: Graph, feeds: Tensors, task: str, progress: Progress) -> Iterator[Tensors]:
    count, size = sample_count(feeds), max(1, _BATCH_VALUES // largest_tensor(graph))
    for start in range(0, count, size):
        yield part(feeds, slice(start, start + size))
        progress(task, min(start + size, count), count)


def largest_tensor(graph: Graph) -> int:
    return max(map(math.prod, graph.shapes.values()))


def sample_count(feeds: Tensors) -> int:
    return len(next(iter(feeds.values()), ()))
