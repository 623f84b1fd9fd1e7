"""The walk through the table that makes a run. Joined with a model's kernels, it calls them itself."""

from ..language import const, ptr8, ptr32
from ..record import (
    AFTER_STATE,
    AHEAD_SHIFT,
    ASKED,
    BAND,
    BAND_END,
    BAND_START,
    BEGUN,
    BETWEEN_STEPS,
    BUDGET,
    CALL_AGAIN,
    CHANNELS,
    CODE,
    COMPUTE,
    CYCLES_SHIFT,
    DECODE,
    DECODER,
    DIVISIBLE,
    DONE,
    FLAGS,
    GROUP,
    HAS_TENSORS,
    IN_PLACE,
    IN_WINDOW,
    JOINED,
    JOINS,
    KERNEL,
    KERNEL_FACTS,
    KERNEL_H,
    KERNEL_W,
    LAG,
    NEXT,
    ON_STATE,
    PAUSED,
    PENDING,
    PERIOD,
    PUT_OFF,
    READ,
    READ_AT,
    READ_SIZE,
    RESIDENT,
    ROW,
    ROW_END,
    ROWS,
    RUN,
    RUN_CYCLES,
    SLICE,
    SLIDES,
    STAGE,
    STEP_CYCLES,
    STORED_AT,
    STORED_UNIT,
    TABLE_SIZE,
    TICK,
    UNIT,
    UNIT_END,
    UNIT_SIZE,
    UNITS,
    UNREAD,
    WEIGHTS,
    WHOLE,
    WIDTH,
    WINDOW,
    Y,
)
from ._table import unpack_whole

# Rough costs, which only decide how often a run pauses. Work is counted in multiply-accumulates.
_CYCLES_OF_A_STEP = const(600)
_CYCLES_OF_A_BYTE_READ = const(5)
_WORK_OF_AN_OUTPUT = const(6)
_PIXELS_OF_A_FLOAT_ROW = const(16)
_PIXELS_OF_A_FLOAT_TILE = const(4)  # the row of a float convolution
_MOST_WORK = const(1 << 19)  # times the cycles of any kernel, it stays within 31 bits
_LONGEST_STEP = 3 * RUN_CYCLES // 4
_LONGEST_SLIDING_STEP = 2 * RUN_CYCLES  # shorter ones cost a convolution time, as each gathers its inputs


def proceed(op: ptr32, table: ptr8, a8: ptr8, w8: ptr8, state: ptr8) -> int:
    """Go on until the interpreter is needed. Return what it is to do, which may be a kernel's index.

    IN_WINDOW is added to that index if the kernel's weights are in the arena.
    """
    if op[ASKED]:
        _begin(op)
    spent = 0
    while True:
        if op[STAGE] < DECODE:
            if op[BUDGET] < 0 and op[STAGE] == BETWEEN_STEPS and _has_more(op):
                if op[RUN] != WHOLE:
                    op[BEGUN] = op[RUN]
                    return PAUSED
                op[BUDGET] = RUN_CYCLES >> 1
                return CALL_AGAIN
            read = _next_step(op, table)
            if read < 0:
                op[BUDGET] = RUN_CYCLES >> 1
                return DONE
            op[STAGE] = DECODE if read and op[DECODER] else COMPUTE
            if read:
                return READ
        kernel = op[DECODER] - 1
        if op[STAGE] == COMPUTE:
            kernel = op[KERNEL]
            cycles = _take_work(op, op[KERNEL_FACTS + kernel])
            if spent and spent + cycles > RUN_CYCLES:
                return CALL_AGAIN
            spent += cycles
            op[BUDGET] = op[BUDGET] - cycles
        facts = op[KERNEL_FACTS + kernel]
        op[STAGE] = COMPUTE if op[STAGE] == DECODE else AFTER_STATE if facts & ON_STATE else BETWEEN_STEPS
        op[CODE] = facts & 255
        in_window = 0 if facts & ON_STATE or _is_in_place(op) else IN_WINDOW
        if facts & JOINED == 0:
            return kernel + in_window
        _call_kernel(op, a8, state if facts & ON_STATE else a8 if in_window else w8)


def _begin(op: ptr32) -> None:
    run = op[ASKED]
    if run != op[BEGUN]:
        for index in range(TABLE_SIZE):
            op[index] = 0
        op[UNITS] = 0
        op[PUT_OFF] = 0
        op[FLAGS] = 0
        op[STAGE] = BETWEEN_STEPS
    if run == WHOLE:
        op[STEP_CYCLES] = RUN_CYCLES  # its BUDGET is ready, unless `sipnn bench` has cut that short
    else:
        op[BUDGET] = op[STEP_CYCLES] >> 1  # the step that uses it up may take as long again
    op[RUN] = run
    op[BEGUN] = 0  # so that a run does not go on after an exception
    op[ASKED] = 0


def _has_more(op: ptr32) -> int:
    return op[TABLE_SIZE] - op[NEXT] | op[PENDING] | op[BAND_END] - op[ROW_END] | op[UNITS] - op[UNIT_END]


