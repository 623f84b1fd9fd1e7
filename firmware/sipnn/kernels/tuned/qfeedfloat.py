"""Without an FPU, and for int32, a float's exponent comes from a table of leading zeros, made in scratch."""

from ...language import ptr8, ptr32, ptrf
from ...record import AT, SCRATCH, UNITS, WEIGHTS, X, Y
from .._feed import (
    EACH,
    ENTRIES,
    INT32,
    LANES,
    RAW_TYPE,
    TRANSPOSED,
    end_of_entries,
    entry_words,
    first_entry,
    size_of,
    source_of,
    steps_of,
    target_of,
)
from .._feed_float import (
    LOW_BITS,
    bias_of,
    high_of,
    low_of,
    origin_high_of,
    origin_low_of,
    shift_of,
    total_of,
)
from .._subset import bits_of, float_of
from ._feed import value_at
from ._intrinsics import FPU, inline, opaque, outline, skip, unrolled, words
from ._soft_float import SIGN

_ONE_BITS = 12  # of a `high` that is a power of two


def run(op: ptr32, a8: ptr8, a32: ptr32, af: ptrf, w8: ptr8, w32: ptr32, wf: ptrf) -> None:
    entry = skip(w32, op[WEIGHTS] >> 2) if op[UNITS] else skip(op, ENTRIES)
    kind = op[RAW_TYPE]
    step = op[LANES] * size_of(kind)
    steps = steps_of(op)
    count = 1 if op[EACH] else steps
    apart = 4 if op[TRANSPOSED] else 4 * op[LANES]
    zeros = skip(a8, op[SCRATCH])
    _count_zeros(words(zeros))
    for index in range(first_entry(op), end_of_entries(op, steps)):
        at = op[X + AT] + source_of(op, index, steps) * size_of(kind)
        out = skip(a8, op[Y + AT] + 4 * target_of(op, index, steps))
        end = skip(a8, at + count * step)
        if kind == INT32:
            _word_lane(out, apart, end, -count * step, step, entry, zeros)
        elif FPU:
            _lane(out, apart, end, -count * step, step, kind, entry, zeros)
        elif high_of(entry, 0) == 1 << _ONE_BITS and low_of(entry, 0) | bias_of(entry, 0) == 0:
            _exact_lane(out, apart, end, -count * step, step, kind, shift_of(entry, 0), zeros)
        else:
            _lane(out, apart, end, -count * step, step, kind, entry, zeros)
        entry = skip(entry, entry_words(kind))


@inline
def _count_zeros(table: ptr32) -> None:
    table[0] = 0x06060700
    for bits in unrolled(6):
        for index in unrolled(1 << bits, 2 << bits):
            table[index] = (5 - bits) * 0x01010101


@outline
def _exact_lane(
    out: ptr8, apart: int, end: ptr8, at: int, step: int, kind: int, shift: int, zeros: ptr8
) -> None:
    """Where the scale is a power of two, as it is by default."""
    field = 141 + _ONE_BITS - shift << 23
    for each in unrolled(INT32):
        if kind == each:
            while True:
                digits = value_at(end, at, each)
                if digits < 0:
                    words(out)[0] = opaque(_exactly(opaque(-digits), field + SIGN, zeros))
                else:
                    words(out)[0] = _exactly(digits, field, zeros)
                out = opaque(skip(out, apart))
                at += step
                if at == 0:
                    return


@outline
def _word_lane(out: ptr8, apart: int, end: ptr8, at: int, step: int, entry: ptr32, zeros: ptr8) -> None:
    high = high_of(entry, 0)
    low = low_of(entry, 0)
    bias = bias_of(entry, 0)
    field = 155 - shift_of(entry, 0) << 23
    origin_high = origin_high_of(entry, 0)
    origin = origin_high << 16 | origin_low_of(entry, 0)
    while at:
        word = value_at(end, at, INT32)
        rest = word - origin
        value = (word >> 16) - origin_high + ((word & 0xFFFF) - (origin & 0xFFFF) >> 16)
        top = value ^ value >> 31
        drop = 16 if top >> 15 else 16 - zeros[top >> 8] if top >> 8 else 8 - zeros[top] if top else 0
        if drop < 16:
            value = rest >> drop
        rest -= value << drop
        total = total_of(value, high, low, (rest * high >> drop) + (bias >> drop))
        words(out)[0] = _as_float(total, field + (drop << 23), zeros)
        out = skip(out, apart)
        at += step


@outline
def _lane(out: ptr8, apart: int, end: ptr8, at: int, step: int, kind: int, entry: ptr32, zeros: ptr8) -> None:
    high = high_of(entry, 0)
    low = low_of(entry, 0)
    bias = bias_of(entry, 0)
    field = (126 if FPU else 155) - shift_of(entry, 0) << 23
    for each in unrolled(INT32):
        if kind == each:
            while True:
                value = value_at(end, at, each)
                value = opaque(value * low >> LOW_BITS) + bias + value * high
                if FPU:
                    words(out)[0] = bits_of(float(_doubled(value)) * float_of(field))
                else:
                    words(out)[0] = _as_float(value, field, zeros)
                out = opaque(skip(out, apart))
                at += step
                if at == 0:
                    return


@inline
def _doubled(digits: int) -> int:
    """A little further from zero if it needs rounding, as an FPU would round a half to even."""
    return 2 * digits + (digits >> 31) | 1 if digits + (1 << 24) >> 25 else 2 * digits


@inline
def _exactly(digits: int, field: int, zeros: ptr8) -> int:
    """Of up to 16 bits, without a sign."""
    if digits >> 8:
        count = zeros[digits >> 8]
        return opaque(field - (count << 23) + (digits << 8 << count))
    count = zeros[digits] + 8
    return opaque(field - (count << 23) + (digits << 8 << count)) if digits else 0


@inline
def _as_float(digits: int, field: int, zeros: ptr8) -> int:
    if digits < 0:
        digits = opaque(-digits)
        field = opaque(field + SIGN)
    if digits >> 22:
        count = zeros[digits >> 22]
        return opaque(field - (count << 23) + ((digits << count) + 32 >> 6))
    if digits >> 14:
        count = zeros[digits >> 14] + 8
    elif digits:
        count = zeros[digits >> 6] + 16 if digits >> 6 else zeros[digits] + 22
    else:
        return 0
    return field - (count << 23) + (digits << count >> 6)
