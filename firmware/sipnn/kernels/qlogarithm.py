"""Logarithms of float32, by integer arithmetic on its bytes."""

from ..language import ptr8, ptr32, ptrf
from ..record import IDS, ROW, ROW_END, WIDTH, X, Y
from ._float_bits import half_at
from ._float_tensor import float_row_at
from ._tensor import row_at

_ADDS = IDS
_ONE = 1 << 23
LOG_BITS = 9


def run(op: ptr32, a8: ptr8, a32: ptr32, af: ptrf, w8: ptr8, w32: ptr32, wf: ptrf) -> None:
    for y in range(op[ROW], op[ROW_END]):
        source = float_row_at(op, X, y) << 2
        out = row_at(op, Y, y)
        for _ in range(op[Y + WIDTH]):
            high = half_at(a8, source + 2)
            digits = (high & 127 | 128) << 16 | half_at(a8, source)
            twos = (high >> 7 & 255) - 127
            if twos < 0:
                digits = _ONE + (digits >> min(-twos, 24)) * op[_ADDS]
                twos = 0
            else:
                digits += (_ONE >> min(twos, 24)) * op[_ADDS]
            if digits >= 2 * _ONE:
                digits >>= 1
                twos += 1
            level = min((twos << LOG_BITS) + _log_of_one_plus(digits - _ONE >> 9), 65535)
            a8[out] = level & 255
            a8[out + 1] = level >> 8
            source += 4
            out += 2


def _log_of_one_plus(part: int) -> int:
    """`part` has 14 bits of fraction. A fitted polynomial gives the curve's height above its chord."""
    bulge = 7177 + (part * ((part * 1316 >> 14) - 3878) >> 14)
    return part + ((part * (16384 - part) >> 14) * bulge >> 14) + 17 >> 14 - LOG_BITS
