"""A microphone's samples, of any width, as int16."""

from ..language import ptr8, ptr32, ptrf
from ..record import AT, HEIGHT, IDS, WIDTH, X, Y

_SIZE = IDS
_HIGH = IDS + 1
_LOW = IDS + 2
_FLIP = IDS + 3


def run(op: ptr32, a8: ptr8, a32: ptr32, af: ptrf, w8: ptr8, w32: ptr32, wf: ptrf) -> None:
    size = op[_SIZE]
    flip = op[_FLIP]
    mask = 0 if op[_LOW] < 0 else 255
    high = op[X + AT] + op[_HIGH]
    low = op[X + AT] + max(op[_LOW], 0)
    for out in range(op[Y + AT], op[Y + AT] + 2 * op[Y + HEIGHT] * op[Y + WIDTH], 2):
        a8[out] = a8[low] & mask
        a8[out + 1] = a8[high] ^ flip
        low += size
        high += size
