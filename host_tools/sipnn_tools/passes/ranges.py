"""Uses what is known of each tensor's range: drops idle clips and spreads a model's own quantisation."""

import math

import numpy as np

from sipnn_tools.graph import ops
from sipnn_tools.graph.edit import sources, use_counts, without_dead_nodes
from sipnn_tools.graph.functions import apply
from sipnn_tools.graph.model import Graph, Quantisation
from sipnn_tools.graph.ops import Bounds

_RISING = {"clip", "sigmoid", "tanh", "hard_sigmoid", "erf", "softplus", "exp", "atan", "elu", "selu"}
_DIPPING = {"silu": -0.279, "gelu": -0.171, "gelu_tanh": -0.171, "mish": -0.309}  # bounds on their minima


def _span(known: Quantisation) -> Bounds:
    return -known.zero_point * known.scale, (255 - known.zero_point) * known.scale


def _only_selects(op: ops.Op) -> bool:
    """Whether each output value is an input value, a mean of some, or zero."""
    if isinstance(op, ops.Reduce):
        return op.kind != "sum"
    if isinstance(op, ops.Pad):
        return op.value == 0
    return isinstance(op, ops.Reshape | ops.Transpose | ops.Slice | ops.Pool | ops.Resize | ops.Concat)


def _bounds(op: ops.Op, inputs: list[Bounds]) -> Bounds:
    if isinstance(op, ops.Conv | ops.Dense | ops.Binary):
        return op.clip
    if isinstance(op, ops.Constant):
        return float(op.value.min()), float(op.value.max())
    if isinstance(op, ops.Softmax):
        return (-math.inf, 0) if op.log else (0, 1)
    low, high = min(bounds[0] for bounds in inputs), max(bounds[1] for bounds in inputs)
    if isinstance(op, ops.Unary):
        if op.function in _DIPPING:
            return _DIPPING[op.function], max(high, 0)
        if op.function in _RISING and (op.function == "clip" or min(op.arguments, default=0) >= 0):
            low, high = apply(op, np.array([low, high])).tolist()
            return low, high
    if not _only_selects(op):
        return ops.UNBOUNDED
    adds_zeros = isinstance(op, ops.Pad) or (isinstance(op, ops.Pool) and op.count_pads)
    return (min(low, 0), max(high, 0)) if adds_zeros else (low, high)


def drop_idle_clips(graph: Graph, steps: float = 1e-4) -> Graph:
    """A clip that no value can reach becomes a Reshape, for the next relayout to remove.

    A quantised tensor may pass its clip by `steps`: a scale of 1/255 is rounded, and may end short of 1.
    """
    graph = without_dead_nodes(graph)
    known = graph.quantisation
    bounds = {tensor: _span(known[tensor]) if tensor in known else ops.UNBOUNDED for tensor in sources(graph)}
    for node in graph.nodes:
        reach = [bounds[tensor] for tensor in node.inputs]
        if isinstance(node.op, ops.Unary) and node.op.function == "clip":
            slack = known[node.outputs[0]].scale * steps if node.outputs[0] in known else 0
            if node.op.arguments[0] - slack <= reach[0][0] and reach[0][1] <= node.op.arguments[1] + slack:
                node.op = ops.Reshape()
        bounds.update(dict.fromkeys(node.outputs, _bounds(node.op, reach)))
    return graph


def spread_quantisation(graph: Graph, to_inputs: bool = False) -> Graph:
    """Tensors that merely hold the values of a quantised one, or are about to, get its quantisation.

    With `to_inputs`, that goes for a float input too: from then on it is taken to be saturated.
    """
    graph = without_dead_nodes(graph)
    known, uses = graph.quantisation, use_counts(graph)
    fixed = set() if to_inputs else set(sources(graph))
    for node in reversed(graph.nodes):
        op = node.op
        keeps_all = isinstance(op, ops.Reshape | ops.Transpose | ops.Concat)
        # Saturating before these gives what saturating after them does.
        commutes = isinstance(op, ops.Slice) or getattr(op, "function", "") == "clip"
        commutes |= isinstance(op, ops.Pool | ops.Reduce) and op.kind == "max"
        for tensor in node.inputs if node.outputs[0] in known else ():
            if tensor not in fixed and (keeps_all or (commutes and uses[tensor] == 1)):
                known.setdefault(tensor, known[node.outputs[0]])
    for node in graph.nodes:
        shared = {known.get(tensor) for tensor in node.inputs}
        if _only_selects(node.op) and len(shared) == 1 and (only := shared.pop()):
            known.setdefault(node.outputs[0], only)
    return graph
