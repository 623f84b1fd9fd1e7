"""A sensor's integers to float32, with no float arithmetic."""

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
from ._feed_float import bias_of, high_of, low_of, origin_high_of, origin_low_of, shift_of, total_of
from ._float_bits import store_float


def run(op: ptr32, a8: ptr8, a32: ptr32, af: ptrf, w8: ptr8, w32: ptr32, wf: ptrf) -> None:
    if op[UNITS]:
        _feed(op, a8, w32, op[WEIGHTS] >> 2)
    else:
        _feed(op, a8, op, ENTRIES)


def _feed(op: ptr32, a8: ptr8, table: ptr32, entry: int) -> None:
    kind = op[RAW_TYPE]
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


def store_scaled_word(a8: ptr8, out: int, at: int, table: ptr32, entry: int) -> None:
    """An int32 to a float. What does not fit 16 bits is a fraction of the value, so that no digit is lost."""
    rest = short_at(a8, at, UINT16) - origin_low_of(table, entry)
    value = short_at(a8, at + 2, INT16) - origin_high_of(table, entry) + (rest >> 16)
    rest &= 0xFFFF
    drop = 16
    while drop and -0x8000 <= value < 0x8000:
        bits = 4 if drop >= 4 and -0x1000 <= value < 0x1000 else 1
        drop -= bits
        value = value << bits | rest >> drop
        rest &= (1 << drop) - 1
    high = high_of(table, entry)
    bias = (rest * high >> drop) + (bias_of(table, entry) >> drop)
    store_float(a8, out, total_of(value, high, low_of(table, entry), bias), shift_of(table, entry) - drop)
