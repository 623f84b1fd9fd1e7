"""The arithmetic of `_tile_lanes` in the Cortex-M0+'s eight registers: two pixels of one channel a pass.

Its only signed byte load takes two registers. A pair of pixels' inputs and a channel's weights both go on
by 8 bytes a step, so the inputs' pointer serves for the weights too, at a fixed distance.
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
    shift_right,
    signed,
    skip,
    unrolled,
    words,
)
from ._scale import scaled
from ._tile import FIRST_UNIT, OUTS, PACKED
from ._tile_lanes import LIFT

# In registers, from r4 on.
_WHOLE = 0
_TOP = 1
_DISTANCE = 2  # from the inputs' pointer to a weight
_LIFT = 3

# Pointers, then numbers, in memory.
_START = 0
_SHORT_END = 1
_END = 2
_HEADER = 3
_OUTS = 4
_LIFTED = 0
_COUNT = 1
_CHANNEL = 2


@inline
def multiply(tile: ptrs, size: int, count: int) -> None:
    _pair(tile[PACKED], size, tile[FIRST_UNIT], count, tile[OUTS], tile[OUTS + 1])
    if distance(tile[OUTS + 1], tile[OUTS + 2]):  # or else the band has ended
        _pair(skip(tile[PACKED], 4 * size), size, tile[FIRST_UNIT], count, tile[OUTS + 2], tile[OUTS + 3])


@outline
def _pair(packed: ptr8, size: int, header: ptr8, count: int, first: ptr8, second: ptr8) -> None:
    kept = pointers(6)
    numbers = integers(3)
    barrier(kept, numbers)
    kept[_START] = packed
    kept[_SHORT_END] = skip(packed, 4 * (size & 15))
    kept[_END] = skip(packed, 4 * size)
    kept[_OUTS] = first
    kept[_OUTS + 1] = second
    numbers[_LIFTED] = (size >> 1) * LIFT
    numbers[_COUNT] = count
    held = integers(4)
    held[_LIFT] = LIFT * 0x10001
    held[_DISTANCE] = distance(packed, skip(header, UNIT_HEADER - 8))
    channel = 0
    while True:
        kept[_HEADER] = header
        numbers[_CHANNEL] = channel
        barrier()
        held[_TOP] = words(header)[0] - numbers[_LIFTED]
        held[_WHOLE] = held[_TOP] + opaque(held[_TOP] << 16)
        inputs = kept[_START]
        _hold(held)
        if before(inputs, kept[_SHORT_END]):
            while True:
                inputs = _block(held, inputs)
                if not before(inputs, kept[_SHORT_END]):
                    break
        if before(inputs, kept[_END]):
            while True:
                for _ in unrolled(4):
                    inputs = _block(held, inputs)
                if not before(inputs, kept[_END]):
                    break
        header = kept[_HEADER]
        multiplier = words(header)[4]
        channel = numbers[_CHANNEL]
        kept[_OUTS][channel] = scaled(held[_WHOLE] - (held[_TOP] << 16), multiplier)
        kept[_OUTS + 1][channel] = scaled(held[_TOP], multiplier)
        channel += 1
        if channel == numbers[_COUNT]:
            return
        header = skip(header, 4)
        held[_DISTANCE] += 1
        if channel & 1 == 0:
            held[_DISTANCE] += 2
            if channel & 2 == 0:
                header = skip(kept[_END], held[_DISTANCE])
                held[_DISTANCE] = distance(kept[_START], skip(header, UNIT_HEADER - 8))


@inline
def _hold(held: ptr32) -> None:
    for index in unrolled(4):
        held[index] = held_in(held[index], 4 + index)


@inline
def _block(held: ptr32, inputs: ptr8) -> ptr8:
    """Four inputs. A step's weights are 2 bytes apart; the distance goes there, and in the next step back."""
    pair = integers(2)
    for back in unrolled(2):
        for index in unrolled(2):
            pair[index] = words(inputs)[index]
        inputs = held_in(skip(inputs, 8), 0)
        for index in unrolled(2):
            pair[index] = held_in(pair[index], 1 + index)
        pair[back] = opaque(pair[back] * signed(inputs[held[_DISTANCE]]))
        barrier()
        held[_DISTANCE] = held_in(held[_DISTANCE] + 2 - 4 * back, 4 + _DISTANCE)
        both = opaque(pair[back] + pair[1 - back] * signed(inputs[held[_DISTANCE]])) + held[_LIFT]
        held[_WHOLE] += both
        held[_TOP] += shift_right(both, 16)
        _hold(held)
        barrier()
    return inputs
