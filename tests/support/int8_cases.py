"""Random single int8 layers, each with what plain NumPy says it must give. Nothing here knows the kernels."""

from dataclasses import dataclass

import numpy as np

from sipnn_tools.int8.packing import (
    CONV_OFFSET,
    Filters,
    conv_layer,
    dense_layer,
    depthwise_layer,
    dot_layer,
    int8_layer,
)
from sipnn_tools.program import Layer, Port, Program


@dataclass
class Case:
    layer: Layer
    inputs: list
    expected: np.ndarray

    @property
    def program(self):
        def port(name, values):
            return Port(name, name, values.shape, scales=(1.0,), zero_points=(0,))

        inputs = [port(name, values) for name, values in zip(self.layer.inputs, self.inputs, strict=True)]
        return Program([self.layer], inputs, [port("y", self.expected)])

    @property
    def input_bytes(self):
        return [values.astype(np.uint8).tobytes() for values in self.inputs]

    @property
    def expected_bytes(self):
        return [self.expected.astype(np.uint8).tobytes()]


def integers(rng, low, high, shape):
    """Uniform values or, one time in four, only the two extremes."""
    if rng.random() < 0.25:
        return rng.choice([low, high], shape, p=rng.dirichlet([0.5, 0.5]))
    return rng.integers(low, high + 1, shape)


