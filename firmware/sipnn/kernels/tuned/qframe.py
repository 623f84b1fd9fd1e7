"""A loop for each format, and one for each way in which sums become channels."""

from ...language import const, ptr8, ptr32, ptrf
from ...record import CHANNELS, READ_AT, READ_SIZE, ROW_END, SCRATCH, WEIGHTS, WIDTH, X, Y
from .._frame import (
    FORMAT,
    FRACTION,
    GAIN_BITS,
    GREY,
    LEFT,
    MIX,
    PLACE_BITS,
    RGB565,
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
from .._tensor import row_at
from ._intrinsics import DSP, before, distance, held_in, inline, opaque, outline, skip, usat, words

_BOX = const(12)  # bytes of sums

# A channel comes from the first sum, or from all three; or each of three channels from its own, or from all.
_FIRST = const(0)
_ALL = const(1)
_EACH = const(2)
_CROSSED = const(3)


def run(op: ptr32, a8: ptr8, a32: ptr32, af: ptrf, w8: ptr8, w32: ptr32, wf: ptrf) -> None:
    first = op[READ_AT]
    sums = skip(a8, op[SCRATCH] + 4 * SUMS)
    end = skip(sums, _BOX * op[Y + WIDTH])
    for y in range(first_box(op), op[ROW_END]):
        top = box_top(op, y)
        if top >= first + op[READ_SIZE]:
            break
        bottom = max(box_top(op, y + 1), top + 1)
        for row in range(max(top, first), min(bottom, first + op[READ_SIZE])):
            if row == top:
                _clear(sums, end)
            _add_row(op, sums, end, skip(w8, op[WEIGHTS] + (row - first) * op[X + CHANNELS]))
            if row == bottom - 1:
                divide_gains(op, a32, bottom - top)
                _write_row(op, sums, end, skip(a8, row_at(op, Y, y)))
    op[READ_AT] = first + op[READ_SIZE]


@outline
def _clear(sums: ptr8, end: ptr8) -> None:
    """Two boxes at a time, as the scratch has room for an even number."""
    while before(sums, end):
        words(sums)[0] = 0
        words(sums)[1] = 0
        words(sums)[2] = 0
        words(sums)[3] = 0
        words(sums)[4] = 0
        words(sums)[5] = 0
        sums = opaque(skip(sums, 2 * _BOX))


@outline
def _add_row(op: ptr32, sums: ptr8, end: ptr8, row: ptr8) -> None:
    form = op[FORMAT]
    if form == RGB565:
        _add(op, sums, end, row, RGB565, 2)
    elif form == RGB565BE:
        _add(op, sums, end, row, RGB565BE, 2)
    elif form == RGB888:
        _add(op, sums, end, row, RGB888, 3)
    elif form == YUV422:
        _add(op, sums, end, row, YUV422, 2)
    else:
        _add(op, sums, end, row, GREY, form - GREY + 1)


@inline
def _add(op: ptr32, sums: ptr8, end: ptr8, row: ptr8, form: int, size: int) -> None:
    edge = op[LEFT]
    stop = skip(row, (edge >> PLACE_BITS) * size)
    step = op[STEP]
    while True:
        at = stop
        edge += step
        stop = skip(row, opaque(edge >> PLACE_BITS) * size)
        first = words(sums)[0]
        second = words(sums)[1]
        third = words(sums)[2]
        while True:
            if form <= RGB565BE:
                pixel = opaque(at[1 - form] << 8 | at[form])
                first += pixel >> 11
                second += pixel >> 5 & 63
                third += pixel & 31
            else:
                first += at[0]
                if form == RGB888:
                    second += at[1]
                    third += at[2]
                elif form == YUV422:
                    pair = skip(row, distance(row, at) & -4)
                    second += pair[1]
                    third += pair[3]
            at = opaque(skip(at, size))
            if not before(at, stop):
                break
        if DSP and form != GREY:  # registers in order let one instruction move all three
            first = held_in(first, 4)
            second = held_in(second, 5)
            third = held_in(third, 6)
        words(sums)[0] = first
        if form != GREY:
            words(sums)[1] = second
            words(sums)[2] = third
        sums = opaque(skip(sums, _BOX))
        if not before(sums, end):
            break


@outline
def _write_row(op: ptr32, sums: ptr8, end: ptr8, out: ptr8) -> None:
    channels = op[Y + CHANNELS]
    mix = skip(sums, -4 * SUMS)
    crossed = op[MIX + 1] | op[MIX + 2] | op[MIX + 4] | op[MIX + 6] | op[MIX + 8] | op[MIX + 9]
    if channels == 3 and crossed == 0:
        _write_each(op, sums, end, out)
    elif channels == 3 and op[FORMAT] < GREY:
        _write_crossed(op, sums, end, out)
    else:
        for channel in range(channels):
            if op[FORMAT] >= GREY:
                _write(op, sums, end, skip(out, channel), skip(mix, 16 * channel), channels, _FIRST)
            else:
                _write(op, sums, end, skip(out, channel), skip(mix, 16 * channel), channels, _ALL)


@outline
def _write_each(op: ptr32, sums: ptr8, end: ptr8, out: ptr8) -> None:
    _write(op, sums, end, out, skip(sums, -4 * SUMS), 3, _EACH)


@outline
def _write_crossed(op: ptr32, sums: ptr8, end: ptr8, out: ptr8) -> None:
    _write(op, sums, end, out, skip(sums, -4 * SUMS), 3, _CROSSED)


@inline
def _write(op: ptr32, sums: ptr8, end: ptr8, out: ptr8, mixes: ptr8, channels: int, terms: int) -> None:
    edge = op[LEFT]
    step = op[STEP] & FRACTION
    fraction = opaque(FRACTION)
    offset = words(mixes)[3]
    second_offset = op[MIX + 7] if terms >= _EACH else 0
    third_offset = op[MIX + 11] if terms >= _EACH else 0
    while True:
        edge = (edge & fraction) + step
        mix = words(opaque(skip(mixes, opaque(edge >> PLACE_BITS) * 4 * WIDE)))
        first = words(sums)[0]
        second = words(sums)[1]
        third = words(sums)[2]
        sums = opaque(skip(sums, _BOX))
        if DSP and terms != _FIRST:
            first = held_in(first, 4)
            second = held_in(second, 5)
            third = held_in(third, 6)
        value = first * mix[0] + offset
        if terms == _ALL or terms == _CROSSED:
            value += second * mix[1] + third * mix[2]
        out[0] = _byte(value)
        if terms == _EACH:
            out[1] = _byte(second * mix[5] + second_offset)
            out[2] = _byte(third * mix[10] + third_offset)
        if terms == _CROSSED:
            out[1] = _byte(first * mix[4] + second_offset + second * mix[5] + third * mix[6])
            out[2] = _byte(first * mix[8] + third_offset + second * mix[9] + third * mix[10])
        out = opaque(skip(out, channels))
        if not before(sums, end):
            break


@inline
def _byte(value: int) -> int:
    value >>= GAIN_BITS
    if DSP:
        return usat(value, 8)
    if value >> 8:
        value = opaque(~value >> 31)  # of which a byte is stored
    return value
