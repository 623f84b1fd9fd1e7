"""Four pixels times two channels with `smlad`, on the Cortex-M4, M7 and M33.

A packed patch is a word for each of the four pixels, holding two inputs as int16. The eight sums, two
pointers, two words of weights and two of inputs fill all fourteen registers.
"""

from ...language import ptr8, ptr32
from ...record import UNIT_HEADER
from ._intrinsics import (
    barrier,
    before,
    held_in,
    inline,
    integers,
    opaque,
    pointers,
    ptrs,
    put_half,
    skip,
    smlad,
    sxtb16,
    unrolled,
    uxtab16,
    word_at,
    words,
)
from ._scale import scaled
from ._tile import FIRST_UNIT, HEADER, OUTS, PACKED, PACKED_END, SHORT_END


@inline
def pack(packed: ptr8, lines: ptrs, size: int, addend: int) -> None:
    """Add a line of each pixel."""
    pixels = pointers(4)
    fours = integers(4)
    for pixel in unrolled(4):
        pixels[pixel] = lines[pixel]
    end = skip(packed, 8 * size)
    centre = opaque(addend & 0xFFFF | addend << 16)
    while True:
        for pixel in unrolled(4):
            fours[pixel] = word_at(pixels[pixel], 0)
            pixels[pixel] = opaque(skip(pixels[pixel], 4))
        for odd in unrolled(2):
            for pixel in unrolled(0, 4, 2):
                first = held_in(uxtab16(centre, fours[pixel], 8 * odd), 1)
                second = held_in(uxtab16(centre, fours[pixel + 1], 8 * odd), 2)
                words(packed)[0] = first
                words(packed)[1] = second
                packed = held_in(skip(packed, 8), 0)
        if not before(packed, end):
            return


@inline
def multiply(tile: ptrs, count: int) -> None:
    numbers = integers(2)
    barrier(numbers)
    numbers[1] = count
    sums = integers(8)
    channel = 0
    header = tile[FIRST_UNIT]
    weights = skip(header, UNIT_HEADER - 8)  # a step behind, so that the last load of a turn can move it on
    while True:
        numbers[0] = channel
        tile[HEADER] = header
        barrier()
        inputs = tile[PACKED]
        for index in unrolled(8):
            sums[index] = words(header)[index & 1]
        _hold(sums)
        while before(inputs, tile[SHORT_END]):
            inputs = held_in(inputs, 0)
            weights = held_in(weights, 1)
            inputs = _step(sums, inputs, words(weights, 8)[0])
            weights = skip(weights, 16)
            inputs = _step(sums, inputs, words(weights)[0])
        while before(inputs, tile[PACKED_END]):
            inputs = held_in(inputs, 0)
            weights = held_in(weights, 1)
            for step in unrolled(7):
                inputs = _step(sums, inputs, words(weights, 8 + 8 * step)[0])
            weights = skip(weights, 64)
            inputs = _step(sums, inputs, words(weights)[0])
        header = tile[HEADER]
        for index in unrolled(8):
            sums[index] = scaled(sums[index], words(header)[4 + (index & 1)])
        _hold(sums)
        channel = numbers[0]
        left = numbers[1] - channel
        if left == 1:
            for pixel in unrolled(4):
                tile[OUTS + pixel][channel] = sums[2 * pixel]
            return
        for pixel in unrolled(0, 4, 2):
            first = tile[OUTS + pixel]
            second = tile[OUTS + pixel + 1]
            put_half(first, channel, sums[2 * pixel] | sums[2 * pixel + 1] << 8)
            put_half(second, channel, sums[2 * pixel + 2] | sums[2 * pixel + 3] << 8)
        if left == 2:
            return
        if channel & 2:
            header = skip(weights, 4)
            weights = skip(weights, UNIT_HEADER - 4)
        else:
            weights = skip(header, UNIT_HEADER - 4)
            header = skip(header, 8)
        channel += 2


@inline
def _hold(sums: ptr32) -> None:
    for index in unrolled(8):
        sums[index] = held_in(sums[index], 14 if index == 7 else 6 + index)


@inline
def _step(sums: ptr32, inputs: ptr8, weights: int) -> ptr8:
    even = sxtb16(weights, 0)
    odd = sxtb16(weights, 8)
    for pixel in unrolled(0, 4, 2):
        first = words(inputs)[0]
        second = words(inputs)[1]
        inputs = held_in(skip(inputs, 8), 0)
        sums[2 * pixel] = smlad(first, even, sums[2 * pixel])
        sums[2 * pixel + 1] = smlad(first, odd, sums[2 * pixel + 1])
        sums[2 * pixel + 2] = smlad(second, even, sums[2 * pixel + 2])
        sums[2 * pixel + 3] = smlad(second, odd, sums[2 * pixel + 3])
        _hold(sums)
        barrier()
    return inputs
