"""How strong each channel of a window is in each band of frequencies."""

from ..language import ptr8, ptr32, ptrf
from ..record import IDS, SCRATCH, WEIGHTS
from ._feed import LANES
from ._fft import real_fft
from ._series import (
    FRACTION,
    LEVEL_BITS,
    LEVELS,
    TOTAL,
    gather,
    ratio,
    shifted,
    square_root,
    store,
    window_of,
)

SIZE = IDS + 2
BANDS = IDS + 3


def run(op: ptr32, a8: ptr8, a32: ptr32, af: ptrf, w8: ptr8, w32: ptr32, wf: ptrf) -> None:
    work = op[SCRATCH] >> 2
    steps = window_of(op)
    size = op[SIZE]
    at = work + LEVELS
    bins = at + size
    for lane in range(op[LANES]):
        cut = gather(op, a8, a32, work, lane, steps, 0)
        mean = ratio(a32[work + TOTAL], steps, FRACTION)
        for step in range(size):
            a32[at + step] = (a32[at + step] << FRACTION) - mean if step < steps else 0
        real_fft(a32, bins, at, size, w32, op[WEIGHTS] >> 2)
        start = bins + 2
        for band in range(op[BANDS]):
            end = bins + 2 + ((band + 1) * (size >> 1) // op[BANDS] << 1)
            value = _length(a32, start, end, bins + size, a32[work + LEVEL_BITS] - FRACTION)
            store(op, a8, band * op[LANES] + lane, value, cut)
            start = end


def _length(a32: ptr32, start: int, end: int, last_bin: int, bits: int) -> int:
    """The root of the sum of squares, shifted. The last bin has no mirror image, so it counts half."""
    peak = 0
    for index in range(start, end):
        peak |= abs(a32[index])
    drop = 0
    while peak >> drop >= 0x7FFF:
        drop += 1
    high = low = 0
    for index in range(start, end):
        part = shifted(a32[index], -drop)
        square = part * part >> 1 if index >= last_bin else part * part
        high += square >> 14
        low += square & 0x3FFF
    return shifted(square_root(high + (low >> 14), (low & 0x3FFF) << 12), drop + bits - 6)
