"""Statistics of each channel of a window."""

from ..language import ptr8, ptr32, ptrf
from ..record import IDS, LENGTH, SCRATCH, UNITS, WEIGHTS
from ._feed import INT16, INT32, LANES, RAW_TYPE, short_at
from ._series import (
    BASE,
    FRACTION,
    HIGHEST,
    LEVEL_BITS,
    LEVELS,
    LOWEST,
    TOTAL,
    cut_of,
    gather,
    ratio,
    shifted,
    square_root,
    store,
    window_of,
    word_at,
)
from ._subset import outline

STATISTICS = IDS + 3

MEAN = 0
DEVIATION = 1
MINIMUM = 2
MAXIMUM = 3
RMS = 4
PEAK_TO_PEAK = 5
ZERO_CROSSINGS = 6
MEAN_CROSSINGS = 7


def run(op: ptr32, a8: ptr8, a32: ptr32, af: ptrf, w8: ptr8, w32: ptr32, wf: ptrf) -> None:
    work = op[SCRATCH] >> 2
    steps = window_of(op)
    halved = 1 if op[RAW_TYPE] == INT32 else 0
    for lane in range(op[LANES]):
        at = op[WEIGHTS] + 4 * lane
        cut = gather(op, a8, a32, work, lane, steps, cut_of(w8, at) if op[UNITS] else 0)
        zero = _zero_at(w8, at, op[RAW_TYPE], cut) if op[UNITS] else 0
        bits = a32[work + LEVEL_BITS]
        mean = a32[work + BASE] + ratio(a32[work + TOTAL], steps, bits)
        deviation = -1
        for place in range(STATISTICS, op[LENGTH]):
            wanted = op[place]
            if deviation < 0 and (wanted == DEVIATION or wanted == RMS):
                deviation = shifted(_deviation(a32, work, steps), bits - FRACTION)
            if wanted <= DEVIATION:
                value = mean if wanted == MEAN else deviation
            elif wanted <= MAXIMUM:
                value = a32[work + LOWEST] if wanted == MINIMUM else a32[work + HIGHEST]
            elif wanted == RMS:
                value = _hypotenuse(deviation, abs(mean - zero)) >> halved
            elif wanted == PEAK_TO_PEAK:
                value = a32[work + HIGHEST] - a32[work + LOWEST] >> halved
            elif wanted == ZERO_CROSSINGS:
                value = _crossings(a32, work + LEVELS, steps, -(a32[work + BASE] - zero >> bits))
            else:
                value = _crossings(a32, work + LEVELS, steps, (a32[work + TOTAL] + steps - 1) // steps)
            store(
                op, a8, (place - STATISTICS) * op[LANES] + lane, value, cut if wanted < ZERO_CROSSINGS else 0
            )


def _zero_at(w8: ptr8, at: int, kind: int, cut: int) -> int:
    if kind == INT32:
        return word_at(w8, at, cut)
    return word_at(w8, at, 0) if -0x2000 < short_at(w8, at + 2, INT16) < 0x2000 else 0


@outline
def _deviation(a32: ptr32, work: int, steps: int) -> int:
    """Of the levels, with 13 bits of fraction."""
    middle = ratio(a32[work + TOTAL], steps, 0)
    high = low = 0  # the squares add up to (high << 15) + low
    for index in range(work + LEVELS, work + LEVELS + steps):
        away = a32[index] - middle
        quarter = (away >> 1) * (away - (away >> 1))  # the square itself may take 32 bits
        high += quarter >> 13
        low += (quarter & 0x1FFF) << 2 | away & 1
    high += low >> 15
    low = high % steps << 15 | low & 0x7FFF
    whole = (high // steps << 15) + low // steps
    fraction = ratio(low % steps << FRACTION, steps, FRACTION)
    off = ratio(abs(a32[work + TOTAL] - middle * steps), steps, FRACTION)
    fraction -= off * off
    return square_root(whole + (fraction >> 26), fraction)


def _hypotenuse(first: int, second: int) -> int:
    bits = 0
    while max(first, second) >> bits >= 1 << 27:
        bits += 1
    whole = fraction = 0
    for side in range(2):
        high = (second if side else first) >> bits + 13
        low = (second if side else first) >> bits & 0x1FFF
        whole += high * high + (high * low >> 12)
        fraction += ((high * low & 0xFFF) << 14) + low * low
    return square_root(whole + (fraction >> 26), fraction) << bits


@outline
def _crossings(a32: ptr32, at: int, steps: int, level: int) -> int:
    """How often one of two neighbours is below the level, and the other is not."""
    count = 0
    last = a32[at] - level
    for index in range(at + 1, at + steps):
        if a32[index] - level ^ last < 0:
            count += 1
            last = ~last
    return count
