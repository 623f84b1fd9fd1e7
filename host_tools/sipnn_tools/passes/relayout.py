"""Rebuilds a graph so that data moves only where an operator cannot take it as it lies.

Reshape and Transpose only change a `View`. Other operators run on the stored tensor in its own order if
they can, and otherwise ask for it in theirs. So transposes sink, meet and cancel in a single pass.
"""

import itertools
import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from sipnn_tools.errors import SipnnError
from sipnn_tools.graph import ops
from sipnn_tools.graph.edit import GraphWriter, sources, without_dead_nodes
from sipnn_tools.graph.evaluate import run_node
from sipnn_tools.graph.model import Graph, Node, Port, Shape
from sipnn_tools.graph.ops import Floats
from sipnn_tools.passes.views import Order, Run, View, permuted, ranking

SPATIAL = (ops.Conv, ops.Pool, ops.Resize)


def channels_to_end(rank: int) -> Order:
    return (0, *range(2, rank), 1)


def compact(values: Floats) -> Floats:
    """The smallest array of the same rank that broadcasts to `values`."""
    for axis in range(values.ndim):
        first = values.take([0], axis)
        if (values == first).all():
            values = first
    return values


class Relayout:
    """With `channels_last`, spatial operators and channels-first image ports change to that layout."""

    def __init__(self, graph: Graph, channels_last: bool = False) -> None:
        self._old = graph
        self._channels_last = channels_last
        self._new = replace(graph, nodes=[], shapes={}, quantisation={})
        self._writer = GraphWriter(self._new)
        self._views: dict[str, View] = {}
        self._constants: dict[str, Floats] = {}
        self._moved: dict[tuple[str, tuple[Run, ...]], str] = {}
        self._reshaped: dict[tuple[str, Shape], str] = {}
        self._new.inputs = [self._input(port) for port in graph.inputs]
        for state, _ in graph.states:
            self._hold(state, self._writer.tensor(state, graph.shapes[state]))
        for node in graph.nodes:
            self._writer.label = node.name
            self._place(node)

    def stored_order(self, tensor: str) -> Order:
        """The axes of a tensor of the old graph, in the order that the new one stores them."""
        if tensor in self._constants:
            return self._identity(tensor)
        view = self._views[tensor]
        return view.stored_order(self._new.shapes[view.tensor])

    def finish(self) -> Graph:
        taken = set(sources(self._new))

        def result(tensor: str, order: Order) -> str:
            """No two ports or states share a tensor."""
            stored = self._fetch(tensor, order)
            if stored in taken:
                stored = self._writer.emit(ops.Reshape(), [stored], self._new.shapes[stored])
            taken.add(stored)
            return stored

        self._new.outputs = []
        for port in self._old.outputs:
            self._writer.label = port.name
            changed, order = self._port(port)
            self._new.outputs.append(replace(changed, tensor=result(port.tensor, order)))
        self._new.states = [
            (self._views[read].tensor, result(written, self._identity(written)))
            for read, written in self._old.states
        ]
        return without_dead_nodes(self._new)

    def _identity(self, tensor: str) -> Order:
        return tuple(range(len(self._old.shapes[tensor])))

    def _port(self, port: Port) -> tuple[Port, Order]:
        if not (self._channels_last and port.layout.startswith("C")):
            return port, self._identity(port.tensor)
        shape = self._old.shapes[port.tensor]
        planes = shape[1] if math.prod(shape[2:]) > 1 else 1
        return replace(port, planes=planes, layout=port.layout[1:] + "C"), channels_to_end(len(shape))

    def _input(self, port: Port) -> Port:
        changed, order = self._port(port)
        stored = self._writer.tensor(port.tensor, permuted(self._old.shapes[port.tensor], order))
        self._hold(port.tensor, stored, order)
        return replace(changed, tensor=stored)

    def _see(self, tensor: str, view: View) -> None:
        self._views[tensor] = view
        if tensor in self._old.quantisation:
            self._new.quantisation.setdefault(view.tensor, self._old.quantisation[tensor])

    def _hold(self, tensor: str, stored: str, order: Order = ()) -> None:
        """Note that `stored` is `tensor` with its axes in `order`."""
        view = View.of(stored, self._new.shapes[stored])
        self._see(tensor, self._transposed(view, ranking(order)) if order else view)

    def _transposed(self, view: View, order: Order) -> View:
        return view.transposed(order) or self._transposed(View.of(self._move(view), view.shape), order)

    def _move(self, view: View) -> str:
        """A tensor, of any shape, that has the view's elements in order."""
        if view.in_order:
            return view.tensor
        key = (view.tensor, view.runs)
        if key not in self._moved:
            shape, order = view.move()
            stored = self._new.shapes[view.tensor]
            whole = View.of(view.tensor, stored)
            # A transposition of the tensor's own axes saves the Reshapes around it.
            own = ranking(view.stored_order(stored))
            if len(own) == len(stored) and whole.transposed(own) == view:
                shape, order = stored, own
            elif order == (0, 2, 1) and len(stored) == 4 and shape[0] == math.prod(stored[:3]):
                # A channel shuffle that keeps the image's rows can run a band of them at a time.
                shape, order = (*stored[:3], *shape[1:]), (0, 1, 2, 4, 3)
            source = self._reshape(view.tensor, shape)
            self._moved[key] = self._writer.emit(ops.Transpose(order), [source], permuted(shape, order))
        return self._moved[key]

    def _reshape(self, stored: str, shape: Shape) -> str:
        if (stored, shape) not in self._reshaped:
            self._reshaped[stored, shape] = self._writer.reshape(stored, shape)
        return self._reshaped[stored, shape]

    def _constant(self, value: Floats) -> str:
        return self._writer.emit(ops.Constant(np.ascontiguousarray(value)), [], value.shape)

    def _fetch(self, tensor: str, order: Order) -> str:
        """A new tensor that is the old one with its axes in `order`."""
        if tensor in self._constants:
            return self._constant(self._constants[tensor].transpose(order))
        view = self._transposed(self._views[tensor], order)
        return self._reshape(self._move(view), view.shape)

    def _cheapest_order(self, tensors: Sequence[str]) -> Order:
        variables = [tensor for tensor in tensors if tensor in self._views]
        variables.sort(key=lambda tensor: -math.prod(self._old.shapes[tensor]))

        def cost(order: Order) -> int:
            views = [(self._views[tensor], self._views[tensor].transposed(order)) for tensor in variables]
            return sum(
                math.prod(view.shape)
                for view, turned in views
                if not (turned and (turned.in_order or (turned.tensor, turned.runs) in self._moved))
            )

        orders = [*map(self.stored_order, variables), self._identity(tensors[0])]
        return min(dict.fromkeys(orders), key=cost)

    def _run(self, node: Node, op: ops.Op, order: Order) -> None:
        inputs = [self._fetch(tensor, order) for tensor in node.inputs]
        shape = permuted(self._old.shapes[node.outputs[0]], order)
        self._hold(node.outputs[0], self._writer.emit(op, inputs, shape), order)

    def _place(self, node: Node) -> None:
        op, output = node.op, node.outputs[0]
        if isinstance(op, ops.Constant):
            self._constants[output] = op.value
            return
        first = node.inputs[0]
        if all(tensor in self._constants for tensor in node.inputs):
            shapes = [self._old.shapes[tensor] for tensor in node.outputs]
            values = run_node(node, [self._constants[tensor] for tensor in node.inputs], shapes)
            if not all(np.isfinite(value).all() for value in values):
                raise SipnnError(
                    f"node {node.name!r} gives NaN or infinity whatever the input. Check its weights."
                )
            self._constants.update(zip(node.outputs, values, strict=True))
            return
        match op:
            case ops.Reshape():
                self._see(output, self._views[first].reshaped(self._old.shapes[output]))
            case ops.Transpose():
                self._see(output, self._transposed(self._views[first], op.order))
            case ops.Unary():
                view = self._views[first]
                stored = self._writer.emit(op, [view.tensor], self._new.shapes[view.tensor])
                self._see(output, replace(view, tensor=stored))
            case ops.Binary():
                if not self._binary_as_stored(node):
                    self._run(node, op, self._cheapest_order(node.inputs))
            case ops.Conv() | ops.Pool() | ops.Resize():
                if self._channels_last and not op.channels_last:
                    self._run(node, replace(op, channels_last=True), channels_to_end(4))
                else:
                    self._run(node, op, self._identity(first))
            case ops.Dense():
                self._dense(node, op)
            case ops.LayerNorm():
                self._run(node, op, self._order_keeping_last(first))
            case ops.Reduce():
                self._reduce(node, op)
            case ops.Softmax() | ops.ArgMax() | ops.Concat():
                order = self._cheapest_order(node.inputs)
                self._run(node, replace(op, axis=order.index(op.axis)), order)
            case ops.Slice():
                order = self._cheapest_order(node.inputs)
                self._run(node, ops.Slice(permuted(op.starts, order), permuted(op.steps, order)), order)
            case ops.Pad():
                order = self._cheapest_order(node.inputs)
                padded = replace(op, before=permuted(op.before, order), after=permuted(op.after, order))
                self._run(node, padded, order)
            case _:
                inputs = [self._fetch(tensor, self._identity(tensor)) for tensor in node.inputs]
                outputs = self._writer.node(op, inputs, [self._old.shapes[name] for name in node.outputs])
                for tensor, stored in zip(node.outputs, outputs, strict=True):
                    self._hold(tensor, stored)

    def _binary_as_stored(self, node: Node) -> bool:
        """Operands that lie alike, and constants that can be made to, need no Reshape or Transpose."""
        views = [self._views[tensor] for tensor in node.inputs if tensor not in self._constants]
        shape = self._old.shapes[node.outputs[0]]
        if any(view.shape != shape or view.runs != views[0].runs for view in views):
            return False
        stored = self._new.shapes[views[0].tensor]
        inputs = []
        for tensor in node.inputs:
            if tensor in self._constants:
                value = compact(views[0].as_stored(self._constants[tensor]).reshape(stored))
                # Growing as far as the channels lets a bias fold into the layer before a pixel shuffle.
                if value.size > max(self._constants[tensor].size, *stored[1:2], stored[-1]):
                    return False
                inputs.append(self._constant(value))
            else:
                inputs.append(self._reshape(self._views[tensor].tensor, stored))
        self._see(node.outputs[0], replace(views[0], tensor=self._writer.emit(node.op, inputs, stored)))
        return True

    def _order_keeping_last(self, tensor: str) -> Order:
        last = len(self._old.shapes[tensor]) - 1
        order = self._cheapest_order([tensor])
        return order if order[-1] == last else self._identity(tensor)

    def _dense(self, node: Node, op: ops.Dense) -> None:
        """Features that are out of order stay so, and the weights' columns follow them."""
        view = self._views[node.inputs[0]]
        axes = view.axes()
        if not axes or len(axes[-1]) < 2:
            self._run(node, op, self._order_keeping_last(node.inputs[0]))
            return
        order = ranking([-run.stride for run in axes[-1]])
        columns = np.arange(view.shape[-1]).reshape([run.length for run in axes[-1]]).transpose(order)
        view = view.with_axes([*axes[:-1], permuted(axes[-1], order)])
        source = self._reshape(self._move(view), view.shape)
        op = replace(op, weight=op.weight.take(columns.ravel(), axis=1))
        self._hold(node.outputs[0], self._writer.emit(op, [source], self._old.shapes[node.outputs[0]]))

    def _reduce(self, node: Node, op: ops.Reduce) -> None:
        """Axes that the stored order separates are reduced in turn."""
        order = self._cheapest_order(node.inputs)
        stored = self._fetch(node.inputs[0], order)
        shape = list(self._new.shapes[stored])
        wanted = [axis in op.axes for axis in order]
        for free, group in itertools.groupby(range(len(order)), lambda at: wanted[at] or shape[at] == 1):
            axes = [at for at in group if wanted[at]]
            if free and any(shape[at] > 1 for at in axes):
                span = tuple(range(axes[0], axes[-1] + 1))
                shape[span[0] : span[-1] + 1] = [1] * len(span)
                stored = self._writer.emit(ops.Reduce(op.kind, span), [stored], tuple(shape))
        self._hold(node.outputs[0], stored, order)