def filters_for(rng, weight, sums, offset, four_bits):
    """Scales that spread the outputs over a byte and a little beyond, or now and then far beyond."""
    flat = sums.reshape(-1, sums.shape[-1])
    spread = np.abs(flat - flat.mean(0)).max(0) + np.abs(weight).reshape(len(weight), -1).sum(1) * 4 + 1
    gain = rng.choice([0.6, 1.3, 40], len(spread), p=[0.45, 0.45, 0.1])
    multiplier = np.clip(gain * 128 * 2**22 / spread, 1, 2**20 - 1).astype(np.int64)
    while True:
        bias = (rng.integers(60, 200, len(spread)) * 2**22 // multiplier - flat.mean(0)).astype(np.int64)
        filters = Filters(weight, np.clip(bias, -(2**29), 2**29), multiplier, four_bits)
        if not filters.overflows(offset).any():
            return filters, np.clip((sums + filters.bias) * multiplier >> 22, 0, 255)
        multiplier = np.where(filters.overflows(offset), multiplier // 2, multiplier)


def weights(rng, shape, four_bits):
    return integers(rng, -8, 7, shape) * 16 if four_bits else integers(rng, -128, 127, shape)


def random_window(rng, dilate=True):
    """The window's ids, the input's height and width, and the output's."""
    ids, size, out = {"pad_value": int(rng.choice([0, 255, rng.integers(256)]))}, [], []
    common = rng.choice([0, 1, 3], p=[0.5, 0.15, 0.35])
    for axis, pad in (("h", "pad_top"), ("w", "pad_left")):
        kernel = int(common or rng.integers(1, 6))
        stride = int(rng.choice([1, 1, 2, 3]))
        dilation = int(rng.choice([1, 1, 1, 2, 3])) if dilate else 1
        extent = (kernel - 1) * dilation + 1
        before, after = rng.integers(0, extent, 2)
        size.append(int(max(1, extent - before - after) + rng.integers(0, 10 if axis == "h" else 20)))
        out.append(int((size[-1] + before + after - extent) // stride + 1))
        ids |= {
            f"kernel_{axis}": kernel,
            f"stride_{axis}": stride,
            f"dilation_{axis}": dilation,
            pad: int(before),
        }
    return ids, size, out


def patches(x, ids, out, fill):
    """[out_h, out_w, kernel_h, kernel_w, channels]"""
    margin = 32
    padded = np.pad(x, ((margin, margin), (margin, margin), (0, 0)), constant_values=fill)
    rows, columns = (
        margin
        - ids[pad]
        + np.arange(count)[:, None] * ids[f"stride_{axis}"]
        + np.arange(ids[f"kernel_{axis}"]) * ids[f"dilation_{axis}"]
        for axis, pad, count in zip("hw", ("pad_top", "pad_left"), out, strict=True)
    )
    return padded[rows[:, None, :, None], columns[None, :, None, :]]


def _without_kernel(ids):
    return {name: value for name, value in ids.items() if not name.startswith("kernel")}


def conv(rng, four_bits=False, offset=None):
    ids, size, out = random_window(rng)
    groups = int(rng.choice([1, 1, 1, 2, 3]))
    depth, outputs = int(rng.choice([1, 2, 3, 4, 5, 8, 11, 16, 21, 48])), int(rng.integers(1, 11))
    if ids["pad_value"] == 0 and ids["dilation_h"] == ids["dilation_w"] == 1 and outputs > 2:
        groups, depth = 1, depth + 7 & -8  # as is usual after a ReLU, where Xtensa passes the taps on padding
    x = integers(rng, 0, 255, (*size, groups * depth))
    if offset is not None:
        ids["offset"] = offset
        x = x * (rng.random(x.shape) < rng.choice([0, 0.1, 0.6, 1])) >> rng.choice([0, 0, 1, 3])
    offset = ids.get("offset", CONV_OFFSET)
    weight = weights(rng, (groups * outputs, ids["kernel_h"], ids["kernel_w"], depth), four_bits)
    seen = patches(x, ids, out, ids["pad_value"]) - offset
    sums = np.einsum(
        "yxhwgc,gohwc->yxgo",
        seen.reshape(*seen.shape[:4], groups, depth),
        weight.reshape(groups, outputs, *weight.shape[1:]),
    )
    filters, expected = filters_for(rng, weight, sums.reshape(*out, -1), offset, four_bits)
    return Case(
        conv_layer("conv", "x", "y", expected.shape, filters, groups, **_without_kernel(ids)), [x], expected
    )


def sparse_conv(rng):
    return conv(rng, offset=int(rng.choice([0, 0, 0, 128])))


def depthwise(rng, four_bits=False, window=None):
    ids, size, out = window or random_window(rng)
    x = integers(rng, 0, 255, (*size, int(rng.integers(1, 19))))
    weight = weights(rng, (x.shape[2], ids["kernel_h"], ids["kernel_w"]), four_bits)
    sums = np.einsum("yxhwc,chw->yxc", patches(x, ids, out, ids["pad_value"]), weight)
    filters, expected = filters_for(rng, weight, sums, 0, four_bits)
    return Case(
        depthwise_layer("depthwise", "x", "y", expected.shape, filters, **_without_kernel(ids)), [x], expected
    )


def sequence(rng):
    """Depthwise, along one row or one column."""
    taps, length = int(rng.integers(4, 10)), int(rng.integers(36, 90))
    before, after = map(int, rng.integers(0, taps, 2))
    along, across = rng.permutation(["h", "w"])
    ids = {f"kernel_{along}": taps, f"kernel_{across}": 1, "pad_value": int(rng.integers(256))}
    ids |= dict.fromkeys(["stride_h", "stride_w", "dilation_h", "dilation_w"], 1)
    order = 1 if along == "h" else -1
    ids["pad_top"], ids["pad_left"] = (before, 0)[::order]
    return depthwise(
        rng, window=(ids, [length, 1][::order], [before + length + after - taps + 1, 1][::order])
    )


def nine_taps(rng):
    stride = int(rng.integers(1, 3))
    top, bottom, left, right = rng.integers(0, 2, 4) | [0, 0, stride == 1, stride == 1]
    size = [int(3 - top - bottom + rng.integers(8)), int(3 + stride - left - right + rng.integers(12))]
    out = [int(size[0] + top + bottom - 3) // stride + 1, int(size[1] + left + right - 3) // stride + 1]
    ids = {"pad_top": int(top), "pad_left": int(left), "pad_value": int(rng.choice([0, rng.integers(256)]))}
    for axis in "hw":
        ids |= {f"kernel_{axis}": 3, f"stride_{axis}": stride, f"dilation_{axis}": 1}
    case = depthwise(rng, window=(ids, size, out))
    case.layer.kind = "QNineTaps"
    return case


def dense(rng, four_bits=False):
    x = integers(rng, 0, 255, int(rng.integers(1, 300)))
    x *= rng.random(len(x)) < rng.choice([0.5, 1])  # as after a ReLU
    weight = weights(rng, (int(rng.integers(1, 19)), len(x)), four_bits)
    filters, expected = filters_for(rng, weight, weight @ x, 0, four_bits)
    part = int(rng.choice([16, 40, 1024]))
    return Case(dense_layer("dense", "x", "y", expected.shape, filters, part), [x], expected)


def dot(rng, four_bits=False):
    x = integers(rng, 0, 255, int(rng.integers(1, 300)))
    weight = weights(rng, (int(rng.integers(1, 4)), len(x)), four_bits)
    filters, expected = filters_for(rng, weight, weight @ x, 0, four_bits)
    part = int(rng.choice([16, 72, 4096]))
    return Case(dot_layer("dot", "x", "y", expected.shape, filters, part), [x], expected)


def pool(rng):
    ids, size, out = random_window(rng, dilate=False)
    x = integers(rng, 0, 255, (*size, int(rng.integers(1, 11))))
    kind = int(rng.integers(4))
    multiplier, offset = int(rng.integers(2000, 8000)), int(rng.integers(-(2**24), 2**24))
    if kind < 2:
        seen = patches(x, ids, out, 255 * kind)
        expected = seen.min((2, 3)) if kind else seen.max((2, 3))
    else:
        total = patches(x, ids, out, ids["pad_value"] * (kind == 3)).sum((2, 3))
        count = patches(np.ones_like(x), ids, out, kind == 3).sum((2, 3))
        mean = (total * ((2**20 + count // 2) // count) + 2048) >> 12
        expected = np.clip((mean * multiplier + offset) >> 20, 0, 255)
    scaling = {"multiplier": multiplier, "offset": offset, "shift": 20, "counted_h": 99, "counted_w": 99}
    return Case(
        int8_layer("QPool", "pool", ["x"], "y", expected.shape, kind=kind, **ids, **scaling), [x], expected
    )


def _any_image(rng):
    return integers(rng, 0, 255, tuple(rng.integers(1, 12, 3)))


def mean(rng):
    x = _any_image(rng)
    multiplier, offset = int(rng.integers(2000, 8000)), int(rng.integers(-(2**24), 2**24))
    count = x[..., 0].size
    average = (x.sum((0, 1), keepdims=True) * ((2**20 + count // 2) // count) + 2048) >> 12
    expected = np.clip((average * multiplier + offset) >> 20, 0, 255)
    layer = int8_layer(
        "QMean", "mean", ["x"], "y", expected.shape, multiplier=multiplier, offset=offset, shift=20
    )
    return Case(layer, [x], expected)


def add(rng):
    x = _any_image(rng)
    other = integers(rng, 0, 255, x.shape)
    first, second = (int(each) for each in rng.integers(-(2**16), 2**16, 2))
    offset = 128 * (2**16 - first - second)
    expected = np.clip((x * first + other * second + offset) >> 16, 0, 255)
    layer = int8_layer(
        "QAdd", "add", ["x", "x2"], "y", x.shape, multiplier=first, multiplier2=second, offset=offset
    )
    return Case(layer, [x, other], expected)


def table(rng):
    x, results = _any_image(rng), rng.permutation(256).astype(np.uint8)
    return Case(int8_layer("QTable", "table", ["x"], "y", x.shape, results.tobytes()), [x], results[x])


def softmax(rng):
    x, levels = _any_image(rng), int(rng.choice([255, 256]))
    exponentials = np.round(32767 * np.exp(-rng.uniform(0.005, 0.2) * np.arange(256))).astype(np.int64)
    shares = exponentials[x.max(-1, keepdims=True) - x]
    total = shares.sum(-1, keepdims=True)
    expected = np.minimum((shares * levels + total // 2) // total, 255)
    layer = int8_layer(
        "QSoftmax", "softmax", ["x"], "y", x.shape, exponentials.astype("<u2").tobytes(), levels=levels
    )
    return Case(layer, [x], expected)
