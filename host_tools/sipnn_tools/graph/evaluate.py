"""Runs a graph in NumPy, a sample at a time: the definition of what its operators compute."""

import math
from collections.abc import Callable, Mapping, Sequence
from typing import Any, assert_never

import numpy as np
from numpy.typing import ArrayLike, NDArray

from sipnn_tools.graph import classical, lookups, ops, spatial, spectra
from sipnn_tools.graph.edit import results
from sipnn_tools.graph.functions import apply
from sipnn_tools.graph.model import Graph, Node, Port, Shape
from sipnn_tools.graph.ops import Floats

_BINARY: dict[str, Callable[[Floats, Floats], Floats]] = {
    "add": np.add,
    "sub": np.subtract,
    "mul": np.multiply,
    "div": np.divide,
    "max": np.maximum,
    "min": np.minimum,
    "pow": np.power,
    "prelu": lambda x, slope: np.where(x < 0, x * slope, x),
}
_SIGMOID = ops.Unary("sigmoid")


def evaluate(
    graph: Graph, feeds: Mapping[str, Floats], on_tensor: Callable[[str, Floats], object] | None = None
) -> dict[str, Floats]:
    """The output and written-state tensors, from the input tensors; all are keyed by tensor name.

    A state that is not fed is zero. `on_tensor` sees every tensor once, the fed ones included.
    """
    values: dict[str, Floats] = {}

    def store(tensor: str, value: Floats) -> None:
        values[tensor] = value
        if on_tensor:
            on_tensor(tensor, value)

    for port in graph.inputs:
        store(port.tensor, np.asarray(feeds[port.tensor], np.float32).reshape(graph.shapes[port.tensor]))
    for state, _ in graph.states:
        store(state, feeds.get(state, np.zeros(graph.shapes[state], np.float32)))
    last_reader = {tensor: node for node in graph.nodes for tensor in node.inputs}
    kept = set(results(graph))
    for node in graph.nodes:
        shapes = [graph.shapes[tensor] for tensor in node.outputs]
        computed = run_node(node, [values[tensor] for tensor in node.inputs], shapes)
        for tensor, value in zip(node.outputs, computed, strict=True):
            store(tensor, value)
        for tensor in set(node.inputs) - kept:
            if last_reader[tensor] is node:
                del values[tensor]
    return {tensor: values[tensor] for tensor in results(graph)}


def predict(
    graph: Graph, sample: Sequence[ArrayLike], states: dict[str, Floats] | None = None
) -> list[Floats]:
    """Each output as users see it, from each input as users give it. `states` is read, then updated."""
    states = {} if states is None else states
    feeds = {p.tensor: to_tensor(graph, p, x) for p, x in zip(graph.inputs, sample, strict=True)}
    values = evaluate(graph, feeds | states)
    states.update((read, values[written]) for read, written in graph.states)
    return [from_tensor(port, values[port.tensor]) for port in graph.outputs]


def to_tensor(graph: Graph, port: Port, values: ArrayLike) -> Floats:
    """A user's values for one sample, as the port's tensor holds them."""
    return np.asarray(values, np.float32).reshape(port.planes, -1).T.reshape(graph.shapes[port.tensor])


def from_tensor(port: Port, tensor: NDArray[Any]) -> NDArray[Any]:
    """The port's tensor in the user's order and shape."""
    return tensor.reshape(-1, port.planes).T.reshape(port.shape)


def macs(node: Node, graph: Graph) -> int:
    """Multiply-accumulates in one run of the node."""
    shape = graph.shapes[node.outputs[0]]
    match node.op:
        case ops.Conv(weight=weight) | ops.Dense(weight=weight):
            return math.prod(shape) * math.prod(weight.shape[1:])
        case ops.MatMul():
            return math.prod(shape) * graph.shapes[node.inputs[0]][-1]
        case ops.Recurrent() as op:
            return shape[0] * (op.input_weight.size + op.hidden_weight.size)
    return 0


def run_node(node: Node, inputs: Sequence[Floats], output_shapes: Sequence[Shape]) -> list[Floats]:
    """The inputs are left as they are; an output may be a view of one."""
    with np.errstate(all="ignore"):
        if isinstance(node.op, ops.Recurrent):
            return _recur(node.op, *inputs)
        result = np.asarray(_compute(node.op, inputs, output_shapes[0]), np.float32)
        clip = getattr(node.op, "clip", ops.UNBOUNDED)
        return [result if clip == ops.UNBOUNDED else np.clip(result, *clip)]


