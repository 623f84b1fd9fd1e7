"""Arithmetic with a constant for each channel, as a 1x1 depthwise convolution.

The constants then keep their precision, and the channels may have scales of their own.
"""

import math
from dataclasses import replace

import numpy as np

from sipnn_tools.graph import ops
from sipnn_tools.graph.edit import GraphWriter, use_counts, without_dead_nodes
from sipnn_tools.graph.model import Graph, Node
from sipnn_tools.graph.ops import Floats
from sipnn_tools.passes.fold import scale_and_shift
from sipnn_tools.passes.relayout import compact

_Affine = tuple[str, Floats, Floats]  # tensor * scale + shift


def with_scalers(graph: Graph, floats: set[str]) -> Graph:
    constants = {n.outputs[0]: compact(n.op.value) for n in graph.nodes if isinstance(n.op, ops.Constant)}
    uses = use_counts(graph)
    writer = GraphWriter(replace(graph, shapes=dict(graph.shapes)))
    nodes = writer.graph.nodes = []
    unclipped: dict[str, _Affine] = {}
    for node in graph.nodes:
        output = node.outputs[0]
        if output in floats or not (affine := _as_affine(node, graph, constants)):
            nodes.append(node)
            continue
        assert isinstance(node.op, ops.Binary)
        source, scale, shift = affine
        if uses[source] == 1 and source in unclipped:
            source, first_scale, first_shift = unclipped[source]
            scale, shift = first_scale * scale, first_shift * scale + shift
        if node.op.clip == ops.UNBOUNDED:
            unclipped[output] = source, scale, shift
        shape = graph.shapes[output]
        axes = (1, 1, *shape)
        image = (1, math.prod(axes[:-2]), *axes[-2:])
        op = ops.Conv(
            scale.reshape(-1, 1, 1, 1), shift, groups=shape[-1], clip=node.op.clip, channels_last=True
        )
        writer.label = node.name
        result = output if image == shape else writer.tensor(output, image)
        nodes.append(Node(node.name, op, [writer.reshape(source, image)], [result]))
        if result != output:
            nodes.append(Node(node.name, ops.Reshape(), [result], [output]))
    return without_dead_nodes(writer.graph)


def _as_affine(node: Node, graph: Graph, constants: dict[str, Floats]) -> _Affine | None:
    if not isinstance(node.op, ops.Binary):
        return None
    shape = graph.shapes[node.outputs[0]]
    one = np.ones(shape[-1], np.float32)
    for side, tensor in enumerate(node.inputs):
        other = constants.get(node.inputs[1 - side])
        if other is None or other.size != other.shape[-1] or graph.shapes[tensor] != shape:
            continue
        value = other.ravel() * one
        if not np.isfinite(value).all():
            return None
        if affine := scale_and_shift(node.op, side, value):
            scale, shift = affine
            return tensor, scale * one, shift * one
    return None
