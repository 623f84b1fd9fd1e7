"""A unit of a convolution as the stream of `_mac16`: a turn for each eight inputs of a line, and its rest."""

from ...language import ptr8, ptr32
from ...record import UNIT_HEADER
from ._intrinsics import (
    halves,
    inline,
    integers,
    low_half,
    opaque,
    outline,
    signed,
    skip,
    unrolled,
    words,
)


@outline
def widen(header: ptr32, stream: ptr8, unit: ptr8, lines: int, eights: int, rest: int, offset: int) -> None:
    """`rest` is 0, 1 or 4 inputs. The header's biases are for inputs as they lie, without their offset."""
    for first in range(0, 4, 2):
        _pair(skip(header, first), stream, skip(unit, 2 * first + UNIT_HEADER), first, lines, eights, rest)
        for lane in unrolled(2):
            header[first + lane] = words(unit)[first + lane] - header[first + lane] * offset
            header[4 + first + lane] = words(unit)[4 + first + lane]


@outline
def _pair(sums: ptr32, stream: ptr8, weights: ptr8, first: int, lines: int, eights: int, rest: int) -> None:
    """Two channels, whose weights lie side by side. `sums` gets the sum of each one's."""
    totals = integers(2)
    totals[0] = totals[1] = 0
    place = first - lines * (eights + min(rest, 1))
    while lines:
        turns = eights
        while True:
            _turn(totals, stream, weights, place, 8)
            stream = opaque(skip(stream, 64))
            weights = opaque(skip(weights, 32))
            place = opaque(place + 1)
            turns -= 1
            if turns == 0:
                break
        if rest:
            if rest == 1:
                _turn(totals, stream, weights, place, 1)
            else:
                _turn(totals, stream, weights, place, 4)
            stream = skip(stream, 8 * rest)
            weights = skip(weights, 16)
            place += 1
        lines -= 1
    sums[0] = totals[0]
    sums[1] = totals[1]


@inline
def _turn(totals: ptr32, stream: ptr8, weights: ptr8, place: int, count: int) -> None:
    even = halves(opaque(skip(stream, opaque(place & 3) * 2 * count)))
    odd = halves(opaque(skip(stream, opaque(place + 1 & 3) * 2 * count)))
    for index in unrolled(8):
        if index < count:
            both = low_half(halves(weights, 16 * (index >> 2) + 8 * (index & 1) + (index & 2))[0])
            both = opaque(both)
            low = opaque(signed(both))
            high = opaque(both >> 8)
            even[index] = low
            odd[index] = high
            totals[0] = opaque(totals[0] + low)
            totals[1] = opaque(totals[1] + high)
