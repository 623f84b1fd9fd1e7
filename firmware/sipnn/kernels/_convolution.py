"""int8 convolution: for each pixel, find its patch's lines and multiply them by each unit."""

from ..language import ptr8, ptr32
from ..record import (
    CHANNELS,
    DILATION_H,
    HEIGHT,
    KERNEL_H,
    KERNEL_W,
    PAD_LEFT,
    PAD_TOP,
    ROW,
    ROW_END,
    SCRATCH,
    STRIDE_H,
    STRIDE_W,
    UNIT,
    UNIT_END,
    UNIT_HEADER,
    UNIT_SIZE,
    WEIGHTS,
    WIDTH,
    X,
    Y,
)
from ._dot import accumulate
from ._patch import GROUPS, gather, last_whole_line
from ._tensor import row_at, start_sums, store_scaled


def convolve(op: ptr32, a8: ptr8, a32: ptr32, w8: ptr8, w32: ptr32, offset: int) -> None:
    depth = op[X + CHANNELS] // op[GROUPS]
    outputs = op[Y + CHANNELS] // op[GROUPS]
    units = (outputs + 3) >> 2  # in a group
    line = (op[KERNEL_W] * depth + 3) & -4
    sums = op[SCRATCH] >> 2
    patch = op[SCRATCH] + 16 + 4 * op[KERNEL_H]
    last_left = last_whole_line(op)
    for group in range(op[UNIT] // units, (op[UNIT_END] - 1) // units + 1):
        first = max(op[UNIT], group * units)
        last = min(op[UNIT_END], (group + 1) * units)
        for y in range(op[ROW], op[ROW_END]):
            out = row_at(op, Y, y) + group * outputs
            for x in range(op[Y + WIDTH]):
                left = x * op[STRIDE_W] - op[PAD_LEFT]
                for tap in range(op[KERNEL_H]):
                    top = y * op[STRIDE_H] - op[PAD_TOP] + tap * op[DILATION_H]
                    row = row_at(op, X, top) + group * depth if 0 <= top < op[X + HEIGHT] else -1
                    if row >= 0 and 0 <= left <= last_left:
                        a32[sums + 4 + tap] = row + left * op[X + CHANNELS]
                    else:
                        a32[sums + 4 + tap] = patch + tap * line
                        gather(op, a8, patch + tap * line, row, left, depth)
                at = op[WEIGHTS] + (first - op[UNIT]) * op[UNIT_SIZE]
                for channel in range((first - group * units) << 2, (last - group * units) << 2, 4):
                    header = at >> 2
                    start_sums(a32, sums, w32, header)
                    accumulate(a32, sums, a8, op[KERNEL_H], line, offset, w8, at + UNIT_HEADER)
                    store_scaled(a8, out + channel, min(4, outputs - channel), a32, sums, w32, header)
                    at += op[UNIT_SIZE]
                out += op[Y + CHANNELS]
