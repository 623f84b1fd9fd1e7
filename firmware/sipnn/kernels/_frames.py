"""Where a spectrum's frame lies, and what `ops/_spectrum.py` calls its ids."""

from ..language import ptr32
from ..record import HEIGHT, IDS, SCRATCH, WIDTH, X, Y

SIZE = IDS
BASE = IDS + 1
LENGTH = IDS + 2
HOP = IDS + 3
START = IDS + 4
REFLECT = IDS + 5
EXPONENT = IDS + 6
POWER = IDS + 7
BINS = IDS + 8
TAPS = IDS + 9


def signal_of(op: ptr32, row: int) -> int:
    return row // (op[Y + HEIGHT] // op[X + WIDTH])


def first_sample(op: ptr32, row: int) -> int:
    return op[START] + row % (op[Y + HEIGHT] // op[X + WIDTH]) * op[HOP]


def stand_in(op: ptr32, place: int, samples: int) -> int:
    """For a place outside the signal, the one that it mirrors, or -1 if it holds zero."""
    mirrored = -place if place < 0 else 2 * (samples - 1) - place
    return mirrored if op[REFLECT] and 0 <= mirrored < samples else -1


def frame_at(op: ptr32) -> int:
    """The word at which the frame's samples are gathered. It is the first half of the scratch."""
    return op[SCRATCH] >> 2


def spare_at(op: ptr32) -> int:
    """The second half."""
    size = op[SIZE]
    return frame_at(op) + size + (size if op[BASE] == 1 else 2 * size // op[BASE])
