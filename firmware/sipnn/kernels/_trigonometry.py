"""Circular and hyperbolic functions to about 1e-6, with no library. As bytecode, they never raise."""

from ._math import divide, exp, expm1, log, log1p, not_a_number, signed_as
from ._subset import bits_of, sqrt

_QUARTER = 1.57079633  # of a turn


def sine(x: float, quarters: int) -> float:
    """Of x plus some quarter turns. Beyond 1e5 the angle cannot be reduced accurately, so it is NaN."""
    if not abs(x) <= 1e5:
        return not_a_number()
    count = int(x * 0.636619772 + signed_as(0.5, x))
    turned = float(count)
    # A quarter turn in parts whose multiples are exact.
    x = x - turned * 1.5703125 - turned * (127.0 / 262144.0) + turned * (43.0 / 67108864.0)
    x -= turned * 9.92093580e-10
    square = x * x
    quarters += count
    if quarters & 1:
        tail = 4.16666667e-2 - square * (1.38888889e-3 - square * 2.48015873e-5)
        value = 1.0 - square * (0.5 - square * tail)
    else:
        tail = 8.33333333e-3 - square * (1.98412698e-4 - square * 2.75573192e-6)
        value = x - x * square * (0.166666667 - square * tail)
    return -value if quarters & 2 else value


def angle(y: float, x: float) -> float:
    """C's atan2."""
    rise = abs(y)
    run = abs(x)
    if rise == run:
        value = 0.0 if rise == 0 else 0.5 * _QUARTER
    elif rise < run:
        value = _arctangent(rise / run)
    else:
        value = _QUARTER - _arctangent(divide(run, rise))
    if x < 0 or (x == 0 and bits_of(x) < 0):
        value = 2.0 * _QUARTER - value
    return -value if y < 0 or (y == 0 and bits_of(y) < 0) else value


def sinh(x: float) -> float:
    if abs(x) > 1:
        return signed_as(cosh(x) - exp(-abs(x)), x)
    return 0.5 * (expm1(x) - expm1(-x))


def cosh(x: float) -> float:
    root = exp(0.5 * abs(x))  # the whole exponential overflows before the result does
    return 0.5 * root * root + 0.5 / root / root


def asinh(x: float) -> float:
    size = abs(x)
    if size > 1e9:
        return signed_as(log(size) + 0.693147181, x)
    return signed_as(log1p(size + x * x / (1.0 + sqrt(1.0 + x * x))), x)


def acosh(x: float) -> float:
    return asinh(sqrt(x - 1.0) * sqrt(x + 1.0))


def _arctangent(x: float) -> float:
    """Between 0 and 1."""
    start = 0.0
    if x > 0.41421356:
        start = 0.5 * _QUARTER
        x = (x - 1.0) / (x + 1.0)
    series = 0.0
    for odd in range(15, 0, -2):
        series = 1.0 / float(odd) - x * x * series
    return start + x * series
