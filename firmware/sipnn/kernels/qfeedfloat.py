"""A sensor's integers to float32, with no float arithmetic."""

from ..language import ptr8, ptr32, ptrf
from ..record import AT, UNITS, WEIGHTS, X, Y
from ._feed import (
    EACH,
    ENTRIES,
    INT32,
    KIND,
    LANES,
    SHIFT,
    TRANSPOSED,
    end_of_entries,
    entry_words,
    first_entry,
    short_at,
    size_of,
    steps_of,
    store_scaled_word,
    total_of,
)
from ._float_bits import store_float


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
            out = op[Y + AT] + 4 * out
            if kind == INT32:
                store_scaled_word(a8, out, at, table, entry)
            else:
                store_float(a8, out, total_of(short_at(a8, at, kind), table, entry), table[entry + SHIFT])
        entry += entry_words(kind)
