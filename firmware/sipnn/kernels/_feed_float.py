"""An entry of `qfeedfloat`. Reading one keeps even a damaged entry's total within 31 bits."""

from ..language import ptr32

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


def origin_high_of(table: ptr32, entry: int) -> int:
    return max(-0x8000, min(table[entry + _ORIGIN_HIGH], 0x7FFF))


def origin_low_of(table: ptr32, entry: int) -> int:
    return table[entry + _ORIGIN_LOW] & 0xFFFF


def total_of(value: int, high: int, low: int, bias: int) -> int:
    return value * high + (value * low >> LOW_BITS) + bias
