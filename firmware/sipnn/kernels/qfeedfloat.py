"""A sensor's integers to float32, with no float arithmetic."""

from ..language import ptr8, ptr32, ptrf
from ..record import AT, UNITS, WEIGHTS, X, Y
from ._feed import (
    EACH,
    ENTRIES,
    INT32,
    KIND,
    LANES,
    TRANSPOSED,
    end_of_entries,
    entry_words,
    first_entry,
    short_at,
    size_of,
    source_of,
    steps_of,
    target_of,
)
from ._feed_float import bias_of, high_of, low_of, shift_of, store_scaled_word, total_of
from ._float_bits import store_float


def run(op: ptr32, a8: ptr8, a32: ptr32, af: ptrf, w8: ptr8, w32: ptr32, wf: ptrf) -> None:
    if op[UNITS]:
        _feed(op, a8, w32, op[WEIGHTS] >> 2)
    else:
        _feed(op, a8, op, ENTRIES)


def _feed(op: ptr32, a8: ptr8, table: ptr32, entry: int) -> None:
    kind = op[KIND]
    steps = steps_of(op)
    for index in range(first_entry(op), end_of_entries(op, steps)):
        high = high_of(table, entry)
        low = low_of(table, entry)
        bias = bias_of(table, entry)
        shift = shift_of(table, entry)
        at = op[X + AT] + source_of(op, index, steps) * size_of(kind)
        out = op[Y + AT] + 4 * target_of(op, index, steps)
        for _ in range(1 if op[EACH] else steps):
            if kind == INT32:
                store_scaled_word(a8, out, at, table, entry)
            else:
                store_float(a8, out, total_of(short_at(a8, at, kind), high, low, bias), shift)
            at += op[LANES] * size_of(kind)
            out += 4 if op[TRANSPOSED] else 4 * op[LANES]
        entry += entry_words(kind)
