"""Removes channels that no input can make matter, and folds what they add into the next layers' biases.

It goes by bounds, not by samples: a channel that calibration merely never woke stays.
"""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from sipnn_tools.graph import ops
from sipnn_tools.graph.edit import consumers, producers, without_dead_nodes
from sipnn_tools.graph.model import Graph, Node
from sipnn_tools.int8.bounds import find_bounds, with_zero
from sipnn_tools.int8.families import channel_families
from sipnn_tools.int8.grid import Grid, Reals
from sipnn_tools.int8.kinds import WEIGHTED, is_depthwise, is_padded
from sipnn_tools.int8.linear import Linear

ALLOWANCE = 0.25  # in steps: how far all the channels that a layer loses can move any of its outputs
_UNIT = 4  # the kernels compute this many channels at once, so fewer would save nothing


def prune(graph: Graph, grids: Mapping[str, Grid], floats: set[str]) -> tuple[Graph, dict[str, Grid]]:
    pruner = _Pruner(without_dead_nodes(graph), dict(grids), floats)
    # Later layers go first: what only feeds their dead channels is then dead too.
    for family in reversed(channel_families(pruner.graph, _keeps_channels_apart, _mixes_all)):
        pruner.prune(family)
    return pruner.graph, pruner.grids


class _Pruner:
    def __init__(self, graph: Graph, grids: dict[str, Grid], floats: set[str]) -> None:
        self.graph, self.grids = graph, grids
        self._writers, self._readers = producers(graph), consumers(graph)
        # A function in a chain of them is not rounded, and so does not saturate.
        unrounded = floats | {node.outputs[0] for node in graph.nodes if isinstance(node.op, ops.Unary)}
        self._bounds = find_bounds(graph, {t: grid for t, grid in grids.items() if t not in unrounded})

    def prune(self, family: list[str]) -> None:
        shapes = self.graph.shapes
        channels = shapes[family[0]][-1]
        readers = [node for tensor in family for node in self._readers[tensor] if _mixes_all(node.op)]
        if not readers:
            return
        kept = _survivors(np.vstack([self._effects(node, channels) for node in readers]))
        if kept.all():
            return
        for node in readers:
            self._narrow_input(node, np.resize(kept, shapes[node.inputs[0]][-1]))
        for tensor in family:
            here, node, grid = np.resize(kept, shapes[tensor][-1]), self._writers[tensor], self.grids[tensor]
            if isinstance(node.op, WEIGHTED):
                node.op = _with_outputs(node.op, here)
            if not grid.uniform:
                self.grids[tensor] = grid.part(np.resize(kept, len(grid.scale)))
            shapes[tensor] = (*shapes[tensor][:-1], int(here.sum()))

    def _stand_ins(self, node: Node) -> tuple[Reals, Reals]:
        """The constant that would replace each input channel, and how far off that can be."""
        reach = self._bounds[node.inputs[0]]
        if is_padded(node.op):  # the pads are zero, and a bias is the same everywhere
            reach = with_zero(reach)
        return reach.mean(0), (reach[1] - reach[0]) / 2

    def _effects(self, node: Node, channels: int) -> Reals:
        """[output, channel]: by how many steps replacing the channel can move the output."""
        linear = Linear.of(node, self.graph.shapes)
        steps = self.grids[node.outputs[0]].over(linear.outputs).scale
        effects = np.abs(linear.weight).reshape(linear.outputs, -1, linear.depth) * self._stand_ins(node)[1]
        return effects.reshape(linear.outputs, -1, channels).sum(1) / steps[:, None]

    def _narrow_input(self, node: Node, kept: NDArray[np.bool_]) -> None:
        linear = Linear.of(node, self.graph.shapes)
        bias = linear.op.bias + linear.times(linear.weight, np.where(kept, 0, self._stand_ins(node)[0]))
        node.op = replace(linear.op, weight=linear.op.weight[:, kept], bias=bias.astype(np.float32))


def _keeps_channels_apart(op: ops.Op) -> bool:
    return is_depthwise(op) or isinstance(op, ops.Unary | ops.Binary | ops.Pool | ops.Resize | ops.Reduce)


def _mixes_all(op: ops.Op) -> bool:
    return isinstance(op, ops.Dense) or (isinstance(op, ops.Conv) and op.groups == 1)


def _survivors(effects: Reals) -> NDArray[np.bool_]:
    """The least effective channels go, for as long as no output could notice."""
    channels = effects.shape[1]
    order = np.argsort(effects.max(0), kind="stable")
    needed = int((effects[:, order].cumsum(1).max(0) > ALLOWANCE).sum())
    kept = np.ones(channels, bool)
    kept[order[: max(0, channels - max(needed + -needed % _UNIT, _UNIT))]] = False
    return kept


def _with_outputs(op: ops.Conv | ops.Dense, kept: NDArray[np.bool_]) -> ops.Conv | ops.Dense:
    steps = None if op.weight_scale is None else op.weight_scale[kept]
    if isinstance(op, ops.Conv) and is_depthwise(op):
        op = replace(op, groups=int(kept.sum()))
    return replace(op, weight=op.weight[kept], bias=op.bias[kept], weight_scale=steps)
