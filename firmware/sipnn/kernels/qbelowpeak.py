"""Limits how far logarithms lie below the greatest of them."""

from ..language import ptr8, ptr32, ptrf
from ..record import AT, HEIGHT, IDS, WIDTH, X, Y
from ._float_bits import half_at

_REACH = IDS
_RELATIVE = IDS + 1


def run(op: ptr32, a8: ptr8, a32: ptr32, af: ptrf, w8: ptr8, w32: ptr32, wf: ptrf) -> None:
    source = op[X + AT]
    out = op[Y + AT]
    size = 2 * op[Y + HEIGHT] * op[Y + WIDTH]
    peak = 0
    for at in range(0, size, 2):
        peak = max(peak, half_at(a8, source + at))
    lowest = peak - op[_REACH]
    origin = lowest * op[_RELATIVE]
    for at in range(0, size, 2):
        level = max(half_at(a8, source + at), lowest) - origin
        a8[out + at] = level & 255
        a8[out + at + 1] = level >> 8 & 255
