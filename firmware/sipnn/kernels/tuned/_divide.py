"""What `//` and `%` become on a CPU that cannot divide."""

from ._intrinsics import outline


@outline
def divide(dividend: int, divisor: int) -> int:
    bit = 1
    while divisor <= dividend >> 1:
        divisor <<= 1
        bit <<= 1
    quotient = 0
    while bit:
        if dividend >= divisor:
            dividend -= divisor
            quotient += bit
        divisor >>= 1
        bit >>= 1
    return quotient
