"""Exponentials and logarithms to about 1e-6, with no library. As bytecode, they never raise."""

from ._subset import bits_of, float_of

LARGEST = 3.4028234e38
_LN2_HIGH = 0.693359375  # short, so that its multiples are exact
_LN2_LOW = -2.12194440e-4


def infinity() -> float:
    return float_of(0x7F800000)


def not_a_number() -> float:
    return float_of(0x7FC00000)


def signed_as(magnitude: float, x: float) -> float:
    return -magnitude if x < 0 else magnitude


def divide(x: float, y: float) -> float:
    if y != 0:
        return x / y
    return x * (-infinity() if bits_of(y) < 0 else infinity())


def exp(x: float) -> float:
    if not -104.0 < x < 88.72284:
        return 0.0 if x < 0 else x * infinity()
    twos = int(x * 1.44269504 + 160.5) - 160
    rest = x - float(twos) * _LN2_HIGH - float(twos) * _LN2_LOW
    half = twos >> 1  # 2 ** twos itself may be out of range
    return (1.0 + _small_expm1(rest)) * float_of(half + 127 << 23) * float_of(twos - half + 127 << 23)


def expm1(x: float) -> float:
    return _small_expm1(x) if abs(x) < 0.35 else exp(x) - 1.0


def log(x: float) -> float:
    if not 0 < x <= LARGEST:
        return -infinity() if x == 0 else not_a_number() if x < 0 else x * infinity()
    twos = 0
    if x < 1e-30:
        x *= 1073741824.0
        twos = -30
    bits = bits_of(x)
    shift = bits - 0x3F3504F3 >> 23  # leaves a factor between sqrt(1/2) and sqrt(2)
    near_one = float_of(bits - (shift << 23))
    power = float(twos + shift)
    return _small_log1p(near_one - 1.0) + power * _LN2_LOW + power * _LN2_HIGH


def log1p(x: float) -> float:
    return _small_log1p(x) if -0.29 < x < 0.41 else log(1.0 + x)


def sigmoid(x: float) -> float:
    small = exp(-abs(x))
    return (small if x < 0 else 1.0) / (1.0 + small)


def tanh(x: float) -> float:
    less = expm1(-2.0 * abs(x))
    return signed_as(-less / (2.0 + less), x)


def softplus(x: float) -> float:
    return max(x, 0.0) + log1p(exp(-abs(x)))


def _small_expm1(x: float) -> float:
    tail = 8.33333333e-3 + x * (1.38888889e-3 + x * 1.98412698e-4)
    return x + x * x * (0.5 + x * (0.166666667 + x * (4.16666667e-2 + x * tail)))


def _small_log1p(x: float) -> float:
    """As twice the inverse hyperbolic tangent of x / (2 + x)."""
    ratio = x / (2.0 + x)
    square = ratio * ratio
    tail = 0.666666667 + square * (0.4 + square * (0.285714286 + square * 0.222222222))
    return x - ratio * (x - square * tail)
