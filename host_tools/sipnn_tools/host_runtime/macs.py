"""The multiply-accumulates that a loaded model does, read off its operations' records."""

import math
from collections import Counter
from collections.abc import Sequence

from sipnn.kernels._cells import CELL, FEATURES, SIZE
from sipnn.kernels._patch import GROUPS, PIXELS
from sipnn.ops._floats import check_window
from sipnn.ops.qrecurrent import GATES
from sipnn.record import (
    ARGUMENTS,
    ASKED,
    CHANNELS,
    DONE,
    HEIGHT,
    IN_WINDOW,
    KERNEL,
    KERNEL_H,
    KERNEL_W,
    LINE,
    ROW,
    ROWS,
    STRIDE_W,
    UNIT,
    UNIT_SIZE,
    UNITS,
    WHOLE,
    X,
    Y,
)
from sipnn_tools.host_runtime.net import HostNet

_FLOAT_WINDOW = 12  # fields that lead a float convolution's arguments


def macs_by_line(loaded: HostNet) -> Counter[int]:
    net = loaded.net
    op = net._op
    counts: Counter[int] = Counter()
    op[ASKED] = WHOLE
    while (due := net._proceed(op, net._table, net._arena, net._weights, net._state)) != DONE:
        if (
            due >= 0 and due % IN_WINDOW == op[KERNEL] and op[ROW] == op[UNIT] == 0
        ):  # an operation's first step
            counts[op[LINE]] += _macs(loaded.files.kernels[op[KERNEL]], op.tolist())
    return counts


def _macs(kernel: str, op: Sequence[int]) -> int:
    outputs = math.prod(op[Y + HEIGHT : Y + CHANNELS + 1])
    match kernel:
        case "qconv" | "qsparseconv":
            pixels = max(op[PIXELS], 1) if kernel == "qsparseconv" else 1
            width = op[KERNEL_W] - op[STRIDE_W] // pixels * (pixels - 1)
            return outputs * op[KERNEL_H] * width * op[X + CHANNELS] // op[GROUPS]
        case "qdepthwise" | "qninetaps":
            return outputs * op[KERNEL_H] * op[KERNEL_W]
        case "qdense" | "qdot" | "qmatmul":
            return outputs * op[X + CHANNELS]
        case "qrecurrent":
            return op[ROWS] * GATES[op[CELL]] * op[SIZE] * (op[FEATURES] + op[SIZE])
        case "convolve" | "depthwise":
            _, pixels, taps = check_window(tuple(op[ARGUMENTS:][:_FLOAT_WINDOW]), 0)
            if kernel == "depthwise":
                return pixels * op[UNIT_SIZE] * op[UNITS] // 4
            channels, _, depth = op[ARGUMENTS + _FLOAT_WINDOW + 7 :][:3]
            return pixels * taps * channels * depth
    return 0
