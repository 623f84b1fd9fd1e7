"""The int8 layers that have no filters: tables, sums, pools and softmax."""

import math

import numpy as np

from sipnn_tools.graph import ops
from sipnn_tools.graph.model import Quantisation, Shape
from sipnn_tools.graph.ops import Floats
from sipnn_tools.int8.packing import SMALL_INTEGER, image_layer
from sipnn_tools.program import Layer

MAX_AVERAGED = 65536
MAX_SOFTMAX = 32767
MAX_GAIN = 16  # of a sum or an average, in output steps per input step: its products then stay in 31 bits
_POOL_KINDS = {"max": 0, "min": 1, "average": 2}


def table_layer(name: str, source: str, output: str, shape: Shape, levels: Floats) -> Layer:
    return image_layer("QTable", name, [source], output, shape, levels.astype(np.uint8).tobytes())


def add_layer(
    name: str, sources: list[str], output: str, shape: Shape, terms: list[Quantisation], y: Quantisation
) -> Layer:
    """A term with a negative scale is subtracted."""
    first, second = (round(term.scale / y.scale * 2**16) for term in terms)
    middle = sum((128 - term.zero_point) * term.scale for term in terms) / y.scale + y.zero_point
    offset = _within_reach(round((middle + 0.5) * 2**16) - 128 * (first + second), 255, [first, second], 16)
    return image_layer(
        "QAdd", name, sources, output, shape, multiplier=first, multiplier2=second, offset=offset
    )


def pool_layer(
    name: str,
    blobs: tuple[str, str],
    shapes: tuple[Shape, Shape],
    kind: str,
    op: ops.Pool,
    x: Quantisation,
    y: Quantisation,
) -> Layer:
    """`op` gives the window, and the shapes are [height, width, channels]. Only an average rescales."""
    gain = x.scale / y.scale / 256
    shift = min(20, math.floor(math.log2(2**12 / gain)))
    multiplier = round(gain * 2**shift)
    middle = (128 - x.zero_point) * x.scale / y.scale + y.zero_point
    offset = round((middle + 0.5) * 2**shift) - 128 * 256 * multiplier
    counts_pads = kind == "average" and op.count_pads and any(op.pads)
    return image_layer(
        "QPool",
        name,
        [blobs[0]],
        blobs[1],
        shapes[1],
        kernel_h=op.kernel[0],
        kernel_w=op.kernel[1],
        stride_h=op.stride[0],
        stride_w=op.stride[1],
        dilation_h=1,
        dilation_w=1,
        pad_top=op.pads[0],
        pad_left=op.pads[1],
        pad_value=x.zero_point if counts_pads else 0,
        kind=_POOL_KINDS[kind] + counts_pads,
        counted_h=shapes[0][0] + op.pads[2],
        counted_w=shapes[0][1] + op.pads[3],
        multiplier=multiplier,
        offset=_within_reach(offset, 2**16, [multiplier], shift),
        shift=shift,
    )


def softmax_layer(name: str, source: str, output: str, shape: Shape, scale: float, levels: int) -> Layer:
    largest = min(65535, (SMALL_INTEGER - 2**25) // shape[-1])
    exponentials = np.rint(largest * np.exp(-scale * np.arange(256))).astype("<u2")
    return image_layer("QSoftmax", name, [source], output, shape, exponentials.tobytes(), levels=levels)


def _within_reach(offset: int, largest_input: int, multipliers: list[int], shift: int) -> int:
    """An offset with the same saturated results, proved to keep every sum within 31 bits."""
    low = largest_input * sum(min(multiplier, 0) for multiplier in multipliers)
    high = largest_input * sum(max(multiplier, 0) for multiplier in multipliers)
    offset = max(-high, min(offset, (255 << shift) - low))
    if max(high, -low, abs(offset), abs(offset + low), abs(offset + high)) >= SMALL_INTEGER:
        raise ValueError("a sum could overflow")
    return offset
