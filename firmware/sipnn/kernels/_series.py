"""One channel of a window in scratch, and arithmetic on it that stays within 31 bits.

Results have the units of `ops/_series.py`, but those of large int32 values lack their `cut` lowest bits.
"""

from ..language import ptr8, ptr32
from ..record import AT, CHANNELS, HEIGHT, WIDTH, X, Y
from ._feed import INT8, INT16, INT16BE, INT32, LANES, RAW_TYPE, UINT16, short_at, size_of
from ._subset import outline

FRACTION = 13
WIDE_CUT = 3
MOST = 1 << 28  # of an int32 once it is cut

# The words of scratch. A value is (level << LEVEL_BITS) + BASE, and a level has 16 bits and no sign.
LOWEST = 0
HIGHEST = 1
BASE = 2
LEVEL_BITS = 3
TOTAL = 4  # of the levels
LEVELS = 5


def window_of(op: ptr32) -> int:
    return op[X + HEIGHT] * op[X + WIDTH] * op[X + CHANNELS] // (op[LANES] * size_of(op[RAW_TYPE]))


def cut_of(a8: ptr8, at: int) -> int:
    """That which one int32 needs."""
    return WIDE_CUT if a8[at + 3] + 16 & 0xE0 else 0


def word_at(a8: ptr8, at: int, cut: int) -> int:
    return (short_at(a8, at + 2, INT16) << 16 - cut) + (short_at(a8, at, UINT16) >> cut)


def gather(op: ptr32, a8: ptr8, a32: ptr32, work: int, lane: int, steps: int, cut: int) -> int:
    """Return the cut, which for int32 is at least the one given."""
    size = size_of(op[RAW_TYPE])
    at = op[X + AT] + lane * size
    if op[RAW_TYPE] == INT32:
        for step in range(steps):
            cut |= cut_of(a8, at + step * 4 * op[LANES])
        _gather_words(a8, at, 4 * op[LANES], a32, work, steps, cut)
        return cut
    sign = 128 if op[RAW_TYPE] == INT8 else 0x8000 if INT16 <= op[RAW_TYPE] <= INT16BE else 0
    if op[RAW_TYPE] == INT16BE:
        _gather_shorts(a8, at + 1, -1, size * op[LANES], sign, a32, work + LEVELS, steps)
    else:
        _gather_shorts(a8, at, size - 1, size * op[LANES], sign, a32, work + LEVELS, steps)
    _summarise(a32, work, steps)
    a32[work + LOWEST] = a32[work + LOWEST] - sign << FRACTION
    a32[work + HIGHEST] = a32[work + HIGHEST] - sign << FRACTION
    a32[work + BASE] = -sign << FRACTION
    a32[work + LEVEL_BITS] = FRACTION
    return 0


@outline
def _gather_shorts(
    a8: ptr8, at: int, up: int, apart: int, sign: int, a32: ptr32, to: int, steps: int
) -> None:
    """A value's high byte lies `up` from its low one, or it has none."""
    mask = 0xFFFF if up else 255
    for index in range(to, to + steps):
        a32[index] = (a8[at] | a8[at + up] << 8) & mask ^ sign
        at += apart


def _gather_words(a8: ptr8, at: int, apart: int, a32: ptr32, work: int, steps: int, cut: int) -> None:
    lowest = MOST
    highest = -MOST
    for index in range(work + LEVELS, work + LEVELS + steps):
        a32[index] = word_at(a8, at, cut)
        lowest = min(lowest, a32[index])
        highest = max(highest, a32[index])
        at += apart
    bits = 0
    while highest - lowest >> bits >= 0xFFFF:
        bits += 1
    for index in range(work + LEVELS, work + LEVELS + steps):
        a32[index] = shifted(a32[index] - lowest, -bits)
    _summarise(a32, work, steps)
    a32[work + LOWEST] = a32[work + BASE] = lowest
    a32[work + HIGHEST] = highest
    a32[work + LEVEL_BITS] = bits


@outline
def _summarise(a32: ptr32, work: int, steps: int) -> None:
    lowest = 0xFFFF
    highest = total = 0
    for index in range(work + LEVELS, work + LEVELS + steps):
        level = a32[index]
        lowest = min(lowest, level)
        highest = max(highest, level)
        total += level
    a32[work + LOWEST] = lowest
    a32[work + HIGHEST] = highest
    a32[work + TOTAL] = total


@outline
def ratio(total: int, steps: int, bits: int) -> int:
    """total / steps, with up to 14 bits of fraction."""
    whole = total // steps
    return (whole << bits) + ((total - whole * steps << bits) + (steps >> 1)) // steps


def shifted(value: int, bits: int) -> int:
    """To the left, or rounded to the right."""
    return value << bits if bits >= 0 else (value >> -1 - bits) + 1 >> 1


@outline
def square_root(whole: int, fraction: int) -> int:
    """Of a number with 26 bits of fraction. It has 13."""
    root = rest = 0
    for place in range(54, -2, -2):
        rest = rest << 2 | (whole >> place - 26 if place >= 26 else fraction >> place) & 3
        root <<= 1
        if rest > 2 * root:
            rest -= 2 * root + 1
            root += 1
    return root + 1 if rest > root else root


@outline
def store(op: ptr32, a8: ptr8, index: int, value: int, cut: int) -> None:
    at = op[Y + AT] + 4 * index
    if cut:
        value = min(value, MOST - 1)
    a8[at] = (value & 255) << cut & 255
    for byte in range(1, 4):
        a8[at + byte] = value >> 8 * byte - cut & 255
