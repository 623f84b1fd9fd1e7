"""Depthwise convolution of 5 to 8 taps along a sequence, with `smlad`, a channel at a time.

The weights stay in registers, as 8 taps that may start with zeros. A pair of inputs is loaded once, and added
to the sums of the four outputs that it lies under. Those are every other output, so there are two passes.
"""

from ...language import ptr8, ptr32
from ...record import CHANNELS, DILATION_H, DILATION_W, HEIGHT, STRIDE_H, STRIDE_W, UNIT_HEADER, WIDTH, X, Y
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
    signed,
    skip,
    smlad,
    unrolled,
    words,
)
from ._scale import scaled

_TAPS = 8
_FEWEST_PIXELS = 32  # that pay for starting the passes

# What a pass holds in registers, after four pairs of weights.
_BIAS = 4
_MULTIPLIER = 5
_TO_OUT = 6
_HELD = 7


@inline
def is_sequence(op: ptr32, taps: int, pixels: int) -> int:
    """Of pixels that have all their taps inside the image."""
    if pixels < _FEWEST_PIXELS or not 4 < taps <= _TAPS:
        return 0
    if op[X + HEIGHT] > 1 and op[X + WIDTH] | op[Y + WIDTH] > 1:
        return 0
    return 1 if op[STRIDE_H] | op[STRIDE_W] | op[DILATION_H] | op[DILATION_W] == 1 else 0


@outline
def along_sequence(op: ptr32, unit: ptr8, lane: int, first: ptr8, out: ptr8, taps: int, pixels: int) -> None:
    """`first` is the first input of the first output."""
    step = op[X + CHANNELS]
    zeros = _TAPS - taps
    stored = integers(_HELD)
    weights = skip(unit, UNIT_HEADER + lane - 4 * zeros)
    for pair in unrolled(4):
        low = signed(weights[8 * pair]) if pair > 1 or 2 * pair >= zeros else 0
        high = signed(weights[8 * pair + 4]) if pair > 0 or zeros < 2 else 0
        stored[pair] = low & 0xFFFF | high << 16
    stored[_BIAS] = words(unit)[lane]
    stored[_MULTIPLIER] = words(unit)[4 + lane]
    stored[_TO_OUT] = distance(first, out) - (taps - 2) * step
    end = pointers(1)
    end[0] = skip(first, (pixels + taps - 2) * step)
    held = integers(_HELD)
    sums = integers(3)
    for odd in range(2):
        barrier(stored, end)
        for index in unrolled(3):
            sums[index] = 0
        for index in range(3):
            at = odd - zeros + 2 * index
            _add(sums, stored, first[max(at, 0) * step] | first[max(at + 1, 0) * step] << 16)
        source = opaque(skip(first, (odd + taps - 2) * step))
        barrier()
        for index in unrolled(_HELD):
            held[index] = stored[index]
        while True:
            for index in unrolled(_HELD):
                held[index] = held_in(held[index], 6 + index)
            both = opaque(source[0] | source[step] << 16)
            source[held[_TO_OUT]] = scaled(smlad(both, held[3], sums[2]), held[_MULTIPLIER])
            barrier()
            _add(sums, held, both)
            step = opaque(step)  # or twice it would take a register
            source = opaque(skip(source, 2 * step))
            if not before(source, end[0]):
                break


@inline
def _add(sums: ptr32, held: ptr32, both: int) -> None:
    for index in unrolled(2, -1, -1):
        sums[index] = opaque(smlad(both, held[index], sums[index - 1] if index else held[_BIAS]))
