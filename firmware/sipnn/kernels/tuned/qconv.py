"""int8 convolution in tiles: pack the patches of four pixels once, then multiply them by every unit."""

from ...language import ptr8, ptr32, ptrf
from ...record import (
    CHANNELS,
    DILATION_H,
    DILATION_W,
    HEIGHT,
    KERNEL_H,
    KERNEL_W,
    PAD_LEFT,
    PAD_TOP,
    PAD_VALUE,
    ROW,
    ROW_END,
    SCRATCH,
    STRIDE_H,
    STRIDE_W,
    UNIT,
    UNIT_END,
    UNIT_SIZE,
    WEIGHTS,
    WIDTH,
    X,
    Y,
)
from .._image import row_at
from .._patch import GROUPS
from ..qconv import run as run_portable
from ._bytes import fill, move
from ._intrinsics import DESKTOP, DSP, inline, integers, outline, pointers, ptrs, skip, unrolled
from ._tile_dsp import multiply as multiply_dsp
from ._tile_dsp import pack as pack_dsp
from ._tile_lanes import multiply as multiply_lanes
from ._tile_lanes import pack as pack_lanes


def run(op: ptr32, a8: ptr8, a32: ptr32, af: ptrf, w8: ptr8, w32: ptr32, wf: ptrf) -> None:
    if DESKTOP:
        run_portable(op, a8, a32, af, w8, w32, wf)
    else:
        outputs = op[Y + CHANNELS] // op[GROUPS]
        units = (outputs + 3) >> 2  # in a group
        unit = op[UNIT]
        while unit < op[UNIT_END]:
            group = unit // units
            first = unit - group * units
            count = min(units - first, op[UNIT_END] - unit)
            weights = skip(w8, op[WEIGHTS] + (unit - op[UNIT]) * op[UNIT_SIZE])
            _band(op, a8, weights, group, group * outputs + 4 * first, min(4 * count, outputs - 4 * first))
            unit += count


@inline
def _band(op: ptr32, a8: ptr8, weights: ptr8, group: int, first_output: int, outputs: int) -> None:
    depth = op[X + CHANNELS] // op[GROUPS]
    line = (op[KERNEL_W] * depth + 3) & -4
    size = op[KERNEL_H] * line
    packed = skip(a8, op[SCRATCH])
    image = skip(a8, group * depth)
    width = op[Y + WIDTH]
    channels = op[Y + CHANNELS]
    step = op[STRIDE_W] * op[X + CHANNELS]
    # A line of the patch can be packed where it lies if its left edge is between 0 and this.
    last_left = op[X + WIDTH] - op[KERNEL_W] if op[GROUPS] == 1 and op[DILATION_W] == 1 else -1
    outs = pointers(4)
    sources = pointers(4)
    tops = integers(4)
    lefts = integers(4)
    y = op[ROW]
    x = 0
    while y < op[ROW_END]:
        out = skip(a8, row_at(op, Y, y) + first_output + x * channels)
        top = y * op[STRIDE_H] - op[PAD_TOP]
        left = x * op[STRIDE_W] - op[PAD_LEFT]
        inside = 0  # whole tiles from here on that touch no padding
        if top >= 0 and left >= 0 and top + (op[KERNEL_H] - 1) * op[DILATION_H] < op[X + HEIGHT]:
            if left <= last_left:
                inside = min((last_left - left) // op[STRIDE_W] + 1, width - x) >> 2
        if inside:
            x += 4 * inside
            column = skip(image, left * op[X + CHANNELS])
            first_row = row_at(op, X, top)
            for _ in range(inside):
                source = skip(column, first_row)
                tap = 0
                while True:
                    for pixel in unrolled(4):
                        sources[pixel] = skip(source, pixel * step)
                    _pack(skip(packed, 8 * tap * line), sources, line)
                    tap += 1
                    if tap == op[KERNEL_H]:
                        break
                    source = skip(column, row_at(op, X, top + tap * op[DILATION_H]))
                for pixel in unrolled(4):
                    outs[pixel] = skip(out, pixel * channels)
                _multiply(packed, size, weights, outs, outputs)
                column = skip(column, 4 * step)
                out = skip(out, 4 * channels)
        else:
            # This tile may go on in the next row. Beyond the band's end it repeats its last pixel.
            for index in range(4):
                outs[index] = out
                tops[index] = top
                lefts[index] = left
                x += 1
                if x < width:
                    out = skip(out, channels)
                    left += op[STRIDE_W]
                elif index < 3 and y + 1 < op[ROW_END]:
                    y += 1
                    x = 0
                    out = skip(a8, row_at(op, Y, y) + first_output)
                    top += op[STRIDE_H]
                    left = -op[PAD_LEFT]
            for tap in range(op[KERNEL_H]):
                for index in range(4):
                    top = tops[index] + tap * op[DILATION_H]
                    left = lefts[index]
                    row = row_at(op, X, top) if 0 <= top < op[X + HEIGHT] else -1
                    if row >= 0 and 0 <= left <= last_left:
                        sources[index] = skip(image, row + left * op[X + CHANNELS])
                    else:
                        sources[index] = skip(packed, 8 * size + index * line)
                        _gather(op, sources[index], image, row, left, depth)
                _pack(skip(packed, 8 * tap * line), sources, line)
            _multiply(packed, size, weights, outs, outputs)
        if x >= width:
            x = 0
            y += 1


@outline
def _gather(op: ptr32, target: ptr8, image: ptr8, row: int, left: int, depth: int) -> None:
    """As the portable `gather`, but adjacent columns go in one piece."""
    columns = op[KERNEL_W]
    while columns:
        count = 1
        if row >= 0 and 0 <= left < op[X + WIDTH]:
            if op[DILATION_W] == 1 and op[GROUPS] == 1:
                count = min(columns, op[X + WIDTH] - left)
            move(target, skip(image, row + left * op[X + CHANNELS]), count * depth)
        else:
            if row < 0 or left >= 0:
                count = columns
            fill(target, op[PAD_VALUE], count * depth)
        target = skip(target, count * depth)
        left += count * op[DILATION_W]
        columns -= count


@inline
def _pack(packed: ptr8, sources: ptrs, size: int) -> None:
    if DSP:
        pack_dsp(packed, sources, size)
    else:
        pack_lanes(packed, sources, size)


@inline
def _multiply(packed: ptr8, size: int, weights: ptr8, outs: ptrs, outputs: int) -> None:
    if DSP:
        multiply_dsp(packed, size, weights, outs, outputs)
    else:
        multiply_lanes(packed, size, weights, outs, 0, outputs)
