"""Arithmetic on floats along any strides: it also copies, fills, broadcasts, transposes and reduces."""

from ..language import ptr8, ptr32, ptrf
from ..record import ARGUMENTS, LENGTH, ROW, ROW_END, UNIT, UNIT_END, WEIGHTS
from ._codes import (
    ACCUMULATE,
    ADD,
    COPY,
    DIVIDE,
    IMMEDIATE,
    MAXIMUM,
    MINIMUM,
    MULTIPLY,
    RECTIFY,
    SLOPE,
    STREAMED,
    SUBTRACT,
)
from ._math import divide
from ._subset import float_of

_KIND = ARGUMENTS
_SOURCE = ARGUMENTS + 1
_VALUE = ARGUMENTS + 2
_Y = ARGUMENTS + 3
_X = ARGUMENTS + 4
_B = ARGUMENTS + 5
_UNIT_AXIS = ARGUMENTS + 6
_ROW_AXIS = ARGUMENTS + 7
_CHUNK = ARGUMENTS + 8
_AXES = ARGUMENTS + 9  # for each, outermost first: its length, then the strides of y, x and b


def run(op: ptr32, a8: ptr8, a32: ptr32, af: ptrf, w8: ptr8, w32: ptr32, wf: ptrf) -> None:
    b = op[_B]
    if op[_SOURCE] == STREAMED:
        b = (op[WEIGHTS] >> 2) - op[UNIT] * op[_AXES + 4 * op[_UNIT_AXIS] + 3]
    else:
        wf = af
        if op[_SOURCE] == IMMEDIATE:
            af[b] = float_of(op[_VALUE])
    _walk(op, af, wf, 0, op[_Y], op[_X], b)


def _walk(op: ptr32, af: ptrf, bf: ptrf, axis: int, y: int, x: int, b: int) -> None:
    at = _AXES + 4 * axis
    first = 0
    end = op[at]
    if axis == op[_UNIT_AXIS]:
        first = op[UNIT]
        end = op[UNIT_END]
    elif axis == op[_ROW_AXIS]:
        first = op[ROW] * op[_CHUNK]
        end = min(op[ROW_END] * op[_CHUNK], end)
    if at + 4 == op[LENGTH]:
        _line(op, af, bf, end - first, y + first * op[at + 1], x + first * op[at + 2], b + first * op[at + 3])
        return
    for index in range(first, end):
        _walk(op, af, bf, axis + 1, y + index * op[at + 1], x + index * op[at + 2], b + index * op[at + 3])


def _line(op: ptr32, af: ptrf, bf: ptrf, count: int, y: int, x: int, b: int) -> None:
    kind = op[_KIND]
    y_step = op[op[LENGTH] - 3]
    x_step = op[op[LENGTH] - 2]
    b_step = op[op[LENGTH] - 1]
    if kind == COPY and b_step == 0:
        value = bf[b]
        for index in range(count):
            af[y + index * y_step] = value
    elif kind == COPY:
        for index in range(count):
            af[y + index * y_step] = bf[b + index * b_step]
    elif kind == ADD:
        for index in range(count):
            af[y + index * y_step] = af[x + index * x_step] + bf[b + index * b_step]
    elif kind == MULTIPLY:
        for index in range(count):
            af[y + index * y_step] = af[x + index * x_step] * bf[b + index * b_step]
    elif kind == ACCUMULATE:
        for index in range(count):
            af[y + index * y_step] += af[x + index * x_step] * bf[b + index * b_step]
    elif kind == RECTIFY:
        for index in range(count):
            value = bf[b + index * b_step]
            af[y + index * y_step] = 0.0 if value < 0 else value
    else:
        for index in range(count):
            af[y + index * y_step] = _combined(kind, af[x + index * x_step], bf[b + index * b_step])


def _combined(kind: int, x: float, b: float) -> float:
    if kind == MAXIMUM:
        return b if b > x else x
    if kind == MINIMUM:
        return b if b < x else x
    if kind == SUBTRACT:
        return x - b
    if kind == SLOPE:
        return x * b if x < 0 else x
    if kind == DIVIDE:
        return divide(x, b)
    return x + abs(b)
