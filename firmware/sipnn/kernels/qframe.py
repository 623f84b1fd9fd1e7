"""Rows of a camera's frame to rows of a smaller or larger image.

In place of weights it gets READ_SIZE rows of the frame, from row READ_AT on, and moves READ_AT past them.
Between the calls for one band, the scratch keeps the sums of a row that is not finished.
"""

from ..language import ptr8, ptr32, ptrf
from ..record import CHANNELS, READ_AT, READ_SIZE, ROW_END, SCRATCH, WEIGHTS, WIDTH, X, Y
from ._frame import (
    FORMAT,
    FRACTION,
    GAIN_BITS,
    GREY,
    LEFT,
    PLACE_BITS,
    RGB565BE,
    RGB888,
    STEP,
    SUMS,
    WIDE,
    YUV422,
    box_top,
    divide_gains,
    first_box,
)
from ._tensor import row_at


def run(op: ptr32, a8: ptr8, a32: ptr32, af: ptrf, w8: ptr8, w32: ptr32, wf: ptrf) -> None:
    first = op[READ_AT]
    sums = (op[SCRATCH] >> 2) + SUMS
    for y in range(first_box(op), op[ROW_END]):
        top = box_top(op, y)
        if top >= first + op[READ_SIZE]:
            break
        bottom = max(box_top(op, y + 1), top + 1)
        for row in range(max(top, first), min(bottom, first + op[READ_SIZE])):
            if row == top:
                for index in range(sums, sums + 3 * op[Y + WIDTH]):
                    a32[index] = 0
            _add_row(op, a32, sums, w8, op[WEIGHTS] + (row - first) * op[X + CHANNELS])
            if row == bottom - 1:
                divide_gains(op, a32, bottom - top)
                _write_row(op, a32, sums, a8, row_at(op, Y, y))
    op[READ_AT] = first + op[READ_SIZE]


def _add_row(op: ptr32, a32: ptr32, sums: int, w8: ptr8, row: int) -> None:
    form = op[FORMAT]
    size = 3 if form == RGB888 else 1 if form == GREY else 2
    edge = op[LEFT]
    for _ in range(op[Y + WIDTH]):
        left = edge >> PLACE_BITS
        edge += op[STEP]
        for x in range(left, max(edge >> PLACE_BITS, left + 1)):
            at = row + x * size
            if form <= RGB565BE:
                pixel = w8[at + 1 - form] << 8 | w8[at + form]
                a32[sums] = a32[sums] + (pixel >> 11)
                a32[sums + 1] = a32[sums + 1] + (pixel >> 5 & 63)
                a32[sums + 2] = a32[sums + 2] + (pixel & 31)
            else:
                a32[sums] = a32[sums] + w8[at]
                if form == RGB888:
                    a32[sums + 1] = a32[sums + 1] + w8[at + 1]
                    a32[sums + 2] = a32[sums + 2] + w8[at + 2]
                elif form == YUV422:
                    at -= 2 * (x & 1)
                    a32[sums + 1] = a32[sums + 1] + w8[at + 1]
                    a32[sums + 2] = a32[sums + 2] + w8[at + 3]
        sums += 3


def _write_row(op: ptr32, a32: ptr32, sums: int, a8: ptr8, out: int) -> None:
    edge = op[LEFT]
    for _ in range(op[Y + WIDTH]):
        edge = (edge & FRACTION) + (op[STEP] & FRACTION)
        mix = (op[SCRATCH] >> 2) + WIDE * (edge >> PLACE_BITS)
        for channel in range(op[Y + CHANNELS]):
            at = mix + 4 * channel
            value = a32[sums] * a32[at] + a32[sums + 1] * a32[at + 1] + a32[sums + 2] * a32[at + 2]
            value = value + a32[at + 3] >> GAIN_BITS
            a8[out] = min(max(value, 0), 255)
            out += 1
        sums += 3
