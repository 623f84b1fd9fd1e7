"""An entry of `qfeedfloat`. Reading one keeps even a damaged entry's total within 31 bits."""

from ..language import ptr8, ptr32
from ._feed import INT16, UINT16, short_at
from ._float_bits import store_float

_HIGH = 0
_LOW = 1
_BIAS = 2
_SHIFT = 3
_ORIGIN_HIGH = 4
_ORIGIN_LOW = 5

HIGH_BITS = 13
LOW_BITS = 14
MOST_BIAS = 1 << 29
MOST_SHIFT = 90  # up to which every result is a normal float


def high_of(table: ptr32, entry: int) -> int:
    return table[entry + _HIGH] & (1 << HIGH_BITS) - 1


def low_of(table: ptr32, entry: int) -> int:
    return table[entry + _LOW] & (1 << LOW_BITS) - 1


def bias_of(table: ptr32, entry: int) -> int:
    return max(-MOST_BIAS, min(table[entry + _BIAS], MOST_BIAS - 1))


def shift_of(table: ptr32, entry: int) -> int:
    return max(-MOST_SHIFT, min(table[entry + _SHIFT], MOST_SHIFT))


def total_of(value: int, high: int, low: int, bias: int) -> int:
    return value * high + (value * low >> LOW_BITS) + bias


def store_scaled_word(a8: ptr8, out: int, at: int, table: ptr32, entry: int) -> None:
    """An int32 to a float. What does not fit 16 bits is a fraction of the value, so that no digit is lost."""
    rest = short_at(a8, at, UINT16) - (table[entry + _ORIGIN_LOW] & 0xFFFF)
    value = (
        short_at(a8, at + 2, INT16) - max(-0x8000, min(table[entry + _ORIGIN_HIGH], 0x7FFF)) + (rest >> 16)
    )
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
