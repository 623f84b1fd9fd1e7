from ...language import ptr8, ptr32, ptrf
from ...record import AT, UNITS, WEIGHTS, X, Y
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
from ..qfeed import BIAS, DROP, FRACTION, MULTIPLIER, ORIGIN, SPAN
from ._feed import value_at
from ._intrinsics import opaque, outline, skip, unrolled
from ._soft_float import SIGN


def run(op: ptr32, a8: ptr8, a32: ptr32, af: ptrf, w8: ptr8, w32: ptr32, wf: ptrf) -> None:
    entry = skip(w32, op[WEIGHTS] >> 2) if op[UNITS] else skip(op, ENTRIES)
    size = size_of(op[RAW_TYPE])
    steps = steps_of(op)
    length = op[LANES] * size * (1 if op[EACH] else steps)
    for index in range(first_entry(op), end_of_entries(op, steps)):
        end = skip(a8, op[X + AT] + source_of(op, index, steps) * size + length)
        out = skip(a8, op[Y + AT] + target_of(op, index, steps))
        _lane(out, 1 if op[TRANSPOSED] else op[LANES], end, -length, op[LANES] * size, op[RAW_TYPE], entry)
        entry = skip(entry, entry_words(op[RAW_TYPE]))


@outline
def _lane(out: ptr8, apart: int, end: ptr8, at: int, step: int, kind: int, entry: ptr32) -> None:
    multiplier = entry[MULTIPLIER]
    bias = entry[BIAS]
    origin = entry[ORIGIN]
    span = entry[SPAN]
    for each in unrolled(INT32 + 1):
        if kind == each:
            drop = max(0, min(entry[DROP], 16)) if each == INT32 else 0
            while True:
                value = (value_at(end, at, each) >> drop) - origin
                if value ^ SIGN <= span ^ SIGN:  # without their signs
                    out[0] = value * multiplier + bias >> FRACTION
                else:
                    out[0] = opaque(0 if value + origin < origin else 255)
                out = opaque(skip(out, apart))
                at += step
                if at == 0:
                    return
