"""Pooling over any number of axes: it separates by axis, and a batch is just more channels."""

import math
from dataclasses import replace
from functools import reduce

import numpy as np

from sipnn_tools.graph import ops
from sipnn_tools.read.onnx.builder import Builder
from sipnn_tools.read.onnx.call import Call, handles
from sipnn_tools.read.onnx.operators.window import Window, windows
from sipnn_tools.read.onnx.values import Tensor, require

_MOST_DILATED_TAPS = 64


def _plane(build: Builder, x: Tensor, op: ops.Pool, axis: int, rows: Window, columns: Window) -> Tensor:
    """Pools `x` seen as [1, the axes before `axis`, rows, columns]; the result has that form."""
    image = build.reshape(x, (1, math.prod(x.shape[:axis]), rows.length, columns.length))
    op = replace(
        op,
        kernel=(rows.kernel, columns.kernel),
        stride=(rows.stride, columns.stride),
        pads=(rows.before, columns.before, rows.after, columns.after),
    )
    return build.emit(op, [image], (*image.shape[:2], rows.count, columns.count))


def _dilated(build: Builder, x: Tensor, op: ops.Pool, axis: int, window: Window) -> Tensor:
    """One slice for each kernel position."""
    require(window.kernel <= _MOST_DILATED_TAPS, f"a dilated kernel longer than {_MOST_DILATED_TAPS}")
    span = (window.count - 1) * window.stride + 1
    taps = [range(at, at + span, window.stride) for at in range(0, window.reach, window.dilation)]
    before, after = [0] * x.rank, [0] * x.rank
    before[axis], after[axis] = window.before, max(0, taps[-1].stop - window.before - window.length)
    require(op.kind == "average" or not any(before + after), "dilation together with padding")
    padded = build.pad(x, before, after)
    slices = [build.slice(padded, {axis: tap}) for tap in taps]
    total = reduce(lambda a, b: build.binary("max" if op.kind == "max" else "add", a, b), slices)
    if op.kind == "max":
        return total
    low, high = (-window.before, window.length + window.after) if op.count_pads else (0, window.length)
    positions = np.array(taps) - window.before
    counts = ((low <= positions) & (positions < high)).sum(axis=0)
    return build.binary("div", total, counts.reshape(-1, *[1] * (x.rank - axis - 1)))


def _pool(call: Call, x: Tensor, op: ops.Pool) -> Tensor:
    build = call.build
    found = windows(
        call, x.shape[2:], tuple(call.attribute("kernel_shape")), bool(call.attribute("ceil_mode"))
    )
    require(all(max(w.before, w.after) < w.reach for w in found), "pads as wide as the kernel")
    if len(found) <= 2 and all(window.reach == window.kernel for window in found):
        y = _plane(build, x, op, 2, *[Window(1), *found][-2:])
        return build.reshape(y, (*x.shape[:2], *(window.count for window in found)))
    for axis, window in enumerate(found, 2):
        if window.reach > window.kernel:
            x = _dilated(build, x, op, axis, window)
        else:
            y = _plane(build, x, op, axis, window, Window(math.prod(x.shape[axis + 1 :])))
            x = build.reshape(y, (*x.shape[:axis], window.count, *x.shape[axis + 1 :]))
    return x


@handles("MaxPool", note="no indices; dilation only without padding", ignores=("storage_order",), folds=False)
def max_pool(call: Call) -> Tensor:
    x = call.stored()
    return replace(_pool(call, x, ops.Pool("max", (1, 1))), dtype=x.dtype, encoding=x.encoding)


@handles("AveragePool", folds=False)
def average_pool(call: Call) -> Tensor:
    op = ops.Pool("average", (1, 1), count_pads=bool(call.attribute("count_include_pad")))
    return _pool(call, call.tensor(), op)


@handles("GlobalAveragePool", "GlobalMaxPool")
def global_pool(call: Call) -> Tensor:
    x = call.tensor()
    return call.build.reduce("max" if "Max" in call.op_type else "mean", x, range(2, x.rank))
