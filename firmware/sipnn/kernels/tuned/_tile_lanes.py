"""A tile without DSP instructions: two pixels share each multiplication.

A packed word holds two pixels' inputs, less 128, as `first + (second << 16)`. Times a weight it holds both
products, and two such products with LIFT added still keep to their unsigned halves. Adding up those
words, and separately their top halves, gives both pixels' sums.

A pass makes one channel or, with 28 registers and unless two or fewer are left, a unit's four.
"""

from ...language import ptr8, ptr32
from ...record import UNIT_HEADER
from ._intrinsics import (
    REGISTERS,
    barrier,
    before,
    distance,
    inline,
    integers,
    opaque,
    outline,
    pointers,
    ptrs,
    shift_right,
    signed,
    skip,
    unrolled,
    words,
)
from ._scale import scaled
from ._tile import FIRST_UNIT, HEADER, LINES, OUTS, PACKED, PACKED_END

LIFT = 2 * 128 * 127  # the most that two products can fall below zero
_CENTRE = 0x00800080


@inline
def pack(tile: ptrs, packed: ptr8, size: int) -> None:
    """Add a line of each pixel, in the weights' order.

    With 8 registers the second pair of pixels comes after the first; with more, their words take turns.
    """
    for pair in range(2):
        first = tile[LINES + 2 * pair]
        second = tile[LINES + 2 * pair + 1]
        target = skip(packed, 4 * pair)
        if REGISTERS == 8:
            target = skip(packed, distance(packed, tile[PACKED + pair]) >> 1)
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


@outline
def multiply(tile: ptrs, size: int, count: int, compact: int) -> None:
    """`compact` is a constant. It takes a few percent more instructions, in half the code."""
    steps = 1 if compact and REGISTERS > 14 else 2  # in a turn
    spilled = integers(16)
    wholes = integers(8)
    tops = integers(8)
    held = integers(4)
    outs = pointers(4)
    unit = tile[FIRST_UNIT]
    channel = 0
    for lanes in unrolled(4 if REGISTERS > 14 else 1, 0, -3):
        while lanes == 1 or count - channel > 2:
            first = channel & 3 if lanes == 1 else 0
            tile[HEADER] = skip(unit, 4 * first)
            weights = skip(unit, UNIT_HEADER + (first >> 1 << 2) + (first & 1))
            for lane in unrolled(lanes):
                top = words(tile[HEADER])[lane] - (size >> 1) * LIFT
                for pair in unrolled(2):
                    tops[2 * lane + pair] = top
                    wholes[2 * lane + pair] = top * 0x10001
            inputs = tile[PACKED]
            lift = opaque(LIFT * 0x10001)
            while True:
                for odd in unrolled(2):
                    if odd < steps:
                        for index in unrolled(4):
                            held[index] = words(inputs)[4 * odd + index]
                        for lane in unrolled(lanes):
                            own = skip(weights, 8 * odd + (lane >> 1 << 2) + (lane & 1))
                            _step(skip(wholes, 2 * lane), skip(tops, 2 * lane), held, own, lift)
                inputs = opaque(skip(inputs, 16 * steps))
                weights = opaque(skip(weights, 8 * steps))
                if not before(inputs, tile[PACKED_END]):
                    break
            if steps == 1:
                for index in unrolled(2 * lanes):
                    spilled[index] = wholes[index]
                    spilled[8 + index] = tops[index]
                _store_spilled(tile, spilled, channel, min(channel + lanes, count))
                if channel + lanes >= count:
                    return
            else:
                header = words(tile[HEADER])
                for pixel in unrolled(4):
                    outs[pixel] = skip(tile[OUTS + pixel], channel)
                for lane in unrolled(lanes):
                    _store(outs, lane, skip(wholes, 2 * lane), skip(tops, 2 * lane), header[4 + lane])
                    if (lanes == 1 or lane > 1) and channel + lane + 1 == count:
                        return
            channel += lanes
            if lanes == 4:
                unit = weights
            elif first == 3:
                unit = skip(weights, -5)


@outline
def _store_spilled(tile: ptrs, sums: ptr32, channel: int, end: int) -> None:
    header = words(tile[HEADER])
    while True:
        _store(skip(tile, OUTS), channel, sums, skip(sums, 8), header[4])
        channel += 1
        if channel == end:
            return
        sums = skip(sums, 2)
        header = skip(header, 1)


@inline
def _store(outs: ptrs, channel: int, wholes: ptr32, tops: ptr32, multiplier: int) -> None:
    for pair in unrolled(2):
        top = tops[pair]
        outs[2 * pair][channel] = scaled(wholes[pair] - (top << 16), multiplier)
        outs[2 * pair + 1][channel] = scaled(top, multiplier)


@inline
def _step(wholes: ptr32, tops: ptr32, inputs: ptr32, weights: ptr8, lift: int) -> None:
    near = signed(weights[0])
    far = signed(weights[2])
    for pair in unrolled(2):
        # One product at a time, or there would be too few registers.
        near = opaque(near)
        both = opaque(lift + inputs[pair] * near)
        far = opaque(far)
        both = opaque(both + inputs[2 + pair] * far)
        wholes[pair] = opaque(wholes[pair] + both)
        tops[pair] = opaque(tops[pair] + shift_right(both, 16))
    barrier()
