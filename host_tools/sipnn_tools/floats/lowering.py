"""From a graph, or one node of it, to float layers."""

from collections.abc import Mapping
from dataclasses import replace
from typing import assert_never

from sipnn_tools.floats import along_axis, elementwise, movement
from sipnn_tools.floats.emitter import Blob, Dtype, Emitter
from sipnn_tools.floats.own_layers import own_layer
from sipnn_tools.floats.recurrent import recurrent
from sipnn_tools.floats.shapes import blob_shape
from sipnn_tools.floats.spatial import on_image
from sipnn_tools.graph import model, ops
from sipnn_tools.graph.edit import sources, use_counts
from sipnn_tools.graph.evaluate import macs
from sipnn_tools.graph.model import Graph, Node, Shape
from sipnn_tools.program import Layer, Port, Program, State
from sipnn_tools.wording import listed

_OWN_LAYERS = {
    "SipGRU": "GRU that resets before its hidden weights",
    "SipLSTM": "LSTM whose cell state saturates",
    "SipResize": "resizing that samples at these positions",
}
_NAMES_SHOWN = 3


def lower(graph: Graph, dtype: Dtype = "fp32") -> Program:
    """An optimised graph as a float model. With "fp16" the weights are stored at half the size."""
    lowering = _Lowering(graph, dtype)

    def port(port: model.Port, blob: str) -> Port:
        return Port(port.name, blob, blob_shape(graph.shapes[port.tensor]), port.layout, port.planes)

    inputs = [port(each, each.tensor) for each in graph.inputs]
    outputs = [port(each, lowering.result(each.tensor).name) for each in graph.outputs]
    states = [
        State(read, lowering.result(written).name, blob_shape(graph.shapes[read]))
        for read, written in graph.states
    ]
    out = lowering.out
    labels, metadata = list(graph.labels), dict(graph.metadata)
    return Program(out.layers, inputs, outputs, states, labels, metadata, _notes(out), out.rounding)


def lower_node(node: Node, shapes: Mapping[str, Shape], dtype: Dtype = "fp32") -> list[Layer]:
    """One node as float layers, for use inside an int8 model.

    They read float32 blobs named as the node's inputs and write blobs named as its outputs. Each of those
    has the `blob_shape` of its tensor and the tensor's own order, channels last included.
    """
    inputs, outputs = ([model.Port(x, x, shapes[x]) for x in each] for each in (node.inputs, node.outputs))
    lowering = _Lowering(Graph([node], dict(shapes), inputs, outputs), dtype)
    names = {}
    for tensor in node.outputs:
        blob = lowering.result(tensor)
        names[(lowering.out.reshape(blob, blob.shape) if blob.name in node.inputs else blob).name] = tensor
    return [
        replace(
            layer,
            inputs=[names.get(name, name) for name in layer.inputs],
            outputs=[names.get(name, name) for name in layer.outputs],
        )
        for layer in lowering.out.layers
    ]


class _Lowering:
    def __init__(self, graph: Graph, dtype: Dtype) -> None:
        self.graph = graph
        self.out = out = Emitter(dtype)
        self._uses = use_counts(graph)
        self._blobs = {tensor: Blob(tensor, blob_shape(graph.shapes[tensor])) for tensor in sources(graph)}
        self._inputs = {port.tensor for port in graph.inputs}
        for node in graph.nodes:
            out.label, out.stem, first = node.name, node.outputs[0], len(out.layers)
            self._blobs.update(zip(node.outputs, self._lower(node), strict=False))
            if count := macs(node, graph):
                worker = (each for each in out.layers[first:] if each.weights or each.kind == "MatMul")
                [*worker][-1].macs = count

    def result(self, tensor: str) -> Blob:
        return self.out.shaped(self._blobs[tensor], blob_shape(self.graph.shapes[tensor]))

    def _lower(self, node: Node) -> list[Blob]:
        op, out, result = node.op, self.out, self.graph.shapes[node.outputs[0]]
        if isinstance(op, ops.Constant):
            return [Blob(node.outputs[0], blob_shape(result), op.value)]
        inputs = [self._blobs[tensor] for tensor in node.inputs]
        shapes = [self.graph.shapes[tensor] for tensor in node.inputs]
        x, shape = inputs[0], shapes[0]
        match op:
            case ops.Recurrent():
                return recurrent(out, op, inputs, shape, any(self._uses[each] for each in node.outputs[1:]))
            case ops.Conv() | ops.Pool() | ops.Resize():
                return [on_image(out, op, x, shape, result)]
            case ops.Dense():
                return [along_axis.dense(out, op, x, shape, x.name in self._inputs)]
            case ops.MatMul():
                return [along_axis.matmul(out, inputs, shapes)]
            case ops.Reduce():
                return [along_axis.reduce(out, op, x, shape)]
            case ops.Softmax():
                return [along_axis.softmax(out, op, x, shape)]
            case ops.LayerNorm():
                return [along_axis.layer_norm(out, op, x, shape)]
            case ops.ArgMax():
                return [along_axis.argmax(out, op, x, shape)]
            case ops.Unary():
                return [elementwise.unary(out, x, op.function, *op.arguments)]
            case ops.Binary():
                return [elementwise.binary(out, op, inputs, shapes)]
            case ops.Reshape():
                return [x]
            case ops.Transpose():
                return [movement.transpose(out, x, shape, op.order)]
            case ops.Concat():
                return [movement.concat(out, op, inputs, shapes)]
            case ops.Slice():
                return [movement.cut(out, op, x, shape, result)]
            case ops.Pad():
                return [movement.pad(out, op, x, shape)]
            case ops.Lookup() | ops.Take() | ops.TopK() | ops.Trees() | ops.Couple() | ops.Spectrum():
                return [own_layer(out, op, inputs, shape, result)]
        assert_never(op)


def _notes(out: Emitter) -> list[str]:
    notes = [
        f"ncnn has no {missing}, so {_quoted(names)} became {kind}: sipnn runs this pair, but ncnn will not."
        for kind, missing in _OWN_LAYERS.items()
        if (names := [layer.name for layer in out.layers if layer.kind == kind])
    ]
    if out.kept_in_fp32:
        notes.append(f"The weights of {_quoted(out.kept_in_fp32)} stay in fp32: fp16 would spoil them.")
    return notes


def _quoted(names: list[str]) -> str:
    return listed(map(repr, dict.fromkeys(names)), _NAMES_SHOWN)
