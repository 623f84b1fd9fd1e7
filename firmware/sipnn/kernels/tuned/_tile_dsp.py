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

_MINUS_128 = 0xFF80FF80  # in both halves

_PACKED = 0
_END = 1
_LONG_END = 2
_HEADER = 3
_OUTS = 4

_CHANNEL = 0
_COUNT = 1
_TO_NEXT_UNIT = 2


@outline
def pack(packed: ptr8, sources: ptrs, size: int) -> None:
    pixels = pointers(4)
    for pixel in unrolled(4):
        pixels[pixel] = sources[pixel]
    end = skip(packed, 8 * size)
    centre = opaque(_MINUS_128)
    while True:
        for pixel in unrolled(0, 4, 2):
            _pack_pair(
                words(packed, 4 * pixel), word_at(pixels[pixel], 0), word_at(pixels[pixel + 1], 0), centre
            )
        for pixel in unrolled(4):
            pixels[pixel] = opaque(skip(pixels[pixel], 4))
        packed = opaque(skip(packed, 32))
        if not before(packed, end):
            return


@inline
def _pack_pair(packed: ptr32, first: int, second: int, centre: int) -> None:
    for odd in unrolled(2):
        left = uxtab16(centre, first, 8 * odd)
        right = opaque(uxtab16(centre, second, 8 * odd))
        packed[4 * odd] = opaque(left)
        packed[4 * odd + 1] = right


@outline
def multiply(packed: ptr8, size: int, unit: ptr8, outs: ptrs, count: int) -> None:
    # What the inner loop does not need waits in memory, where the register allocator cannot be tempted.
    kept = pointers(_OUTS + 4)
    numbers = integers(3)
    barrier(kept, numbers)
    for pixel in unrolled(4):
        kept[_OUTS + pixel] = outs[pixel]
    kept[_PACKED] = packed
    kept[_END] = skip(packed, 8 * size)
    kept[_LONG_END] = skip(packed, 8 * (size & -16))
    numbers[_COUNT] = count
    numbers[_TO_NEXT_UNIT] = UNIT_HEADER + 4 * size - 8
    sums = integers(8)
    channel = 0
    header = unit
    while True:
        kept[_HEADER] = header
        numbers[_CHANNEL] = channel
        weights = skip(header, UNIT_HEADER - 2 * (channel & 2))
        barrier()
        inputs = kept[_PACKED]
        for index in unrolled(8):
            sums[index] = words(header)[index & 1]
        _hold(sums)
        while before(inputs, kept[_LONG_END]):
            inputs = held_in(inputs, 0)
            weights = held_in(weights, 1)
            for step in unrolled(8):
                _step(sums, words(inputs, 16 * step), words(weights, 8 * step)[0])
            inputs = held_in(skip(inputs, 128), 0)
            weights = held_in(skip(weights, 64), 1)
        while before(inputs, kept[_END]):
            inputs = held_in(inputs, 0)
            weights = held_in(weights, 1)
            for step in unrolled(2):
                _step(sums, words(inputs, 16 * step), words(weights, 8 * step)[0])
            inputs = held_in(skip(inputs, 32), 0)
            weights = held_in(skip(weights, 16), 1)
        header = kept[_HEADER]
        for index in unrolled(8):
            sums[index] = scaled(sums[index], words(header)[4 + (index & 1)])
        _hold(sums)
        channel = numbers[_CHANNEL]
        left = numbers[_COUNT] - channel
        if left == 1:
            for pixel in unrolled(4):
                kept[_OUTS + pixel][channel] = sums[2 * pixel]
            return
        for pixel in unrolled(4):
            put_half(kept[_OUTS + pixel], channel, sums[2 * pixel] | sums[2 * pixel + 1] << 8)
        if left == 2:
            return
        header = skip(header, numbers[_TO_NEXT_UNIT] if channel & 2 else 8)
        channel += 2


@inline
def _hold(sums: ptr32) -> None:
    for index in unrolled(8):
        sums[index] = held_in(sums[index], 14 if index == 7 else 6 + index)


@inline
def _step(sums: ptr32, inputs: ptr32, weights: int) -> None:
    even = sxtb16(weights, 0)
    odd = sxtb16(weights, 8)
    for pixel in unrolled(0, 4, 2):
        first = inputs[pixel]
        second = inputs[pixel + 1]
        sums[2 * pixel] = smlad(first, even, sums[2 * pixel])
        sums[2 * pixel + 1] = smlad(first, odd, sums[2 * pixel + 1])
        sums[2 * pixel + 2] = smlad(second, even, sums[2 * pixel + 2])
        sums[2 * pixel + 3] = smlad(second, odd, sums[2 * pixel + 3])
        _hold(sums)
        barrier()
