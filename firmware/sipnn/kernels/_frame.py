"""What the portable and the tuned `qframe` share. `ops/qframe.py` gives the arithmetic."""

from ..language import const, ptr32
from ..record import CHANNELS, IDS, READ_AT, ROW, SCRATCH, WIDTH, Y
from ._subset import outline

FORMAT = IDS
FRAME_HEIGHT = IDS + 1
LEFT = IDS + 2
TOP = IDS + 3
STEP = IDS + 4
MIX = IDS + 5  # for each channel, three gains and an offset

RGB565 = const(0)
RGB565BE = const(1)
RGB888 = const(2)
YUV422 = const(3)
GREY = const(4)
LUMA = const(5)  # the Y of YUV422

PLACE_BITS = const(18)
FRACTION = const((1 << PLACE_BITS) - 1)
GAIN_BITS = const(19)

# The scratch, in words: MIX for narrow boxes, MIX for wide ones, and three sums for each box of a row.
WIDE = const(16)
SUMS = const(2 * WIDE)

_MOST_COUNT = const(1024)  # a gain that is divided by more would be too coarse


def box_top(op: ptr32, y: int) -> int:
    return op[TOP] + y * op[STEP] >> PLACE_BITS


def first_box(op: ptr32) -> int:
    """No earlier row of the band needs the rows that the kernel has."""
    return max(op[ROW], max((op[READ_AT] << PLACE_BITS) - op[TOP], 0) // op[STEP])


@outline
def divide_gains(op: ptr32, a32: ptr32, rows: int) -> None:
    """By the pixels in a box. A row's boxes have two widths."""
    scratch = op[SCRATCH] >> 2
    width = op[STEP] >> PLACE_BITS
    drop = 0
    while width * rows >> drop > _MOST_COUNT:
        drop += 1
    if drop:
        for index in range(scratch + SUMS, scratch + SUMS + 3 * op[Y + WIDTH]):
            a32[index] = a32[index] >> drop
    narrow = max(width * rows + (1 << drop >> 1) >> drop, 1)
    wide = width * rows + rows + (1 << drop >> 1) >> drop
    for index in range(4 * op[Y + CHANNELS]):
        gain = op[MIX + index]
        if gain == 0 or index & 3 == 3:
            a32[scratch + index] = gain
            a32[scratch + WIDE + index] = gain
        else:
            a32[scratch + index] = _share(gain, narrow)
            a32[scratch + WIDE + index] = _share(gain, wide)


def _share(gain: int, count: int) -> int:
    share = (abs(gain) + (count >> 1)) // count
    return share if gain > 0 else 0 - share
