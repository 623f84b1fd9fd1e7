"""The part of the proof that records share. A field may be any int32, so nothing is multiplied unchecked."""

from ..language import const, ptr32
from ..record import (
    AHEAD_SHIFT,
    AT,
    BAND,
    CHANNELS,
    DECODER,
    DECODER_ARGUMENT,
    DILATION_H,
    FLAGS,
    HEIGHT,
    KERNEL,
    KERNEL_H,
    LAG,
    LENGTH,
    MAX_TICKS,
    PAD_TOP,
    PAD_VALUE,
    PERIOD,
    READ_EARLIER,
    RING,
    ROWS,
    SCRATCH,
    SCRATCH_SIZE,
    SLICE,
    STORED_AT,
    STORED_UNIT,
    STRIDE_H,
    UNIT_SIZE,
    UNITS,
    WIDTH,
    WINDOW,
    Y,
)

_FARTHEST = const((1 << 29) - 1)


def head_is_sound(op: ptr32, end: int, weights_size: int) -> int:
    if op[LENGTH] <= SCRATCH_SIZE:
        return 0
    for index in range(KERNEL, DECODER_ARGUMENT):
        if op[index] < 0:
            return 0
    if not (0 < op[BAND] <= MAX_TICKS and _fits(op[LAG], op[ROWS], op[PERIOD], MAX_TICKS)):
        return 0
    if op[FLAGS] >= READ_EARLIER and (op[DECODER] or op[SLICE] != op[UNITS] or op[UNITS] == 0):
        return 0
    if op[UNITS] == 0:
        return 1
    ahead = op[FLAGS] >> AHEAD_SHIFT
    if op[DECODER] == 0 and (op[STORED_UNIT] != op[UNIT_SIZE] or (op[STORED_AT] | op[UNIT_SIZE]) & 3):
        return 0
    if op[SLICE] > op[UNITS] or op[STORED_UNIT] > op[UNIT_SIZE] or op[WINDOW] & 3:
        return 0
    if _fits(op[STORED_AT], op[UNITS], op[STORED_UNIT], weights_size - ahead) == 0:
        return 0
    return _fits(op[WINDOW], op[SLICE], op[UNIT_SIZE], end - ahead)


def tensors_are_sound(op: ptr32, form: int, end: int) -> int:
    bands = form & 1
    items = form >> 4
    scratch = op[SCRATCH]
    if (scratch | op[SCRATCH_SIZE]) < 0 or scratch & 3 or op[SCRATCH_SIZE] > end - scratch:
        return 0
    if op[ROWS] != (op[Y + HEIGHT] if bands else 1):
        return 0
    tensor = Y
    while items:
        at = op[tensor + AT]
        ring = op[tensor + RING]
        if tensor + 5 > op[LENGTH] or at < 0 or at & 3 or ring > op[tensor + HEIGHT]:
            return 0
        if bands == 0 and ring != op[tensor + HEIGHT]:
            return 0
        size = items & 15
        for axis in range(3):
            count = op[tensor + (RING if axis == 0 else WIDTH if axis == 1 else CHANNELS)]
            if _fits(at, count, size, end) == 0:
                return 0
            size *= count
        # Kernels keep addresses in their scratch, so their output must not be able to change it.
        if tensor == Y and op[SCRATCH_SIZE] and scratch < at + size and at < scratch + op[SCRATCH_SIZE]:
            return 0
        tensor += 5
        items >>= 4
    return _window_is_sound(op) if form & 2 else 1


def _window_is_sound(op: ptr32) -> int:
    """No row or column that a kernel computes on its way can overflow."""
    if op[LENGTH] < PAD_VALUE:
        return 0
    for axis in range(2):
        reach = op[PAD_TOP + axis]
        if reach < 0 or _fits(reach, op[KERNEL_H + axis], op[DILATION_H + axis], _FARTHEST) == 0:
            return 0
        reach += op[KERNEL_H + axis] * op[DILATION_H + axis]
        if _fits(reach, op[Y + HEIGHT + axis], op[STRIDE_H + axis], _FARTHEST) == 0:
            return 0
    return 1


def _fits(at: int, count: int, size: int, end: int) -> int:
    return 1 if count > 0 and size > 0 and at <= end and count <= (end - at) // size else 0
