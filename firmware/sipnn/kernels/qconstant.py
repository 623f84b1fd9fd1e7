"""Weights as a tensor."""

from ..language import ptr8, ptr32, ptrf
from ..record import AT, CHANNELS, HEIGHT, UNIT, UNIT_END, UNIT_SIZE, WEIGHTS, WIDTH, Y


def run(op: ptr32, a8: ptr8, a32: ptr32, af: ptrf, w8: ptr8, w32: ptr32, wf: ptrf) -> None:
    start = op[UNIT] * op[UNIT_SIZE]
    end = min(op[UNIT_END] * op[UNIT_SIZE], op[Y + HEIGHT] * op[Y + WIDTH] * op[Y + CHANNELS])
    out = op[Y + AT] + start
    source = op[WEIGHTS]
    for index in range(end - start):
        a8[out + index] = w8[source + index]
