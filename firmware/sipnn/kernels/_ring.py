"""The fields of `qwindow`, and its rings. `ops/qwindow.py` describes them."""

from ..language import ptr8, ptr32
from ..record import ARGUMENTS

AT = ARGUMENTS
NEW_AT = AT + 1
NEW = AT + 2
STATE_AT = AT + 3
LANES = AT + 4
KEPT = AT + 5
_PERIOD = AT + 6
_ZEROS = AT + 7


def take_turn(op: ptr32, w8: ptr8, w32: ptr32) -> int:
    """The place of the oldest byte. It moves on if this operation keeps."""
    oldest = w32[op[STATE_AT] >> 2] - 1
    if oldest < 0 or oldest >= op[KEPT]:
        _clear(op, w8)
        oldest = 0
    following = oldest + op[NEW] if op[AT] < 0 else oldest
    w32[op[STATE_AT] >> 2] = 1 + (following if following < op[KEPT] else following - op[KEPT])
    return oldest


def _clear(op: ptr32, w8: ptr8) -> None:
    for lane in range(op[LANES]):
        ring = op[STATE_AT] + 4 + lane * op[KEPT]
        for index in range(op[_PERIOD]):
            at = ring + index
            while at < ring + op[KEPT]:
                w8[at] = op[_ZEROS + lane * op[_PERIOD] + index]
                at += op[_PERIOD]
