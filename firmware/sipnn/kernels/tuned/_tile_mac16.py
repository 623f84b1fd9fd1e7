"""A tile on Xtensa: the four pixels are the stream of `_mac16`, and a pass makes one channel."""

from ...language import ptr8
from ...record import UNIT_HEADER
from ._intrinsics import (
    accumulator,
    before,
    distance,
    halves,
    integers,
    next_halves,
    opaque,
    outline,
    pointers,
    ptrs,
    signed,
    skip,
    swap_accumulator,
    unrolled,
    words,
)
from ._mac16 import turn
from ._scale import scaled
from ._tile import FIRST_UNIT, LINES, OUTS, PACKED, PACKED_END


@outline
def pack(tile: ptrs, packed: ptr8, size: int, offset: int) -> None:
    """Add a line of each pixel, four inputs to a turn."""
    sources = pointers(4)
    for pixel in unrolled(4):
        sources[pixel] = tile[LINES + pixel]
    place = distance(tile[PACKED_END], packed) >> 2
    end = skip(packed, 8 * size)
    while True:
        for pixel in unrolled(4):
            target = opaque(skip(packed, place + 8 * pixel & 31))
            for index in unrolled(4):
                halves(target)[index] = sources[pixel][index] - offset
            sources[pixel] = opaque(skip(sources[pixel], 4))
        packed = opaque(skip(packed, 32))
        place += 8
        if not before(packed, end):
            return


@outline
def multiply(tile: ptrs, size: int, count: int) -> None:
    sums = integers(4)
    values = integers(4)
    unit = tile[FIRST_UNIT]
    for channel in range(count):
        lane = channel & 3
        header = words(unit, 4 * lane)
        weights = skip(unit, UNIT_HEADER + (lane >> 1 << 2) + (lane & 1))
        for pixel in unrolled(4):
            sums[pixel] = header[0]
        swap_accumulator(sums[0])
        stream = next_halves(skip(tile[PACKED], -4), 0)
        turns = size >> 2
        while True:
            for index in unrolled(4):
                values[index] = signed(weights[8 * (index & 1) + (index & 2)])
            stream = turn(sums, stream, values, 4)
            weights = opaque(skip(weights, 16))
            turns -= 1
            if turns == 0:
                break
        sums[0] = accumulator()
        for pixel in unrolled(4):
            sums[pixel] = scaled(sums[pixel], header[4])
        for pixel in unrolled(4):
            sums[pixel] = opaque(sums[pixel])
        for pixel in unrolled(4):
            tile[OUTS + pixel][channel] = sums[pixel]
        if lane == 3:
            unit = skip(weights, -5)
