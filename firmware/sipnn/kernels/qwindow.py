"""A sliding window, from rings in the net's own buffer, which this kernel gets in place of weights."""

from ..language import ptr8, ptr32, ptrf
from ._ring import AT, KEPT, LANES, NEW, NEW_AT, STATE_AT, take_turn


def run(op: ptr32, a8: ptr8, a32: ptr32, af: ptrf, w8: ptr8, w32: ptr32, wf: ptrf) -> None:
    oldest = take_turn(op, w8, w32)
    for lane in range(op[LANES]):
        ring = op[STATE_AT] + 4 + lane * op[KEPT]
        new = op[NEW_AT] + lane * op[NEW]
        out = op[AT] + lane * (op[KEPT] + op[NEW])
        place = oldest
        for index in range(op[NEW] if op[AT] < 0 else op[KEPT]):
            if op[AT] < 0:
                w8[ring + place] = a8[new + index]
            else:
                a8[out + index] = w8[ring + place]
            place = place + 1 if place + 1 < op[KEPT] else 0
        if op[AT] >= 0:
            for index in range(op[NEW]):
                a8[out + op[KEPT] + index] = a8[new + index]
