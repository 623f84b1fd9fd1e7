"""Four pixels at a time without DSP instructions: two of them share each multiplication.

A word holds two pixels' inputs, less 128, as `first + (second << 16)`. Times a weight it holds both
products, and two such products with _LIFT added still keep to their unsigned halves. Adding up those
words, and separately their top halves, gives both pixels' sums.

With 8 registers a pass makes two pixels of one channel; with 14, four pixels; with 28, of four channels.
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

_CENTRE = 0x00800080
_LIFT = 2 * 128 * 127  # the most that two products can fall below zero


@outline
def pack(packed: ptr8, sources: ptrs, size: int) -> None:
    for pair in range(2):
        first = sources[2 * pair]
        second = sources[2 * pair + 1]
        target = skip(packed, 4 * pair)
        end = skip(first, size)
        while before(first, end):
            for index in unrolled(4):
                words(target)[2 * index] = first[index] + (second[index] << 16) - _CENTRE
            first = opaque(skip(first, 4))
            second = opaque(skip(second, 4))
            target = opaque(skip(target, 32))


@outline
def multiply(packed: ptr8, size: int, unit: ptr8, outs: ptrs, channel: int, channel_end: int) -> None:
    lifted = (size >> 1) * _LIFT
    while channel < channel_end:
        lane = channel & 3
        weights = skip(unit, UNIT_HEADER + (lane >> 1 << 2) + (lane & 1))
        for pair in range(0, 1 if REGISTERS > 8 else 2):
            out = skip(outs, 2 * pair)
            _pass(
                skip(packed, 4 * pair),
                size,
                weights,
                words(unit, 4 * lane),
                lifted,
                out,
                channel,
                channel_end,
            )
        channel += 4 if REGISTERS > 14 else 1
        if channel & 3 == 0:
            unit = skip(unit, UNIT_HEADER + 4 * size)


@inline
def _pass(
    inputs: ptr8,
    size: int,
    weights: ptr8,
    header: ptr32,
    lifted: int,
    outs: ptrs,
    channel: int,
    channel_end: int,
) -> None:
    wholes = integers(8)
    tops = integers(8)
    for lane in unrolled(4 if REGISTERS > 14 else 1):
        for pair in unrolled(2):
            tops[2 * lane + pair] = header[lane] - lifted
            wholes[2 * lane + pair] = (header[lane] - lifted) * 0x10001
    end = skip(inputs, 8 * size)
    lift = opaque(_LIFT * 0x10001)
    if REGISTERS <= 14:
        long_end = skip(inputs, 8 * (size & -16))
        while before(inputs, long_end):
            for block in unrolled(4):
                _block(wholes, tops, words(inputs, 32 * block), skip(weights, 16 * (block & 1)), lift)
                if block & 1:
                    weights = opaque(skip(weights, 32))  # a Thumb-1 load reaches 31 bytes
            inputs = opaque(skip(inputs, 128))
    while before(inputs, end):
        _block(wholes, tops, words(inputs), weights, lift)
        inputs = opaque(skip(inputs, 32))
        weights = opaque(skip(weights, 16))
    for lane in unrolled(4 if REGISTERS > 14 else 1):
        if lane == 0 or channel + lane < channel_end:
            multiplier = header[4 + lane]
            for pair in unrolled(2 if REGISTERS > 8 else 1):
                top = tops[2 * lane + pair]
                skip(outs[2 * pair], channel)[lane] = scaled(
                    wholes[2 * lane + pair] - (top << 16), multiplier
                )
                skip(outs[2 * pair + 1], channel)[lane] = scaled(top, multiplier)


@inline
def _block(wholes: ptr32, tops: ptr32, inputs: ptr32, weights: ptr8, lift: int) -> None:
    held = integers(4)
    for odd in unrolled(2):
        if REGISTERS > 14:
            for index in unrolled(4):
                held[index] = inputs[2 * odd + (index & 1) + 4 * (index >> 1)]
        for lane in unrolled(4 if REGISTERS > 14 else 1):
            at = 8 * odd + (lane >> 1 << 2) + (lane & 1)
            for pair in unrolled(2 if REGISTERS > 8 else 1):
                both = lift
                for far in unrolled(2):
                    value = held[pair + 2 * far] if REGISTERS > 14 else inputs[2 * odd + pair + 4 * far]
                    if REGISTERS > 8:
                        both = opaque(both + value * signed(weights[at + 2 * far]))
                    else:
                        both = opaque(both + value * signed(opaque(weights[at + 2 * far])))
                        barrier()
                wholes[2 * lane + pair] = opaque(wholes[2 * lane + pair] + both)
                tops[2 * lane + pair] = opaque(tops[2 * lane + pair] + shift_right(both, 16))
            barrier()
