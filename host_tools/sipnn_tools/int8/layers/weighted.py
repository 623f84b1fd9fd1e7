"""A convolution or a dense layer between two grids."""

import math
from collections.abc import Mapping

import numpy as np

from sipnn_tools.graph import ops
from sipnn_tools.graph.model import Node, Shape
from sipnn_tools.graph.ops import Floats
from sipnn_tools.int8 import filters
from sipnn_tools.int8.bounds import hull
from sipnn_tools.int8.fast_forms import sparse_offset
from sipnn_tools.int8.grid import Grid, Reals
from sipnn_tools.int8.layers.job import Job, Made
from sipnn_tools.int8.linear import Linear
from sipnn_tools.int8.rounding import Evidence, round_weights
from sipnn_tools.program import Layer

_MOST_COARSER = 4  # for a grid between two clips, which must still tell those apart


def weighted(job: Job, op: ops.Conv | ops.Dense) -> Made:
    x = job.inputs[0]
    assert x.grid
    rounded = WeightedLayer(job.node, job.shapes, (x.grid, job.wanted), job.four_bits, job.samples)
    layer, source, result = rounded.layer(x.name, job.out.name())
    layer.inputs = [job.out.seen_as(x, source).name]
    return Made([job.clipped(job.out.add(layer, result, rounded.grid))], rounded.as_float())


class WeightedLayer:
    """`grid` is the output's: the one that was wanted, or a coarser one if sums could overflow on that.

    `inputs` are samples of what it reads in the float model and in the int8 one.
    """

    def __init__(
        self,
        node: Node,
        shapes: Mapping[str, Shape],
        grids: tuple[Grid, Grid],
        four_bits: bool,
        inputs: tuple[Floats, Floats] | None,
    ) -> None:
        self._name, self._four_bits = node.name, four_bits
        self._linear = linear = Linear.of(node, shapes)
        op = linear.op
        self._x = x = grids[0].over(linear.source[-1])
        levels = (
            inputs[1].reshape(-1, len(x.scale)) / x.scale if inputs and isinstance(op, ops.Conv) else None
        )
        self._offset = sparse_offset(x.zero, levels, linear.weight.shape[1])
        per_step = linear.weight * linear.by_column(x.scale)
        self.grid = _holding(per_step, grids[1], op.clip)
        self._y = y = self.grid.over(linear.outputs)
        weight = per_step / y.scale[:, None]
        self._bias: Reals = op.bias / y.scale + y.zero
        if _two_sided(op.clip):  # what is still too steep is a step from end to end, and stays one when eased
            eased, middle = filters.excess(weight), sum(op.clip) / 2 / y.scale + y.zero
            weight, self._bias = weight / eased[:, None], middle + (self._bias - middle) / eased
        if op.weight_scale is not None and grids[0].uniform and not four_bits:
            self._rounded = filters.kept(weight, op.weight_scale * x.scale[0] / y.scale)
            evidence = None
        else:
            evidence = Evidence.gather(linear, x, *inputs) if inputs else None
            self._rounded = round_weights(weight, four_bits, evidence)
        if evidence:
            self._bias += evidence.shortfall(weight, self._rounded) - linear.times(weight, x.zero)
        else:
            likely = x.zero.clip(0, 255)  # where the rounding of weights is to cost nothing
            self._bias += linear.times(weight, likely - x.zero) - linear.times(self._rounded.real, likely)

    def layer(self, source: str, output: str) -> tuple[Layer, Shape, Shape]:
        """With the shapes in which it must see its input and gives its output."""
        pad = round(self._x.zero[0]) if self._linear.padded else 0
        return self._linear.layer(
            self._name, (source, output), self._rounded, self._bias, pad, self._four_bits, self._offset
        )

    def as_float(self) -> ops.Conv | ops.Dense:
        """What the layer computes before it rounds its output."""
        linear, x, y, weight = self._linear, self._x, self._y, self._rounded.real
        bias = (self._bias + linear.times(weight, x.zero) - y.zero) * y.scale
        return linear.with_weights(weight * y.scale[:, None] / linear.by_column(x.scale), bias)


def _two_sided(clip: ops.Bounds) -> bool:
    return math.isfinite(clip[1] - clip[0])


def _holding(per_step: Reals, wanted: Grid, clip: ops.Bounds) -> Grid:
    excess = filters.excess(per_step / wanted.over(len(per_step)).scale[:, None])
    excess = excess.clip(None, _MOST_COARSER if _two_sided(clip) else np.inf)
    if wanted.uniform:
        return wanted.coarser(excess.max())
    grid = wanted.coarser(excess)
    if grid.absorbs(clip):
        return grid
    # The clip now takes a table, and a table has one scale.
    return _holding(per_step, Grid.spanning(*hull(wanted.ends, 0)), clip)
