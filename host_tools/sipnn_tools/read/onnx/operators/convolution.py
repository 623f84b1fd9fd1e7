"""Convolution, and its transpose as a convolution for each phase of the stride."""

import itertools
from collections.abc import Callable
from dataclasses import replace

import numpy as np

from sipnn_tools.graph import ops
from sipnn_tools.graph.ops import Floats
from sipnn_tools.read.onnx.builder import Builder
from sipnn_tools.read.onnx.call import Call, handles
from sipnn_tools.read.onnx.operators.movement import shuffle
from sipnn_tools.read.onnx.operators.window import Window, auto_pad, halves, per_axis, windows
from sipnn_tools.read.onnx.values import Tensor, check, check_size, require

_NOTE = "1-D and 2-D, with constant weights"
_MOST_PHASES = 1024
Phase = tuple[list[int], Window]  # the kernel positions that reach it, and how they travel


def _operands(call: Call) -> tuple[Tensor, Floats, int]:
    x, weight, groups = call.tensor(), call.floats(1), call.attribute("group", 1)
    check(weight.ndim == x.rank >= 3 and weight.size, f"weights {list(weight.shape)} for {list(x.shape)}")
    require(x.rank <= 4, "more than two spatial axes")
    check(groups > 0 and len(weight) % groups == 0, f"{len(weight)} channels in {groups} groups")
    kernel = list(weight.shape[2:])
    check((call.attribute("kernel_shape") or kernel) == kernel, "kernel_shape is not that of its weights")
    return x, weight, groups


def _bias(call: Call, channels: int) -> Floats:
    bias = call.floats(2) if call.has(2) else np.zeros(channels, np.float32)
    check(bias.shape == (channels,), f"a bias {list(bias.shape)} for {channels} channels")
    return bias


def _each_image(build: Builder, x: Tensor, layer: Callable[[Tensor], Tensor]) -> Tensor:
    images = build.reshape(x, (*x.shape[:2], -1, x.shape[-1]))
    y = build.concat([layer(build.item(images, 0, index)) for index in range(x.shape[0])], 0)
    return y if x.rank == 4 else build.reshape(y, (*y.shape[:2], -1))


def _convolve(build: Builder, image: Tensor, op: ops.Conv, rows: Window, columns: Window) -> Tensor:
    pads = (rows.before, columns.before, rows.after, columns.after)
    top, left, bottom, right = (min(pad, 0) for pad in pads)
    image = build.pad(image, (0, 0, top, left), (0, 0, bottom, right))
    op = replace(
        op,
        weight=op.weight.reshape(*op.weight.shape[:2], rows.kernel, columns.kernel),
        stride=(rows.stride, columns.stride),
        dilation=(rows.dilation, columns.dilation),
        pads=(pads[0] - top, pads[1] - left, pads[2] - bottom, pads[3] - right),
    )
    return build.emit(op, [image], (1, len(op.bias), rows.count, columns.count))


@handles("Conv", note=_NOTE, folds=False)
def conv(call: Call) -> Tensor:
    x, weight, groups = _operands(call)
    check(weight.shape[1] * groups == x.shape[1], f"weights {list(weight.shape)} for {x.shape[1]} channels")
    rows, columns = [Window(1), *windows(call, x.shape[2:], weight.shape[2:])][-2:]
    op = ops.Conv(weight, _bias(call, len(weight)), groups=groups, weight_scale=call.steps(1, 0))
    return _each_image(call.build, x, lambda image: _convolve(call.build, image, op, rows, columns))


def _phases(window: Window, count: int) -> list[Phase]:
    """Output `stride * i + phase` is an ordinary convolution's output `i`."""
    phases, outputs = [], -(-count // window.stride)
    for phase in range(window.stride):
        shifts = {tap: phase + window.before - tap * window.dilation for tap in range(window.kernel)[::-1]}
        taps = [tap for tap, shift in shifts.items() if shift % window.stride == 0]
        taps = [tap for tap in taps if -outputs < shifts[tap] // window.stride < window.length]
        offsets = [shifts[tap] // window.stride for tap in taps] or [0]
        gap = offsets[1] - offsets[0] if len(offsets) > 1 else 1
        after = outputs + offsets[-1] - window.length
        phases.append((taps, Window(window.length, len(offsets), 1, gap, -offsets[0], after)))
    return phases


def _transposed_axes(call: Call, x: Tensor, kernel: tuple[int, ...]) -> list[tuple[list[Phase], int]]:
    """Each spatial axis's phases and output length."""
    rank, mode = x.rank - 2, auto_pad(call)
    strides, dilations = per_axis(call, "strides", rank, 1), per_axis(call, "dilations", rank, 1)
    pads, extra = per_axis(call, "pads", 2 * rank, 0), per_axis(call, "output_padding", rank, 0)
    require(np.prod(strides) <= _MOST_PHASES, f"strides of {strides}")
    asked = call.attribute("output_shape", [])[-rank:]
    axes = []
    for axis, length in enumerate(x.shape[2:]):
        window = Window(length, kernel[axis], strides[axis], dilations[axis])
        full = (length - 1) * window.stride + window.reach + extra[axis]
        before, count = pads[axis], full - pads[axis] - pads[rank + axis]
        if asked or mode.startswith("SAME"):
            count = asked[axis] if asked else length * window.stride
            require(asked or count <= full, "auto_pad with a kernel shorter than the stride")
            before = halves(max(0, full - count), mode)[0]
        check(count > 0, "its output is empty")
        check_size((count,))
        axes.append((_phases(replace(window, before=before), count), count))
    return axes


@handles("ConvTranspose", note=_NOTE, folds=False)
def conv_transpose(call: Call) -> Tensor:
    (x, weight, groups), build = _operands(call), call.build
    check(len(weight) == x.shape[1], f"weights {list(weight.shape)} for {x.shape[1]} channels")
    axes = [([([0], Window(1))], 1), *_transposed_axes(call, x, weight.shape[2:])]
    (row_phases, height), (column_phases, width) = axes[-2:]
    channels, depth = weight.shape[1] * groups, len(weight) // groups
    weight = weight.reshape(groups, depth, weight.shape[1], -1, weight.shape[-1]).swapaxes(1, 2)
    weight = weight.reshape(channels, depth, *weight.shape[3:])
    bias, steps = _bias(call, channels), call.steps(1, 1)
    steps = None if steps is None else np.tile(steps, groups)

    def layer(image: Tensor) -> Tensor:
        parts = []
        for (ys, rows), (xs, columns) in itertools.product(row_phases, column_phases):
            taps = np.zeros((channels, depth, rows.kernel, columns.kernel), np.float32)
            if ys and xs:
                taps[:] = weight[:, :, ys][:, :, :, xs]
            op = ops.Conv(taps, bias, groups=groups, weight_scale=steps)
            parts.append(_convolve(build, image, op, rows, columns))
        split = (1, len(row_phases), len(column_phases), *parts[0].shape[1:])
        shape = (1, channels, split[1] * split[4], -1)
        woven = shuffle(build, build.concat(parts, 1), split, (0, 3, 4, 1, 5, 2), shape)
        return build.slice(woven, {2: range(height), 3: range(width)})

    return _each_image(build, x, layer)
