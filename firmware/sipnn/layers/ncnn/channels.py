"""Layers that scale each channel, or normalise."""

from ...kernels._codes import ACCUMULATE, ADD, DEVIATION, DIVIDE, MULTIPLY, RSQRT, SLOPE, SUBTRACT
from ...model import count_of
from .checks import choice, fit, supported
from .floats import Floats, apply, evaluate, floats, held, in_place, output, raw, scratch
from .reduction import gather

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ...builder import Builder
    from .checks import Ids


def batch_norm(builder: "Builder", ids: "Ids") -> None:
    channels = ids["channels"]
    y, x = _by_channel(builder, channels)
    slope, mean, variance, bias = (raw(builder, channels, 1) for _ in range(4))
    deviation = held(builder, variance)
    evaluate(builder, DEVIATION, deviation, deviation, ids["eps"])
    apply(builder, SUBTRACT, y, x, mean)
    apply(builder, DIVIDE, y, y, deviation)
    apply(builder, MULTIPLY, y, y, slope)
    apply(builder, ADD, y, y, bias)


def scale(builder: "Builder", ids: "Ids") -> None:
    if ids["size"] == -233:
        supported(ids, "bias", not ids["bias"])
        blob, factors = builder.expect(2)
        channels = blob.shape[0]
        fit(builder, factors.size == 4 * channels)
        shape = (channels, blob.size // factors.size)
        y = output(builder, blob.shape, (blob,)).shaped(*shape)
        apply(builder, MULTIPLY, y, floats(blob).shaped(*shape), floats(factors).shaped(channels, 1))
        return
    y, x = _by_channel(builder, ids["size"])
    apply(builder, MULTIPLY, y, x, raw(builder, ids["size"], 1))
    if choice(ids, "bias"):
        apply(builder, ADD, y, y, raw(builder, ids["size"], 1))


def prelu(builder: "Builder", ids: "Ids") -> None:
    y, x = _by_channel(builder, ids["slopes"], ids["slopes"] == 1)
    apply(builder, SLOPE, y, x, raw(builder, ids["slopes"], 1))


def layer_norm(builder: "Builder", ids: "Ids") -> None:
    y, x = in_place(builder)
    # ncnn takes the innermost axes that hold `size` values, but never the channels; failing that, all it may.
    sizes = [count_of(x.shape[axis:]) for axis in range(len(x.shape) > 1, len(x.shape))]
    size = ids["size"] or sizes[0]
    fit(builder, size in sizes and (ids["size"] or not ids["affine"]))
    rows = count_of(x.shape) // size
    y = y.shaped(rows, size)
    _normalise(builder, y, x.shaped(rows, size), ids["eps"])
    if choice(ids, "affine"):
        apply(builder, MULTIPLY, y, y, raw(builder, 1, size))
        apply(builder, ADD, y, y, raw(builder, 1, size))


def _normalise(builder: "Builder", y: Floats, x: Floats, epsilon: float) -> None:
    """Give each row a mean of 0 and a variance of 1."""
    rows, size = x.shape
    total = scratch(builder, rows, 1)
    gather(builder, ADD, total, x)
    apply(builder, DIVIDE, total, total, size)
    apply(builder, SUBTRACT, y, x, total)
    gather(builder, ACCUMULATE, total, y)
    apply(builder, DIVIDE, total, total, size)
    apply(builder, ADD, total, total, epsilon)
    evaluate(builder, RSQRT, total, total)
    apply(builder, MULTIPLY, y, y, total)


def _by_channel(builder: "Builder", channels: int, shared: bool = False) -> tuple[Floats, Floats]:
    y, x = in_place(builder)
    fit(builder, shared or channels == x.shape[0])
    plane = count_of(x.shape) // channels
    return y.shaped(channels, plane), x.shaped(channels, plane)
