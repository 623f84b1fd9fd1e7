"""int8 global average."""

from ..language import ptr8, ptr32, ptrf
from ..record import AT, CHANNELS, HEIGHT, IDS, WIDTH, X, Y

_MULTIPLIER = IDS
_OFFSET = IDS + 1
_SHIFT = IDS + 2


def run(op: ptr32, a8: ptr8, a32: ptr32, af: ptrf, w8: ptr8, w32: ptr32, wf: ptrf) -> None:
    channels = op[X + CHANNELS]
    count = op[X + HEIGHT] * op[X + WIDTH]
    coarse = 0
    while count >> coarse > 128:
        coarse += 1
    reciprocal = ((1 << 20 + coarse) + (count >> 1)) // count
    for channel in range(channels):
        total = 0
        at = op[X + AT] + channel
        for _ in range(count):
            total += a8[at]
            at += channels
        mean = ((total + (1 << coarse >> 1) >> coarse) * reciprocal + 2048) >> 12  # with 8 bits of fraction
        a8[op[Y + AT] + channel] = max(0, min((mean * op[_MULTIPLIER] + op[_OFFSET]) >> op[_SHIFT], 255))