def _compute(op: ops.Op, inputs: Sequence[Floats], shape: Shape) -> ArrayLike:
    if isinstance(op, ops.Constant):
        return op.value
    x = inputs[0]
    assert not isinstance(op, ops.Recurrent)
    match op:
        case ops.Conv():
            return _on_image(spatial.convolve, op, x, shape)
        case ops.Pool():
            return _on_image(spatial.pool, op, x, shape)
        case ops.Resize():
            return _on_image(spatial.resize, op, x, shape)
        case ops.Dense():
            return x @ op.weight.T + op.bias
        case ops.MatMul():
            return x @ inputs[1]
        case ops.Reduce():
            return getattr(np, op.kind)(x, axis=op.axes, keepdims=True)
        case ops.Unary():
            return apply(op, x)
        case ops.Binary():
            return _BINARY[op.kind](x, inputs[1])
        case ops.Softmax():
            shifted = x - x.max(op.axis, keepdims=True)
            total = np.exp(shifted).sum(op.axis, keepdims=True)
            return shifted - np.log(total) if op.log else np.exp(shifted) / total
        case ops.LayerNorm():
            deviation = np.sqrt(x.var(-1, keepdims=True) + op.epsilon)
            return (x - x.mean(-1, keepdims=True)) / deviation * op.gain + op.bias
        case ops.ArgMax():
            if op.last:
                return x.shape[op.axis] - 1 - np.flip(x, op.axis).argmax(op.axis, keepdims=True)
            return x.argmax(op.axis, keepdims=True)
        case ops.Reshape():
            return x.reshape(shape)
        case ops.Transpose():
            return x.transpose(op.order)
        case ops.Concat():
            return np.concatenate(inputs, op.axis)
        case ops.Slice():
            onward = x[tuple(slice(at, None, step) for at, step in zip(op.starts, op.steps, strict=True))]
            return onward[tuple(slice(count) for count in shape)]
        case ops.Pad():
            margins = list(zip(op.before, op.after, strict=True))
            if op.mode == "constant":
                return np.pad(x, margins, constant_values=op.value)
            return np.pad(x, margins, op.mode)
        case ops.Lookup():
            return lookups.look_up(op, x).reshape(shape)
        case ops.Take():
            return lookups.take(op, x, inputs[1])
        case ops.TopK():
            return lookups.top_places(op, x, shape[-1])
        case ops.Trees():
            return classical.tree_scores(op, x)
        case ops.Couple():
            return np.stack([classical.coupled(pairs, shape[-1]) for pairs in x])
        case ops.Spectrum():
            return spectra.spectra(op, x, shape[0])
    assert_never(op)


def _on_image(
    function: Callable[..., Floats], op: ops.Conv | ops.Pool | ops.Resize, x: Floats, shape: Shape
) -> Floats:
    if op.channels_last:
        return function(op, x[0], shape[1:3])[None]
    return function(op, x[0].transpose(1, 2, 0), shape[2:]).transpose(2, 0, 1)[None]


def _recur(op: ops.Recurrent, sequence: Floats, *states: Floats) -> list[Floats]:
    hidden: Any = states[0][0]
    cell: Any = states[-1][0]
    size = len(hidden)
    driven = sequence @ op.input_weight.T + op.input_bias
    steps = np.empty((len(sequence), size), np.float32)
    for step in range(len(sequence))[:: -1 if op.reverse else 1]:
        fed_back = op.hidden_weight @ hidden + op.hidden_bias
        total = (driven[step] + fed_back).reshape(-1, size)
        if op.kind == "rnn":
            hidden = np.tanh(total[0])
        elif op.kind == "lstm":
            admit, emit, keep = apply(_SIGMOID, total[:3])
            cell = np.clip(keep * cell + admit * np.tanh(total[3]), -op.cell_clip, op.cell_clip)
            hidden = emit * np.tanh(cell)
        else:
            keep, reset = apply(_SIGMOID, total[:2])
            if op.linear_before_reset:
                recalled = reset * fed_back[2 * size :]
            else:
                recalled = op.hidden_weight[2 * size :] @ (reset * hidden) + op.hidden_bias[2 * size :]
            hidden = (1 - keep) * np.tanh(driven[step, 2 * size :] + recalled) + keep * hidden
        steps[step] = hidden
    return [steps, hidden[None], cell[None]][: 1 + len(states)]
