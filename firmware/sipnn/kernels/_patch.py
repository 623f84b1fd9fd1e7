"""The input under one row of a convolution's kernel."""

from ..language import ptr8, ptr32
from ..record import CHANNELS, DILATION_W, IDS, KERNEL_W, PAD_VALUE, WIDTH, X

GROUPS = IDS + 9
OFFSET = IDS + 10  # this and the next, of QSparseConv alone
PIXELS = IDS + 11


def last_whole_line(op: ptr32) -> int:
    """A line can be read where it lies if it starts between column 0 and this one."""
    return op[X + WIDTH] - op[KERNEL_W] if op[KERNEL_W] == 1 or op[GROUPS] | op[DILATION_W] == 1 else -1


def gather(op: ptr32, a8: ptr8, target: int, row: int, left: int, depth: int) -> None:
    """Copy `depth` channels of each column, padding included. `row` is the first channel's address, or -1."""
    for _ in range(op[KERNEL_W]):
        if row >= 0 and 0 <= left < op[X + WIDTH]:
            source = row + left * op[X + CHANNELS]
            for channel in range(depth):
                a8[target + channel] = a8[source + channel]
        else:
            for channel in range(depth):
                a8[target + channel] = op[PAD_VALUE]
        target += depth
        left += op[DILATION_W]
