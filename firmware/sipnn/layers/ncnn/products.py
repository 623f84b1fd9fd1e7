"""Sums of products, and what ncnn's layers with weights do round them: bias, int8 scales and activation."""

from ...kernels._codes import (
    ADD,
    DIVIDE,
    HARD_SWISH,
    INVERSE_OR_ZERO,
    LEVEL,
    MAXIMUM,
    MINIMUM,
    MISH,
    MULTIPLY,
    RECTIFY,
    SIGMOID,
    SLOPE,
)
from ...language import const
from .checks import choice, supported
from .floats import ALONE, Floats, apply, bits, copy, evaluate, held, in_rows, raw, scratch, stream, tagged

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from ...parsing.builder import Builder
    from .checks import Ids
    from .floats import RowTiming

_TILE = const(2560)  # floats of window that are worth having, so that four outputs can share their inputs
_UNIT = const(256)  # floats in a unit otherwise
_PANEL = const(160)  # taps that are gathered at once


def multiply(builder: "Builder", y: Floats, weights: Floats, x: Floats, timing: "RowTiming" = ALONE) -> None:
    """y[out][column] += weights[out][k] x[group][k][column]. The groups share the outputs equally."""
    columns = x.shape[2]
    convolve(builder, y, weights, x, [1, 1, 1, 1, 1, 0, columns, columns, 1, 1, 1, 0], 0.0, timing)


def convolve(
    builder: "Builder",
    y: Floats,
    weights: Floats,
    x: Floats,
    axes: list[int],
    pad: float,
    timing: "RowTiming" = ALONE,
) -> None:
    """As `multiply`, where a column is a pixel, and `axes` are those of kernels/_axes.py."""
    outs, pixels = y.shape
    groups, depth, plane = x.shape
    taps = axes[2] * axes[8]
    panel = panel_depth = 0
    if taps > 1 or pixels != plane or axes[3] * axes[9] > 1 or axes[5] or axes[11]:
        panel_depth = min(max(_PANEL // taps, 1), depth)
        panel = scratch(builder, panel_depth, taps, 4).at
    rows, chunk = in_rows(pixels, 4 if timing is ALONE else 1)
    fields = axes + [y.at, y.strides[0], y.strides[1], x.at] + list(x.strides)
    fields += (outs, outs // groups, depth, weights.at, panel, panel_depth, chunk, bits(pad))
    unit = depth * taps
    if outs % 4 == 0 and 4 * unit <= (_TILE if chunk > 1 else _UNIT):
        unit *= 4
    elif unit > _UNIT:
        unit = taps * max(part for part in range(1, _UNIT // taps + 2) if depth % part == 0)
    stream(builder, "convolve", fields, rows, weights, unit, outs * depth * taps // unit, timing)


def weighted(
    builder: "Builder",
    ids: "Ids",
    y: Floats,
    x: Floats,
    add_products: "Callable[[Floats, Floats], None]",
    scales: int,
) -> None:
    """Read a layer's weights, and have their products with x added to y, which is [out][column].

    `scales` is how many the weights have if they are int8.
    """
    outs = y.shape[0]
    int8 = ids.get("int8", 0)
    weights = tagged(builder, (ids["weight_count"],), int8)
    bias = raw(builder, outs, 1) if choice(ids, "bias") else 0.0
    whole = y.shaped(outs * y.shape[1])
    if not int8:
        copy(builder, y, bias)
        add_products(weights, x)
        _activate(builder, ids, whole)
        return
    # Whole numbers are summed as floats, which rounds only beyond 2 ** 24.
    factors = held(builder, raw(builder, scales))
    input_scale = raw(builder, 1)
    levels = held(builder, x.shaped(builder.inputs[0].size // 4))
    _quantise(builder, levels, input_scale)
    copy(builder, whole, 0.0)
    add_products(weights, Floats(levels.at, x.shape, x.strides))
    apply(builder, MULTIPLY, factors, factors, input_scale)
    evaluate(builder, INVERSE_OR_ZERO, factors, factors)
    share = outs // scales
    groups = Floats(y.at, (scales, share, y.shape[1]), (share * y.strides[0], y.strides[0], y.strides[1]))
    apply(builder, MULTIPLY, groups, groups, factors.shaped(scales, 1, 1))
    apply(builder, ADD, y, y, bias)
    _activate(builder, ids, whole)
    if int8 > 100:
        # ncnn hands the next convolution int8. That one has the same scale, so it finds the same levels.
        output_scale = raw(builder, 1)
        _quantise(builder, whole, output_scale)
        apply(builder, DIVIDE, whole, whole, output_scale)


def _quantise(builder: "Builder", values: Floats, scale: Floats) -> None:
    apply(builder, MULTIPLY, values, values, scale)
    evaluate(builder, LEVEL, values, values)


def _activate(builder: "Builder", ids: "Ids", y: Floats) -> None:
    kind = choice(ids, "activation", 7)
    values = ids["activation_params"]
    supported(ids, "activation_params", len(values) == (0, 0, 1, 2, 0, 0, 2)[kind])
    if kind == 1:
        apply(builder, RECTIFY, y, y, y)
    elif kind == 2:
        apply(builder, SLOPE, y, y, values[0])
    elif kind == 3:
        apply(builder, MAXIMUM, y, y, values[0])
        apply(builder, MINIMUM, y, y, values[1])
    elif kind:
        evaluate(builder, (SIGMOID, MISH, HARD_SWISH)[kind - 4], y, y, *values)
