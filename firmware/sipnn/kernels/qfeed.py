"""A sensor's integers to the bytes of a model's input."""

from ..language import ptr8, ptr32, ptrf
from ..record import AT, UNITS, WEIGHTS, X, Y
from ._feed import (
    EACH,
    ENTRIES,
    INT16,
    INT32,
    LANES,
    RAW_TYPE,
    TRANSPOSED,
    UINT16,
    end_of_entries,
    entry_words,
    first_entry,
    short_at,
    size_of,
    source_of,
    steps_of,
    target_of,
)

# An entry.
MULTIPLIER = 0
BIAS = 1
ORIGIN = 2
SPAN = 3
DROP = 4

FRACTION = 22
MOST_ORIGIN = 1 << 28


def run(op: ptr32, a8: ptr8, a32: ptr32, af: ptrf, w8: ptr8, w32: ptr32, wf: ptrf) -> None:
    if op[UNITS]:
        _feed(op, a8, w32, op[WEIGHTS] >> 2)
    else:
        _feed(op, a8, op, ENTRIES)


def _feed(op: ptr32, a8: ptr8, table: ptr32, entry: int) -> None:
    kind = op[RAW_TYPE]
    steps = steps_of(op)
    for index in range(first_entry(op), end_of_entries(op, steps)):
        at = op[X + AT] + source_of(op, index, steps) * size_of(kind)
        out = op[Y + AT] + target_of(op, index, steps)
        for _ in range(1 if op[EACH] else steps):
            value = _dropped(a8, at, table[entry + DROP]) if kind == INT32 else short_at(a8, at, kind)
            value -= table[entry + ORIGIN]
            if 0 <= value <= table[entry + SPAN]:
                a8[out] = value * table[entry + MULTIPLIER] + table[entry + BIAS] >> FRACTION & 255
            else:
                a8[out] = 0 if value < 0 else 255
            at += op[LANES] * size_of(kind)
            out += 1 if op[TRANSPOSED] else op[LANES]
        entry += entry_words(kind)


def _dropped(a8: ptr8, at: int, drop: int) -> int:
    drop = max(0, min(drop, 16))
    most = 1 << 13 + drop  # beyond any origin, and within 31 bits
    high = max(-most, min(short_at(a8, at + 2, INT16), most))
    return (high << 16 - drop) + (short_at(a8, at, UINT16) >> drop)
