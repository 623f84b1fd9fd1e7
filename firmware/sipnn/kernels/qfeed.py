"""A sensor's integers to the bytes of a model's input."""

from ..language import ptr8, ptr32, ptrf
from ..record import AT, UNITS, WEIGHTS, X, Y
from ._feed import (
    DROP,
    EACH,
    ENTRIES,
    INT16,
    INT32,
    KIND,
    LANES,
    ORIGIN,
    SHIFT,
    TRANSPOSED,
    UINT16,
    end_of_entries,
    entry_words,
    first_entry,
    short_at,
    size_of,
    steps_of,
    total_of,
)


def run(op: ptr32, a8: ptr8, a32: ptr32, af: ptrf, w8: ptr8, w32: ptr32, wf: ptrf) -> None:
    if op[UNITS]:
        _feed(op, a8, w32, op[WEIGHTS] >> 2)
    else:
        _feed(op, a8, op, ENTRIES)


def _feed(op: ptr32, a8: ptr8, table: ptr32, entry: int) -> None:
    kind = op[KIND]
    size = size_of(kind)
    steps = steps_of(op)
    for index in range(first_entry(op), end_of_entries(op, steps)):
        lane = index // steps if op[EACH] else index
        first = index % steps if op[EACH] else 0
        for step in range(first, first + 1 if op[EACH] else steps):
            place = step * op[LANES] + lane
            out = lane * steps + step if op[TRANSPOSED] else place
            at = op[X + AT] + place * size
            value = _narrowed(a8, at, table, entry) if kind == INT32 else short_at(a8, at, kind)
            level = total_of(value, table, entry) >> (table[entry + SHIFT] & 31)
            a8[op[Y + AT] + out] = max(0, min(level, 255))
        entry += entry_words(kind)


def _narrowed(a8: ptr8, at: int, table: ptr32, entry: int) -> int:
    drop = max(0, min(table[entry + DROP], 16))
    most = 1 << 13 + drop  # beyond any origin, and within 31 bits
    high = max(-most, min(short_at(a8, at + 2, INT16), most))
    value = (high << 16 - drop) + (short_at(a8, at, UINT16) >> drop) - table[entry + ORIGIN]
    return max(0, min(value, 0xFFFF))
