"""The activations and common functions, on consecutive floats."""

from ..language import ptr8, ptr32, ptrf
from ..record import ROW, ROW_END
from ._codes import (
    ABS,
    CELU,
    DEVIATION,
    ELU,
    ERF,
    EXP,
    FAST_GELU,
    GELU,
    HARD_SIGMOID,
    HARD_SWISH,
    LEVEL,
    LOG,
    MISH,
    RSQRT,
    SIGMOID,
    SOFTPLUS,
    SQRT,
    SWISH,
    TANH,
)
from ._map import CHUNK, COUNT, FIRST, KIND_AT, SECOND, X_AT, Y_AT
from ._math import divide, exp, expm1, log, sigmoid, signed_as, softplus, tanh
from ._subset import float_of, sqrt


def run(op: ptr32, a8: ptr8, a32: ptr32, af: ptrf, w8: ptr8, w32: ptr32, wf: ptrf) -> None:
    first = float_of(op[FIRST])
    second = float_of(op[SECOND])
    for index in range(op[ROW] * op[CHUNK], min(op[ROW_END] * op[CHUNK], op[COUNT])):
        af[op[Y_AT] + index] = _value(op[KIND_AT], af[op[X_AT] + index], first, second)


def _value(kind: int, x: float, a: float, b: float) -> float:
    if kind == EXP:
        return exp(x)
    if kind == SIGMOID:
        return sigmoid(x)
    if kind == TANH:
        return tanh(x)
    if kind == SWISH:
        return x * sigmoid(x)
    if kind == HARD_SIGMOID:
        return min(max(a * x + b, 0.0), 1.0)
    if kind == HARD_SWISH:
        return x * min(max(a * x + b, 0.0), 1.0)
    if kind == ELU:
        return b * (a * expm1(x) if x < 0 else x)
    if kind == CELU:
        return a * expm1(divide(x, a)) if x < 0 else x
    if kind == GELU:
        tail = 0.5 * _erfc(0.707106781 * abs(x))
        return x * (tail if x < 0 else 1.0 - tail)
    if kind == FAST_GELU:
        return x * sigmoid(x * (1.59576912 + 7.13548163e-2 * x * x))
    if kind == MISH:
        return x * tanh(softplus(x))
    if kind == SOFTPLUS:
        return softplus(x)
    if kind == ERF:
        return _erf(x)
    if kind == LOG:
        return log(x)
    if kind == SQRT:
        return sqrt(x)
    if kind == RSQRT:
        return divide(1.0, sqrt(x))
    if kind == ABS:
        return abs(x)
    if kind == LEVEL:
        return _level(x)
    if kind == DEVIATION:
        return 1e-4 if x + a == 0 else sqrt(x + a)
    return 0.0 if x == 0 else 1.0 / x


def _erf(x: float) -> float:
    if abs(x) > 0.5:
        return signed_as(1.0 - _erfc(abs(x)), x)
    square = x * x
    tail = 2.68661706e-2 - square * (5.22397763e-3 - square * 8.54832702e-4)
    return x * (1.12837917 - square * (0.376126389 - square * (0.112837917 - square * tail)))


def _erfc(x: float) -> float:
    """For x >= 0: the usual Chebyshev fit, whose relative error is below 1.2e-7."""
    t = 2.0 / (2.0 + x)
    tail = 0.27886807 + t * (-1.13520398 + t * (1.48851587 + t * (-0.82215223 + t * 0.17087277)))
    fit = -1.26551223 + t * (1.00002368 + t * (0.37409196 + t * (0.09678418 + t * (-0.18628806 + t * tail))))
    return t * exp(fit - x * x)


def _level(x: float) -> float:
    if not abs(x) < 127:
        return signed_as(127.0, x)
    whole = float(int(x))
    return whole + signed_as(1.0, x) if abs(x - whole) >= 0.5 else whole
