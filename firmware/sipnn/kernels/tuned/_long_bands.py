"""Xtensa's convolution widens its weights again for each step. So a step has more rows, and fewer units."""

from ...language import ptr32
from ...record import DIVISIBLE, PAD_VALUE, RUN_CYCLES, SLIDES, STEP_CYCLES, UNIT_SIZE

_PIXELS = 128  # that make the widening a small part of the work


def rows_together(op: ptr32, facts: int, width: int) -> int:
    rows = 4 if op[STEP_CYCLES] and width & 3 and width < 32 else 1
    if facts & SLIDES == 0 or facts & DIVISIBLE == 0 or op[STEP_CYCLES] < RUN_CYCLES:
        return rows
    if op[UNIT_SIZE] and op[PAD_VALUE] == 0:  # other padding takes tiles, which gather again for each step
        while rows * width < min(_PIXELS, RUN_CYCLES // 4 // op[UNIT_SIZE]):
            rows *= 2
    return rows
