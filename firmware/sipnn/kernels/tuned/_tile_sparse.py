"""A tile of two pixels whose inputs are mostly small or 0, on cores without DSP instructions.

As in `_tile_lanes`, the pixels share each multiplication. But inputs that are 0 in both are left out, and
products are added up for as long as each pixel's inputs come to at most 255, which keeps them within their
halves. That is a run.

The list is written downwards and read upwards. An entry is both inputs, then how far back in a unit the next
entry's weights lie. That distance is inverted at the end of a run.
"""

from ...language import ptr32
from ._intrinsics import (
    REGISTERS,
    barrier,
    before,
    bytes_of,
    held_in,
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
from ._tile import FIRST_UNIT, LINES, NEWEST, OUTS, PACKED_END

_LIFT = 0x8000
_BEYOND_BYTES = 0xFF00FF00

# What the list needs from line to line.
_BACK = 0  # from the next input's weights to those of the newest entry
_SUMS = 1  # of the newest run's inputs
_RUNS = 2
STATE_SIZE = 3


@inline
def start_list(tile: ptrs, state: ptr32) -> None:
    tile[NEWEST] = tile[PACKED_END]
    state[_BACK] = state[_RUNS] = 0
    state[_SUMS] = 0x100  # so that the first entry starts a run


@outline
def pack(tile: ptrs, state: ptr32, size: int) -> None:
    """Add a line of each pixel."""
    first = tile[LINES]
    second = tile[LINES + 1]
    entry = words(tile[NEWEST])
    end = skip(first, size)
    back = state[_BACK]
    sums = state[_SUMS]
    runs = state[_RUNS]
    while True:
        for index in unrolled(4):
            at = (index >> 1) + 2 * (index & 1)  # in the weights' order
            both = first[at] | second[at] << 16
            if both:
                entry = opaque(skip(entry, -2))
                entry[0] = both
                sums = opaque(sums + both)
                if sums & _BEYOND_BYTES:
                    sums = opaque(both)
                    back = opaque(~back)
                    runs += 1
                entry[1] = back
                back = 0
            back = opaque(back) + (6 if index & 1 else 2)
        first = opaque(skip(first, 4))
        second = opaque(skip(second, 4))
        if not before(first, end):
            break
    tile[NEWEST] = bytes_of(entry)
    state[_BACK] = back
    state[_SUMS] = sums
    state[_RUNS] = runs


@outline
def multiply(tile: ptrs, state: ptr32, unit_size: int, count: int) -> None:
    totals = integers(8)  # for each channel, the sum of the runs' words and that of their top halves
    runs = integers(4)
    if REGISTERS <= 14:
        barrier(totals)
    unit = tile[FIRST_UNIT]
    first = tile[OUTS]
    second = tile[OUTS + 1]
    end = skip(tile[PACKED_END], 4)
    while True:
        lifts = state[_RUNS] * _LIFT
        for lane in unrolled(4):
            totals[4 + lane] = words(unit)[lane] - lifts
            totals[lane] = totals[4 + lane] + opaque(totals[4 + lane] << 16)
        weights = skip(unit, unit_size - 1)  # with an offset of 0, Thumb's signed load takes a register
        both = words(tile[NEWEST])[0]
        entry = words(tile[NEWEST], 4)
        back = state[_BACK]
        while before(bytes_of(entry), end):
            for lane in unrolled(4):
                runs[lane] = _LIFT * 0x10001
            while True:
                weights = opaque(skip(weights, -back))
                for lane in unrolled(4):
                    runs[lane] = opaque(runs[lane] + both * signed(weights[4 * (lane >> 1) + (lane & 1) + 1]))
                    barrier()
                back = entry[0]
                both = entry[1]
                entry = held_in(skip(entry, 2), 0) if REGISTERS == 8 else opaque(skip(entry, 2))
                if REGISTERS == 8:
                    back = held_in(back, 1)
                    both = held_in(both, 2)
                if back < 0:
                    break
            for lane in unrolled(4):
                runs[lane] = opaque(runs[lane])
                totals[lane] += runs[lane]
                totals[4 + lane] += shift_right(runs[lane], 16)
                barrier()
            back = ~back
        for lane in unrolled(4):
            multiplier = words(unit)[4 + lane]
            first[lane] = scaled(totals[lane] - (totals[4 + lane] << 16), multiplier)
            second[lane] = scaled(totals[4 + lane], multiplier)
            count = opaque(count - 1)
            if count == 0:
                return
        first = opaque(skip(first, 4))
        second = opaque(skip(second, 4))
        unit = skip(unit, unit_size)
