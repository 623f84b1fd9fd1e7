"""Convolution, pooling and resizing in NumPy, on one [H, W, C] image."""

from collections.abc import Iterator

import numpy as np

from sipnn_tools.graph.ops import Conv, Floats, Pads, Pair, Pool, Resize


def _taps(
    image: Floats, size: Pair, kernel: Pair, stride: Pair, dilation: Pair, pads: Pads, fill: float
) -> Iterator[Floats]:
    """For each kernel position in turn, the pixel that every output reads there."""
    spans = [(size[axis] - 1) * stride[axis] + 1 for axis in (0, 1)]
    reach = [spans[axis] + (kernel[axis] - 1) * dilation[axis] for axis in (0, 1)]
    margins = [(pads[axis], max(0, reach[axis] - pads[axis] - image.shape[axis])) for axis in (0, 1)]
    if np.any(margins):
        image = np.pad(image, [*margins, (0, 0)], constant_values=fill)
    for row, column in np.ndindex(kernel):
        top, left = row * dilation[0], column * dilation[1]
        yield image[top : top + spans[0] : stride[0], left : left + spans[1] : stride[1]]


def convolve(op: Conv, image: Floats, size: Pair) -> Floats:
    channels, depth, height, width = op.weight.shape
    taps = _taps(image, size, (height, width), op.stride, op.dilation, op.pads, 0)
    if op.groups == channels and depth == 1:
        result = np.zeros((*size, channels), np.float32)
        for tap, weight in zip(taps, op.weight.reshape(channels, -1).T.copy(), strict=True):
            result += tap * weight
    else:
        columns = np.stack([tap.reshape(*size, op.groups, depth) for tap in taps], axis=3)
        columns = columns.reshape(size[0] * size[1], op.groups, -1).swapaxes(0, 1)
        weight = op.weight.transpose(0, 2, 3, 1).reshape(op.groups, channels // op.groups, -1)
        result = (columns @ weight.swapaxes(1, 2)).swapaxes(0, 1).reshape(*size, channels)
    return result + op.bias


def pool(op: Pool, image: Floats, size: Pair) -> Floats:
    def combine(how: np.ufunc, values: Floats, pads: Pads, fill: float) -> Floats:
        result = np.full((*size, values.shape[2]), fill, np.float32)
        for tap in _taps(values, size, op.kernel, op.stride, (1, 1), pads, fill):
            how(result, tap, out=result)
        return result

    if op.kind == "max":
        return combine(np.maximum, image, op.pads, -np.inf)
    counted, pads = np.ones((*image.shape[:2], 1), np.float32), op.pads
    if op.count_pads:
        counted, pads = np.pad(counted, [pads[::2], pads[1::2], (0, 0)], constant_values=1), (0, 0, 0, 0)
    return combine(np.add, image, op.pads, 0) / combine(np.add, counted, pads, 0)


def resize(op: Resize, image: Floats, size: Pair) -> Floats:
    for axis in (0, 1):
        last = image.shape[axis] - 1
        position = np.clip(np.arange(size[axis]) * op.step[axis] + op.origin[axis], 0, last)
        below = position.astype(np.intp)
        result = image.take(below, axis)
        if op.mode == "linear":
            share = (position - below).astype(np.float32).reshape(-1, *[1] * (2 - axis))
            result += (image.take(np.minimum(below + 1, last), axis) - result) * share
        image = result
    return image
