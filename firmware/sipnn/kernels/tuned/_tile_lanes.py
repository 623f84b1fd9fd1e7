"""A tile without DSP instructions: two pixels share each multiplication.

A packed word holds two pixels' inputs, less 128, as `first + (second << 16)`. Times a weight it holds both
products, and two such products with LIFT added still keep to their unsigned halves. Adding up those
words, and separately their top halves, gives both pixels' sums.

With 14 registers a pass makes one channel; with 28, a unit's four.
"""

from ...language import ptr8, ptr32
from ...record import UNIT_HEADER
from ._intrinsics import (
    REGISTERS,
    barrier,
    before,
    inline,
    integers,
    opaque,
    outline,
    ptrs,
    shift_right,
    signed,
    skip,
    unrolled,
    words,
)
from ._scale import scaled
from ._tile import FIRST_UNIT, HEADER, OUTS, PACKED, PACKED_END

LIFT = 2 * 128 * 127  # the most that two products can fall below zero
_CENTRE = 0x00800080


@inline
def pack(packed: ptr8, lines: ptrs, size: int, patch: int) -> ptr8:
    """Add a line of each pixel, in the weights' order, and return the new end.

    With 8 registers the second pair of pixels comes after the first; with more, their words take turns.
    """
    for pair in unrolled(2):
        first = lines[2 * pair]
        second = lines[2 * pair + 1]
        target = skip(packed, 4 * pair * (1 if REGISTERS > 8 else patch))
        end = skip(first, size)
        while True:
            for index in unrolled(4):
                at = (index >> 1) + 2 * (index & 1)
                words(target)[index * (2 if REGISTERS > 8 else 1)] = first[at] + (second[at] << 16) - _CENTRE
            first = opaque(skip(first, 4))
            second = opaque(skip(second, 4))
            target = opaque(skip(target, 32 if REGISTERS > 8 else 16))
            if not before(first, end):
                break
    return skip(packed, (8 if REGISTERS > 8 else 4) * size)


@outline
def multiply(tile: ptrs, size: int, count: int) -> None:
    wholes = integers(8)
    tops = integers(8)
    unit = tile[FIRST_UNIT]
    channel = 0
    while True:
        first = 0 if REGISTERS > 14 else channel & 3
        tile[HEADER] = skip(unit, 4 * first)
        header = words(tile[HEADER])
        weights = skip(unit, UNIT_HEADER + (first >> 1 << 2) + (first & 1))
        for lane in unrolled(4 if REGISTERS > 14 else 1):
            top = header[lane] - (size >> 1) * LIFT
            for pair in unrolled(2):
                tops[2 * lane + pair] = top
                wholes[2 * lane + pair] = top * 0x10001
        inputs = tile[PACKED]
        lift = opaque(LIFT * 0x10001)
        while True:
            for odd in unrolled(2):
                _step(wholes, tops, words(inputs, 16 * odd), skip(weights, 8 * odd), lift)
            inputs = opaque(skip(inputs, 32))
            weights = opaque(skip(weights, 16))
            if not before(inputs, tile[PACKED_END]):
                break
        header = words(tile[HEADER])
        out0 = skip(tile[OUTS], channel)
        out1 = skip(tile[OUTS + 1], channel)
        out2 = skip(tile[OUTS + 2], channel)
        out3 = skip(tile[OUTS + 3], channel)
        for lane in unrolled(4 if REGISTERS > 14 else 1):
            multiplier = header[4 + lane]
            out0[lane] = scaled(wholes[2 * lane] - (tops[2 * lane] << 16), multiplier)
            out1[lane] = scaled(tops[2 * lane], multiplier)
            out2[lane] = scaled(wholes[2 * lane + 1] - (tops[2 * lane + 1] << 16), multiplier)
            out3[lane] = scaled(tops[2 * lane + 1], multiplier)
            channel += 1
            if channel == count:
                return
        if REGISTERS > 14:
            unit = weights
        elif first == 3:
            unit = skip(weights, -5)


@inline
def _step(wholes: ptr32, tops: ptr32, inputs: ptr32, weights: ptr8, lift: int) -> None:
    held = integers(4)
    for index in unrolled(4):
        held[index] = inputs[index]
    for lane in unrolled(4 if REGISTERS > 14 else 1):
        near = signed(weights[(lane >> 1 << 2) + (lane & 1)])
        far = signed(weights[(lane >> 1 << 2) + (lane & 1) + 2])
        for pair in unrolled(2):
            # One product at a time, or there would be too few registers.
            near = opaque(near)
            both = opaque(lift + held[pair] * near)
            far = opaque(far)
            both = opaque(both + held[2 + pair] * far)
            wholes[2 * lane + pair] = opaque(wholes[2 * lane + pair] + both)
            tops[2 * lane + pair] = opaque(tops[2 * lane + pair] + shift_right(both, 16))
        barrier()
