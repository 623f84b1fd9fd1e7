"""Pooling and Interp."""

from dataclasses import replace

import numpy as np

from sipnn_tools.graph import ops
from sipnn_tools.ncnn import codes
from sipnn_tools.read.ncnn.layer import AUTOMATIC, Layer, reads, shown, with_rank
from sipnn_tools.read.ncnn.layers.window import SIDES, same_pads, spatial_axes
from sipnn_tools.read.onnx.operators.movement import take
from sipnn_tools.read.onnx.operators.window import Window
from sipnn_tools.read.onnx.values import Tensor, check, check_size, require

_REDUCTIONS = {"max": "max", "average": "mean"}
_NUDGE = 1e-4  # makes a position that is a whole number round the same way in float32


@reads("Pooling", "Pooling1D", type=codes.POOLING, pad_mode=codes.PAD_MODE)
def pooling(layer: Layer) -> Tensor:
    build, axes = layer.build, spatial_axes(layer)
    x = layer.input(1 + len(axes))
    if layer["global_pooling"]:
        return build.reshape(build.reduce(_REDUCTIONS[layer["type"]], x, range(2, x.rank)), x.shape[:2])
    if layer["adaptive"]:
        return _adaptive(layer, x, [layer[f"out_{axis}"] for axis in axes])
    windows = [_window(layer, axis, length) for axis, length in zip(axes, x.shape[2:], strict=True)]
    return _pool(layer, x, windows, bool(layer["count_pad"]) or layer["pad_mode"].startswith("same"))


def _window(layer: Layer, axis: str, length: int) -> Window:
    before, after = (layer[side] for side in SIDES[axis])
    check(min(before, after) >= 0, f"its pads are {[before, after]}")
    window = Window(length, layer.positive(f"kernel_{axis}"), layer.positive(f"stride_{axis}"))
    if layer["pad_mode"].startswith("same"):
        ignored = layer["type"] == "max" or layer["count_pad"] or not (before or after)
        require(ignored, "an average with both automatic and stated pads")
        before, after = same_pads(window, layer["pad_mode"].upper())
    room = before + length + after - window.kernel
    overhang = -room % window.stride if layer["pad_mode"] == "round_up" and room > 0 else 0
    check(room >= 0, f"its kernel of {window.kernel} is larger than its input of {length}")
    check_size((before + length + after + overhang,))
    # Stated pads and an overhang count alike.
    window = replace(window, before=before, after=after + overhang)
    inside = before < window.kernel and (window.count - 1) * window.stride < before + length
    require(inside, "a window that lies wholly in the padding")
    return window


def _pool(layer: Layer, x: Tensor, windows: list[Window], count_pads: bool) -> Tensor:
    rows, columns = [Window(1), *windows][-2:]
    pads = (rows.before, columns.before, rows.after, columns.after)
    op = ops.Pool(
        layer["type"], (rows.kernel, columns.kernel), (rows.stride, columns.stride), pads, count_pads
    )
    image = layer.build.reshape(x, (*x.shape[:2], rows.length, columns.length))
    y = layer.build.emit(op, [image], (*x.shape[:2], rows.count, columns.count))
    return layer.build.reshape(y, (*x.shape[:2], *(window.count for window in windows)))


def _adaptive(layer: Layer, x: Tensor, counts: list[int]) -> Tensor:
    build = layer.build
    axes = [(n, n if count == AUTOMATIC else count) for n, count in zip(x.shape[2:], counts, strict=True)]
    check(min(count for _, count in axes) > 0, f"its output would have the size {counts}")
    check_size(tuple(count for _, count in axes))
    if not any(length % count for length, count in axes):
        return _pool(layer, x, [Window(n, n // count, n // count) for n, count in axes], False)
    for axis, (length, count) in enumerate(axes, 2):
        spans = (range(length * at // count, -(-length * (at + 1) // count)) for at in range(count))
        kind = _REDUCTIONS[layer["type"]]
        x = build.concat([build.reduce(kind, build.slice(x, {axis: span}), [axis]) for span in spans], axis)
    return x


@reads("Interp", type=(*codes.INTERP, "cubic"))
def interp(layer: Layer) -> Tensor:
    build, x = layer.build, with_rank(layer.expect(2 if layer["size_from_input"] else 1)[0], 1, 2, 3)
    lengths = (1, 1) if x.rank == 2 else x.shape[-2:]
    scales = np.array([layer["scale_h"], layer["scale_w"]], np.float32)
    size = [layer["out_h"], layer["out_w"]]
    if layer["size_from_input"]:
        size = list(layer.inputs[1].shape[-2:])
    elif not all(size):
        size = [int(each) for each in (np.array(lengths, np.float32) * scales).clip(0, 2**31)]
    size[0] = lengths[0] if x.rank == 3 else size[0]  # a matrix is resized along its rows only
    check(min(size) > 0, f"it would resize {shown(x)} to {size}")
    check_size(tuple(size))
    if x.rank == 2:
        return build.expand(build.reshape(x, (*x.shape, 1, 1)), (*x.shape, *size))
    if tuple(size) == lengths:
        return x
    image = build.reshape(x, (1, -1, *lengths))
    if layer["type"] == "nearest":
        sized = layer["size_from_input"] or x.rank == 3
        steps = [
            np.float32(length) / np.float32(count) if stated else 1 / scale
            for length, count, stated, scale in zip(
                lengths,
                size,
                (layer["out_h"] or sized, layer["out_w"] or layer["size_from_input"]),
                scales,
                strict=True,
            )
        ]
        check(0 < min(steps) <= max(steps) < np.inf, f"its scales are {scales.tolist()}")
        y = _nearest(layer, image, size, steps)
    else:
        mapping = "align_corners" if layer["align_corner"] else "half_pixel"
        options = {"mode": layer["type"], "coordinate_transformation_mode": mapping}
        y = layer.onnx("Resize", image, None, None, np.array([*image.shape[:2], *size], np.int64), **options)
    return build.reshape(y, (*x.shape[:-2], *size))


def _nearest(layer: Layer, image: Tensor, size: list[int], steps: list[np.float32]) -> Tensor:
    """ncnn finds its places in float32, and now and then they lie on no straight line."""
    picks, straight = [], True
    for length, count, step in zip(image.shape[2:], size, steps, strict=True):
        index = np.arange(count)
        picks.append(np.minimum(index.astype(np.float32) * step, length - 1).astype(int))
        straight &= (np.minimum(index * float(step) + _NUDGE, length - 1).astype(int) == picks[-1]).all()
    if straight:
        op = ops.Resize("nearest", (float(steps[0]), float(steps[1])), (_NUDGE, _NUDGE))
        return layer.build.emit(op, [image], (*image.shape[:2], *size))
    return take(layer.build, take(layer.build, image, 2, picks[0]), 3, picks[1])