def _call_kernel(op: ptr32, a8: ptr8, w8: ptr8) -> None:
    """Joining puts in its place a call of the kernel whose number is op[CODE]."""


def _next_step(op: ptr32, table: ptr8) -> int:
    """Set the first row and a slice of the weights. Return the bytes to read first, or -1 after the last."""
    read = 0
    if op[ROW_END] < op[BAND_END]:
        op[ROW] = op[ROW_END]
    elif op[PUT_OFF]:
        op[ROW] = op[BAND_START]
        op[WEIGHTS] = op[WEIGHTS] + (op[UNIT_END] - op[UNIT]) * op[UNIT_SIZE]
        op[UNIT] = op[UNIT_END]
        op[UNIT_END] = op[UNIT] + op[PUT_OFF]
        op[PUT_OFF] = 0
    else:
        if op[UNIT_END] < op[UNITS]:
            op[UNIT] = op[UNIT_END]
        elif _next_band(op, table):
            op[UNIT] = 0
        else:
            return -1
        op[ROW] = op[BAND_START]
        at = op[STORED_AT] + op[UNIT] * op[STORED_UNIT]
        if _is_in_place(op):
            op[UNIT_END] = op[UNITS]
            op[WEIGHTS] = at
        else:
            op[UNIT_END] = min(op[UNIT] + op[SLICE], op[UNITS])
            op[WEIGHTS] = op[WINDOW]
            if op[FLAGS] & (op[UNREAD] | RESIDENT if op[ROW] else op[UNREAD]) == 0:
                read = (op[UNIT_END] - op[UNIT]) * op[STORED_UNIT] + (op[FLAGS] >> AHEAD_SHIFT)
                op[READ_AT] = at
                op[READ_SIZE] = read
    op[BUDGET] = max(op[BUDGET], 0) - min(read, _MOST_WORK) * _CYCLES_OF_A_BYTE_READ
    return read


def _take_work(op: ptr32, facts: int) -> int:
    """Take rows for about STEP_CYCLES, or one. If that is long, put off some units. Return their cycles.

    To call it again for the same step changes nothing.
    """
    cycles = facts >> CYCLES_SHIFT
    rows = op[BAND_END] - op[ROW]
    units = op[UNIT_END] - op[UNIT]
    width = _PIXELS_OF_A_FLOAT_TILE if facts & DIVISIBLE else _PIXELS_OF_A_FLOAT_ROW
    outputs = _PIXELS_OF_A_FLOAT_ROW * 4
    if facts & HAS_TENSORS:
        width = min(op[Y + WIDTH], 1024)
        outputs = min(op[Y + CHANNELS], 4096)
        if facts & SLIDES and units == 0:
            outputs *= min(op[KERNEL_H], 64) * min(op[KERNEL_W], 64)
    together = _rows_together(op, facts, width)
    if facts & DIVISIBLE and units > 1 and op[ROW] == op[BAND_START]:
        unit = min(min(op[UNIT_SIZE], _MOST_WORK) * width * min(together, rows), _MOST_WORK) * cycles
        units = min(units, max((_LONGEST_SLIDING_STEP if facts & SLIDES else _LONGEST_STEP) // unit, 1))
        op[PUT_OFF] = op[PUT_OFF] + op[UNIT_END] - op[UNIT] - units
        op[UNIT_END] = op[UNIT] + units
    work = min(max(units * op[UNIT_SIZE], outputs * _WORK_OF_AN_OUTPUT), _MOST_WORK)
    row = min(work * width, _MOST_WORK) * cycles
    if rows > 1:
        rows = min(rows, max(op[STEP_CYCLES] // row, 1) + together - 1 & -together)
    op[ROW_END] = op[ROW] + rows
    return _CYCLES_OF_A_STEP + min(row, 1 << 26) * rows


def _rows_together(op: ptr32, facts: int, width: int) -> int:
    """A power of two. Kernels take four pixels at a time."""
    return 4 if op[STEP_CYCLES] and width & 3 and width < 32 else 1


def _is_in_place(op: ptr32) -> int:
    return 0 if op[DECODER] else op[IN_PLACE]


def _next_band(op: ptr32, table: ptr8) -> int:
    while True:
        if op[FLAGS] & JOINS == 0:  # the group's last operation has had its turn
            if op[PENDING]:
                op[TICK] = op[TICK] + 1
                op[NEXT] = op[GROUP]
            else:
                op[TICK] = 0
                op[GROUP] = op[NEXT]
            op[PENDING] = 0
        if op[NEXT] == op[TABLE_SIZE]:
            return 0
        unpack_whole(op, table)  # as the proof has shown
        progress = op[TICK] * op[BAND] - op[LAG]
        start = max(progress, 0)
        end = max(progress + op[BAND], 0)
        if op[PERIOD] > 1:  # which is rare, and some cores divide slowly
            start //= op[PERIOD]
            end //= op[PERIOD]
        op[BAND_START] = start
        op[BAND_END] = min(end, op[ROWS])
        if op[BAND_END] < op[ROWS]:
            op[PENDING] = 1
        if op[BAND_START] < op[BAND_END]:
            return 1
