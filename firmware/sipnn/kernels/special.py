"""The functions that few models use, apart from `function` so that they seldom take heap."""

from ..language import ptr8, ptr32, ptrf
from ..record import ROW, ROW_END
from ._codes import (
    ACOS,
    ACOSH,
    ASIN,
    ASINH,
    ATAN,
    ATAN2,
    ATANH,
    CEIL,
    COS,
    COSH,
    EXPM1,
    FLOOR,
    FLOOR_DIVIDE,
    FMOD,
    LOG1P,
    LOG10,
    POWER,
    RECIPROCAL,
    REMAINDER,
    ROUND,
    SHRINK,
    SIGN,
    SIN,
    SINH,
    TAN,
    TRUNCATE,
)
from ._map import CHUNK, COUNT, FIRST, KIND_AT, OPERAND_AT, SECOND, X_AT, Y_AT
from ._math import LARGEST, divide, exp, expm1, log, log1p, not_a_number, signed_as, softplus
from ._subset import float_of, sqrt
from ._trigonometry import acosh, angle, asinh, cosh, sine, sinh

_WHOLE = 8388608.0  # every float32 from here on is a whole number


def run(op: ptr32, a8: ptr8, a32: ptr32, af: ptrf, w8: ptr8, w32: ptr32, wf: ptrf) -> None:
    kind = op[KIND_AT]
    for index in range(op[ROW] * op[CHUNK], min(op[ROW_END] * op[CHUNK], op[COUNT])):
        x = af[op[X_AT] + index]
        first = float_of(op[FIRST]) if op[OPERAND_AT] < 0 else af[op[OPERAND_AT] + index]
        af[op[Y_AT] + index] = (
            _of_one(kind, x, first, float_of(op[SECOND])) if kind < POWER else _of_two(kind, x, first)
        )


def _of_one(kind: int, x: float, a: float, b: float) -> float:
    if kind == FLOOR:
        return _floor(x)
    if kind == CEIL:
        return -_floor(-x)
    if kind == ROUND:
        return _round(x)
    if kind == TRUNCATE:
        return signed_as(_floor(abs(x)), x)
    if kind == SIGN:
        return signed_as(1.0, x) if abs(x) > 0 else x
    if kind == RECIPROCAL:
        return divide(1.0, x)
    if kind == SIN:
        return sine(x, 0)
    if kind == COS:
        return sine(x, 1)
    if kind == TAN:
        return divide(sine(x, 0), sine(x, 1))
    if kind == ASIN:
        return angle(x, sqrt((1.0 - x) * (1.0 + x)))
    if kind == ACOS:
        return angle(sqrt((1.0 - x) * (1.0 + x)), x)
    if kind == ATAN:
        return angle(x, 1.0)
    if kind == SINH:
        return sinh(x)
    if kind == COSH:
        return cosh(x)
    if kind == ASINH:
        return asinh(x)
    if kind == ACOSH:
        return acosh(x)
    if kind == ATANH:
        return 0.5 * (log1p(x) - log1p(-x))
    if kind == EXPM1:
        return expm1(x)
    if kind == LOG1P:
        return log1p(x)
    if kind == LOG10:
        return 0.434294482 * log(x)
    if kind == SHRINK:
        return x + a if x < -b else x - a if x > b else 0.0
    return 1.0 if x > a else 0.0


def _of_two(kind: int, x: float, y: float) -> float:
    if kind == POWER:
        return _power(x, y)
    if kind == ATAN2:
        return angle(x, y)
    if kind == FMOD:
        return _modulo(x, abs(y))
    if kind == REMAINDER:
        rest = _modulo(x, 2.0 * abs(y))
        return rest - y * _round(divide(rest, y))
    if kind == FLOOR_DIVIDE:
        return _floor(divide(x, y))
    return max(x, y) + softplus(-abs(x - y))


def _floor(x: float) -> float:
    if not abs(x) < _WHOLE:
        return x
    whole = float(int(x))
    return whole - 1.0 if whole > x else whole


def _round(x: float) -> float:
    """Halves go to the even neighbour."""
    if not abs(x) < _WHOLE:
        return x
    whole = int(abs(x))
    rest = abs(x) - float(whole)
    if rest > 0.5 or (rest == 0.5 and whole & 1):
        whole += 1
    return signed_as(float(whole), x)


def _power(x: float, y: float) -> float:
    if y == _floor(y):
        if abs(y) <= 16:
            base = divide(1.0, x) if y < 0 else x
            product = 1.0
            for _ in range(int(abs(y))):
                product *= base
            return product
        size = 1.0 if abs(x) == 1 else exp(y * log(abs(x)))
        return size if 0.5 * y == _floor(0.5 * y) else signed_as(size, x)
    return 1.0 if x == 1 else exp(y * log(-x if x < -LARGEST else x))


def _modulo(x: float, size: float) -> float:
    """Exact, by long division."""
    rest = abs(x)
    if not (rest <= LARGEST and size > 0):
        return not_a_number()
    part = size
    while 2.0 * part <= rest:
        part *= 2.0
    while rest >= size:
        if rest >= part:
            rest -= part
        part *= 0.5
    return signed_as(rest, x)
