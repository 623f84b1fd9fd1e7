"""What the kernels that take a sensor's integers share. `ops/_feed.py` describes the entries."""

from ..language import ptr8, ptr32
from ..record import CHANNELS, HEIGHT, IDS, UNIT, UNIT_END, UNIT_SIZE, UNITS, WIDTH, Y
from ._float_bits import store_float

KIND = IDS
LANES = IDS + 1
TRANSPOSED = IDS + 2
EACH = IDS + 3
ENTRIES = IDS + 4

# Places in `raw_types.SIZES`.
INT8 = 0
UINT8 = 1
INT16 = 2
INT16BE = 3
UINT16 = 4
INT32 = 5

# An entry.
HIGH = 0
LOW = 1
BIAS = 2
SHIFT = 3
DROP = 4
ORIGIN = 5
ORIGIN_HIGH = 4
ORIGIN_LOW = 5
LOW_BITS = 14


def size_of(kind: int) -> int:
    return 1 if kind < INT16 else 2 if kind < INT32 else 4


def entry_words(kind: int) -> int:
    return 6 if kind == INT32 else 4


def short_at(a8: ptr8, at: int, kind: int) -> int:
    """A value of up to 16 bits."""
    if kind < INT16:
        return a8[at] if kind == UINT8 else (a8[at] ^ 128) - 128
    value = a8[at] << 8 | a8[at + 1] if kind == INT16BE else a8[at] | a8[at + 1] << 8
    return value if kind == UINT16 else (value ^ 0x8000) - 0x8000


def total_of(value: int, table: ptr32, entry: int) -> int:
    return value * table[entry + HIGH] + (value * table[entry + LOW] >> LOW_BITS) + table[entry + BIAS]


def store_scaled_word(a8: ptr8, out: int, at: int, table: ptr32, entry: int) -> None:
    """An int32 to a float. What does not fit 16 bits is a fraction of the value, so that no digit is lost."""
    rest = short_at(a8, at, UINT16) - (table[entry + ORIGIN_LOW] & 0xFFFF)
    value = short_at(a8, at + 2, INT16) - table[entry + ORIGIN_HIGH] + (rest >> 16)
    rest &= 0xFFFF
    drop = 16
    while drop and -0x8000 <= value < 0x8000:
        bits = 4 if drop >= 4 and -0x1000 <= value < 0x1000 else 1
        drop -= bits
        value = value << bits | rest >> drop
        rest &= (1 << drop) - 1
    total = value * table[entry + HIGH] + (value * table[entry + LOW] >> LOW_BITS)
    total += (rest * table[entry + HIGH] >> drop) + (table[entry + BIAS] >> drop)
    store_float(a8, out, total, table[entry + SHIFT] - drop)


def steps_of(op: ptr32) -> int:
    return op[Y + HEIGHT] * op[Y + WIDTH] * op[Y + CHANNELS] // op[LANES]


def first_entry(op: ptr32) -> int:
    """Of those at hand."""
    return op[UNIT] * (op[UNIT_SIZE] // (4 * entry_words(op[KIND]))) if op[UNITS] else 0


def end_of_entries(op: ptr32, steps: int) -> int:
    count = op[LANES] * steps if op[EACH] else op[LANES]
    return min(count, op[UNIT_END] * (op[UNIT_SIZE] // (4 * entry_words(op[KIND])))) if op[UNITS] else count
