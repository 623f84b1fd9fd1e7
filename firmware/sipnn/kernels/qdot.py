"""int8 dense layer, one output at a time. The sum is kept between the parts of a long vector."""

from ..language import ptr8, ptr32, ptrf
from ..record import AT, CHANNELS, IDS, SCRATCH, UNIT, UNIT_END, UNIT_HEADER, UNIT_SIZE, WEIGHTS, X, Y
from ._tensor import store_scaled

PARTS = IDS


def run(op: ptr32, a8: ptr8, a32: ptr32, af: ptrf, w8: ptr8, w32: ptr32, wf: ptrf) -> None:
    size = op[UNIT_SIZE] - UNIT_HEADER
    kept = op[SCRATCH] >> 2
    header = op[WEIGHTS]
    for unit in range(op[UNIT], op[UNIT_END]):
        part = unit % op[PARTS]
        total = a32[kept] if part else w32[header >> 2]
        inputs = op[X + AT] + part * size
        weights = header + UNIT_HEADER
        for index in range(min(size, op[X + CHANNELS] - part * size)):
            total += ((w8[weights + index] ^ 128) - 128) * a8[inputs + index]
        a32[kept] = total
        if part == op[PARTS] - 1:
            store_scaled(a8, op[Y + AT] + unit // op[PARTS], 1, a32, kept, w32, header >> 2)
        header += op[UNIT_SIZE]
