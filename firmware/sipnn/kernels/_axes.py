"""How the record of a float sliding window describes an axis. The vertical one comes first."""

from ..record import ARGUMENTS

SIZE = 0
OUTPUTS = 1
TAPS = 2
STRIDE = 3
DILATION = 4
PAD = 5

DOWN = ARGUMENTS
ACROSS = DOWN + 6
AFTER_AXES = ACROSS + 6
