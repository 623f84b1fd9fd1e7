"""From a sum to a byte, as `store_scaled` defines it."""

from ._intrinsics import DSP, REGISTERS, inline, multiply_high, shift_right, usat


@inline
def clamped(value: int) -> int:
    if DSP:
        return usat(value, 8)
    if shift_right(value, 8):
        return ~value >> 31 & 255
    return value


@inline
def scaled(total: int, multiplier: int) -> int:
    if REGISTERS > 8:
        return clamped(multiply_high(total, multiplier))
    # The Cortex-M0+ has no long multiply, but a result that is not clamped needs none.
    if total < 0:
        return 0
    multiplier >>= 10
    if (total >> 10) * multiplier >> 20:
        return 255
    return min(shift_right(total * multiplier, 22), 255)
