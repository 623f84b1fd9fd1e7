"""Turns a model's paired state inputs and outputs into state that is kept between runs."""

import math
import re

from sipnn_tools.errors import SipnnError
from sipnn_tools.graph import ops
from sipnn_tools.graph.edit import producers
from sipnn_tools.graph.model import Graph, Node, Port

_MOVES = (ops.Reshape, ops.Transpose, ops.Slice, ops.Concat)
_ROLE_WORDS = re.compile(r"input|output|initial|final|next|prev|new|out|in|[\W_]")


def _origins(tensor: str, made_by: dict[str, Node]) -> set[str]:
    """The tensors that this one is a rearrangement of."""
    seen, pending, origins = set(), [tensor], set()
    while pending:
        if (tensor := pending.pop()) not in seen:
            seen.add(tensor)
            if tensor in made_by and isinstance(made_by[tensor].op, _MOVES):
                pending += made_by[tensor].inputs
            else:
                origins.add(tensor)
    return origins


def _stem(port: Port) -> str:
    """What h0, hn, h_in and new_h have in common."""
    return re.sub(r"^([hc])[0n]$", r"\1", _ROLE_WORDS.sub("", port.name.lower()))


def keep_states(graph: Graph) -> None:
    """An input pairs with the output that its recurrent layers end in or, failing that, its namesake."""
    made_by = producers(graph)
    finals: dict[str, set[str]] = {}
    for node in graph.nodes:
        if isinstance(node.op, ops.Recurrent):
            for initial, final in zip(node.inputs[1:], node.outputs[1:], strict=True):
                for origin in _origins(initial, made_by):
                    finals.setdefault(origin, set()).add(final)
    for port in list(graph.inputs):
        alike = [out for out in graph.outputs if math.prod(out.shape) == math.prod(port.shape)]
        partners = [out for out in alike if _origins(out.tensor, made_by) == finals.get(port.tensor)]
        if not partners and port is not graph.inputs[0]:
            partners = [out for out in alike if _stem(port) and _stem(out) == _stem(port)]
        if partners and graph.shapes[partners[-1].tensor] == graph.shapes[port.tensor]:
            graph.states.append((port.tensor, partners[-1].tensor))
            graph.inputs.remove(port)
            if len(graph.outputs) > 1:
                graph.outputs.remove(partners[-1])
        elif port.tensor in finals:
            raise SipnnError(
                f"the state input {port.name!r} has no output of its shape that holds the next state. "
                "Export the model with both, or with neither."
            )
    if not graph.states:
        raise SipnnError(
            "the model has no state to keep: no recurrent layer, and no input and output named as a pair, "
            "like state_in and state_out. Convert it without --stateful."
        )
