"""What the kernels that take a sensor's integers share. `ops/_feed.py` describes their ids."""

from ..language import ptr8, ptr32
from ..record import CHANNELS, HEIGHT, IDS, UNIT, UNIT_END, UNIT_SIZE, UNITS, WIDTH, Y

RAW_TYPE = IDS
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


def steps_of(op: ptr32) -> int:
    return op[Y + HEIGHT] * op[Y + WIDTH] * op[Y + CHANNELS] // op[LANES]


def first_entry(op: ptr32) -> int:
    """Of those at hand."""
    return op[UNIT] * (op[UNIT_SIZE] // (4 * entry_words(op[RAW_TYPE]))) if op[UNITS] else 0


def end_of_entries(op: ptr32, steps: int) -> int:
    count = op[LANES] * steps if op[EACH] else op[LANES]
    return (
        min(count, op[UNIT_END] * (op[UNIT_SIZE] // (4 * entry_words(op[RAW_TYPE])))) if op[UNITS] else count
    )


def source_of(op: ptr32, index: int, steps: int) -> int:
    """Which of the input's values is the first of the entry with that index."""
    return index % steps * op[LANES] + index // steps if op[EACH] and op[LANES] > 1 else index


def target_of(op: ptr32, index: int, steps: int) -> int:
    if op[TRANSPOSED]:
        return index if op[EACH] else index * steps
    return source_of(op, index, steps)
