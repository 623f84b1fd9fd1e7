"""Expand units of 4-bit weights where they lie, from the back. A nibble becomes a byte's top half."""

from ..language import ptr8, ptr32, ptrf
from ..record import READ_SIZE, STORED_UNIT, UNIT, UNIT_END, UNIT_HEADER, UNIT_SIZE, WINDOW


def run(op: ptr32, a8: ptr8, a32: ptr32, af: ptrf, w8: ptr8, w32: ptr32, wf: ptrf) -> None:
    source = op[WINDOW] + op[READ_SIZE]
    target = op[WINDOW] + (op[UNIT_END] - op[UNIT]) * op[UNIT_SIZE]
    for _ in range(op[UNIT], op[UNIT_END]):
        for _ in range(op[STORED_UNIT] - UNIT_HEADER):
            source -= 1
            target -= 2
            pair = a8[source]
            a8[target] = pair << 4 & 240
            a8[target + 1] = pair & 240
        for _ in range(UNIT_HEADER):
            source -= 1
            target -= 1
            a8[target] = a8[source]
