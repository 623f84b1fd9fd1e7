"""Four pixels times two channels with `smlad`, on the Cortex-M4, M7 and M33.

A packed patch is a word for each of the four pixels, holding two inputs as int16. The eight sums, two
pointers, two words of weights and two of inputs fill all fourteen registers.
"""

from ...language import ptr8, ptr32
from ...record import UNIT_HEADER
from ._intrinsics import (
    barrier,
    before,
    distance,
    held_in,
    inline,
    integers,
    opaque,
    outline,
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
from ._tile import FIRST_UNIT, HEADER, LINE_END, LINES, OUTS, PACKED, PACKED_END, SHORT_END

# From a unit's start to its weights' pointer. That is a step behind, so that a turn's last load can move it.
_LEAD = UNIT_HEADER - 8

# Numbers in memory.
_CHANNEL = 0
_PAIRED = 1  # the channels that come in twos


@inline
def pack(tile: ptrs, packed: ptr8, size: int, addends: ptr32) -> ptr8:
    """Add a line of each pixel, and return the new end."""
    pixels = pointers(4)
    for pixel in unrolled(4):
        pixels[pixel] = tile[LINES + pixel]
    centre = held_in(addends[0], 12)
    if size & 4:
        packed = _pack_four(held_in(packed, 0), pixels, centre)
    if size > 4:
        tile[LINE_END] = skip(packed, size >> 3 << 6)
        packed = held_in(packed, 0)
        while True:
            for _ in unrolled(2):
                packed = _pack_four(packed, pixels, centre)
            if not before(packed, tile[LINE_END]):
                break
    return held_in(packed, 0)


@inline
def _pack_four(packed: ptr8, pixels: ptrs, centre: int) -> ptr8:
    """Rising registers make the stores one instruction."""
    fours = integers(8)
    for pixel in unrolled(4):
        fours[4 + pixel] = held_in(word_at(pixels[pixel], 0), 5 + pixel)
        pixels[pixel] = opaque(skip(pixels[pixel], 4))
    for index in unrolled(8):
        fours[index] = held_in(uxtab16(centre, fours[4 + (index & 3)], 8 * (index >> 2)), 1 + index)
    for index in unrolled(8):
        words(packed)[index] = fours[index]
    packed = held_in(skip(packed, 32), 0)
    barrier()
    return packed


@inline
def multiply(tile: ptrs, count: int) -> None:
    if distance(tile[OUTS], tile[OUTS + 1]):
        _four_pixels(tile, count)
    else:  # as at the end of any odd square
        _one_pixel(tile, count)


@outline
def _one_pixel(tile: ptrs, count: int) -> None:
    sums = integers(4)
    both = integers(2)
    weights = tile[FIRST_UNIT]
    out = tile[OUTS]
    while True:
        header = words(weights)
        for lane in unrolled(4):
            sums[lane] = header[lane]
        weights = skip(weights, UNIT_HEADER)
        inputs = tile[PACKED]
        end = tile[PACKED_END]
        while True:
            for _ in unrolled(2):
                for pair in unrolled(2):
                    both[pair] = words(weights)[pair]
                weights = opaque(skip(weights, 8))
                two = words(inputs)[0]
                inputs = opaque(skip(inputs, 16))
                for lane in unrolled(4):
                    sums[lane] = opaque(smlad(two, sxtb16(both[lane >> 1], 8 * (lane & 1)), sums[lane]))
                barrier()
            if not before(inputs, end):
                break
        for lane in unrolled(4):
            out[lane] = scaled(sums[lane], header[4 + lane])
            count = opaque(count - 1)
            if count == 0:
                return
        out = skip(out, 4)


@inline
def _four_pixels(tile: ptrs, count: int) -> None:
    numbers = integers(2)
    barrier(numbers)
    numbers[_PAIRED] = count & -2
    sums = integers(8)
    outs = pointers(4)
    channel = 0
    stored = skip(tile[FIRST_UNIT], _LEAD)
    weights = stored
    if count > 1:
        while True:
            numbers[_CHANNEL] = channel
            tile[HEADER] = stored
            barrier()
            for index in unrolled(2):
                sums[6 + index] = words(stored, -_LEAD)[index]
            weights = _two_channels(tile, sums, weights)
            stored = tile[HEADER]
            for index in unrolled(8):
                sums[index] = scaled(sums[index], words(stored, -_LEAD)[4 + (index & 1)])
            _hold(sums, 0, 8)
            channel = numbers[_CHANNEL]
            for pixel in unrolled(0, 4, 2):
                for index in unrolled(2):
                    outs[index] = tile[OUTS + pixel + index]
                for index in unrolled(2):
                    at = 2 * (pixel + index)
                    put_half(outs[index], channel, sums[at] | sums[at + 1] << 8)
            channel = opaque(channel + 2)
            half = channel & 2
            stored = opaque(skip(stored, 8) if half else skip(weights, _LEAD + 4))
            weights = skip(stored, -2 * half)
            if channel == numbers[_PAIRED]:
                break
    if count & 1:
        _one_channel(tile, words(stored, -_LEAD), weights, channel)


@inline
def _two_channels(tile: ptrs, sums: ptr32, weights: ptr8) -> ptr8:
    """The last two sums come with the biases."""
    inputs = held_in(tile[PACKED], 0)
    _hold(sums, 6, 8)
    for index in unrolled(6):
        sums[index] = sums[6 + (index & 1)]
    if before(inputs, tile[SHORT_END]):
        weights = held_in(weights, 1)
        inputs = _step(sums, inputs, words(weights, 8)[0], 1)
        weights = skip(weights, 16)
        inputs = _step(sums, inputs, words(weights)[0], 0)
        if distance(inputs, tile[SHORT_END]):
            while True:
                weights = held_in(weights, 1)
                inputs = _step(sums, inputs, words(weights, 8)[0], 0)
                weights = skip(weights, 16)
                inputs = _step(sums, inputs, words(weights)[0], 0)
                if not before(inputs, tile[SHORT_END]):
                    break
        if distance(inputs, tile[PACKED_END]) == 0:
            return weights
    else:
        _hold(sums, 0, 8)
    while True:
        inputs = held_in(inputs, 0)
        weights = held_in(weights, 1)
        for step in unrolled(15):
            inputs = _step(sums, inputs, words(weights, 8 + 8 * step)[0], 0)
        weights = skip(weights, 128)
        inputs = _step(sums, inputs, words(weights)[0], 0)
        if not before(inputs, tile[PACKED_END]):
            return weights


@inline
def _one_channel(tile: ptrs, header: ptr32, weights: ptr8, channel: int) -> None:
    sums = integers(4)
    four = integers(4)
    for pixel in unrolled(4):
        sums[pixel] = header[0]
    inputs = tile[PACKED]
    end = tile[PACKED_END]
    while True:
        for _ in unrolled(2):
            weights = skip(weights, 8)
            both = sxtb16(words(weights)[0], 0)
            inputs = held_in(inputs, 0)
            for pixel in unrolled(4):
                four[pixel] = words(inputs)[pixel]
            inputs = held_in(skip(inputs, 16), 0)
            for pixel in unrolled(4):
                four[pixel] = held_in(four[pixel], 2 + pixel)
            for pixel in unrolled(4):
                sums[pixel] = smlad(four[pixel], both, sums[pixel])
            weights = opaque(weights)
        if not before(inputs, end):
            break
    multiplier = header[4]
    for pixel in unrolled(4):
        tile[OUTS + pixel][channel] = scaled(sums[pixel], multiplier)


@inline
def _hold(sums: ptr32, first: int, end: int) -> None:
    for index in unrolled(8):
        if first <= index < end:
            sums[index] = held_in(sums[index], 14 if index == 7 else 6 + index)


@inline
def _step(sums: ptr32, inputs: ptr8, weights: int, fresh: int) -> ptr8:
    """`fresh` sums are still the biases, which need not be copied to their registers first."""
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
        _hold(sums, 0, 4 if fresh and pixel == 0 else 8)
        barrier()
    return inputs
