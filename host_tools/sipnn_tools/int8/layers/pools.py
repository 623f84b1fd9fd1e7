"""Pools, and reductions, which are pools with a long window."""

import math
from dataclasses import replace

from sipnn.record import MAX_TICKS
from sipnn_tools.graph import ops
from sipnn_tools.graph.model import Quantisation, Shape
from sipnn_tools.int8.kinds import selects
from sipnn_tools.int8.layers.fixed_point import within_reach
from sipnn_tools.int8.layers.job import Job, Made
from sipnn_tools.int8.packing import int8_layer
from sipnn_tools.program import Layer

MAX_AVERAGED = 65536
_MAX_GAIN = 256  # in output steps per input step: an average has only 8 bits of fraction
_BYTES = Quantisation(1, 0)
_POOL_KINDS = {"max": 0, "min": 1, "average": 2}


def pool(job: Job, op: ops.Pool | ops.Reduce) -> Made:
    node, x = job.node, job.inputs[0]
    assert x.grid
    window, source, result = _window(op, job.shapes[node.inputs[0]], job.shapes[node.outputs[0]])
    blobs = job.out.seen_as(x, source).name, job.out.name()
    if selects(op):
        grid, before, after = x.grid, _BYTES, _BYTES
    else:
        terms = math.prod(window.kernel) if op.kind == "sum" else 1
        before = replace(x.grid.quantisation, scale=x.grid.quantisation.scale * terms)
        grid = job.wanted.coarser(before.scale / job.wanted.quantisation.scale / _MAX_GAIN)
        after = grid.quantisation
    kind = op.kind if selects(op) else "average"
    blob = job.out.add(_layer(node.name, blobs, (source, result), kind, window, before, after), result, grid)
    return Made([job.passed_on(blob) if selects(op) else blob])


def _window(op: ops.Pool | ops.Reduce, source: Shape, result: Shape) -> tuple[ops.Pool, Shape, Shape]:
    """The window that does the operator's work, and its input and output as height, width and channels."""
    if isinstance(op, ops.Pool):
        return op, source[1:], result[1:]
    if len(source) == 4 and source[0] == 1 and set(op.axes) <= {1, 2}:
        kernel = source[1] // result[1], source[2] // result[2]
        return ops.Pool("average", kernel), source[1:], result[1:]
    outer, inner = math.prod(source[: op.axes[0]]), math.prod(source[op.axes[-1] + 1 :])
    length = math.prod(source) // (outer * inner)
    if outer > MAX_TICKS:  # too many rows, so they are laid side by side
        return ops.Pool("average", (1, length), (1, length)), (1, outer * length, inner), (1, outer, inner)
    return ops.Pool("average", (1, length)), (outer, length, inner), (outer, 1, inner)


def _layer(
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
    offset = within_reach(offset, 2**16, [multiplier], shift)
    if kind == "average" and not any(op.pads) and tuple(op.kernel) == shapes[0][:2]:
        return int8_layer(
            "QMean", name, [blobs[0]], blobs[1], shapes[1], multiplier=multiplier, offset=offset, shift=shift
        )
    counts_pads = kind == "average" and op.count_pads and any(op.pads)
    return int8_layer(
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
        offset=offset,
        shift=shift,
    )
