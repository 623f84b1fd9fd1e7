"""Bytes of state from the net's own buffer, which this kernel gets in place of weights, or back to it."""

from ..language import ptr8, ptr32, ptrf
from ..record import ARGUMENTS, LENGTH
from ._subset import misalignment, outline

KEEPS = ARGUMENTS
# Then, for each state:
AT = 0
STATE_AT = 1
SIZE = 2
ZERO = 3
NEW_AT = 4
NEW_SIZE = 5


def run(op: ptr32, a8: ptr8, a32: ptr32, af: ptrf, w8: ptr8, w32: ptr32, wf: ptrf) -> None:
    for move in range(KEEPS + 1, op[LENGTH], 6):
        at = op[move + AT]
        size = op[move + SIZE]
        if op[KEEPS]:
            _copy(w8, w32, op[move + STATE_AT], a8, a32, at, size, op[move + ZERO])
        else:
            _copy(a8, a32, at, w8, w32, op[move + STATE_AT], size, op[move + ZERO])
            _copy(a8, a32, at + size, a8, a32, op[move + NEW_AT], op[move + NEW_SIZE], 0)


@outline
def _copy(y8: ptr8, y32: ptr32, out: int, x8: ptr8, x32: ptr32, at: int, size: int, flip: int) -> None:
    done = 0
    # Bytecode, whose misalignment is -1, would allocate for a word beyond 31 bits.
    if (out | at | misalignment(y8) | misalignment(x8)) & 3 == 0:
        done = size & -4
        flips = flip * 0x01010101
        source = at >> 2
        for word in range(out >> 2, (out + done) >> 2):
            y32[word] = x32[source] ^ flips
            source += 1
    for index in range(done, size):
        y8[out + index] = x8[at + index] ^ flip
