"""Float pooling. An axis with no taps is adaptive: its windows share the input out evenly."""

from ..language import ptr8, ptr32, ptrf
from ..record import ROW, ROW_END
from ._axes import ACROSS, AFTER_AXES, DOWN, OUTPUTS, PAD, SIZE, STRIDE, TAPS
from ._math import LARGEST, divide

_Y = AFTER_AXES
_X = _Y + 1
_CHANNELS = _Y + 2
_CHUNK = _Y + 3  # channels in a row
_AVERAGE = _Y + 4
_COUNT_PADS = _Y + 5


def run(op: ptr32, a8: ptr8, a32: ptr32, af: ptrf, w8: ptr8, w32: ptr32, wf: ptrf) -> None:
    width = op[ACROSS + SIZE]
    plane = op[DOWN + SIZE] * width
    out_plane = op[DOWN + OUTPUTS] * op[ACROSS + OUTPUTS]
    for row in range(op[DOWN + OUTPUTS]):
        top = _edge(op, DOWN, row, 0)
        bottom = _edge(op, DOWN, row, 1)
        for column in range(op[ACROSS + OUTPUTS]):
            left = _edge(op, ACROSS, column, 0)
            right = _edge(op, ACROSS, column, 1)
            area = float(bottom - top) * float(right - left)
            if op[_COUNT_PADS]:
                area = float(op[DOWN + TAPS]) * float(op[ACROSS + TAPS])
            y = op[_Y] + row * op[ACROSS + OUTPUTS] + column
            for channel in range(op[ROW] * op[_CHUNK], min(op[ROW_END] * op[_CHUNK], op[_CHANNELS])):
                x = op[_X] + channel * plane
                value = 0.0 if op[_AVERAGE] else -LARGEST
                for line in range(top, bottom):
                    if op[_AVERAGE]:
                        for at in range(x + line * width + left, x + line * width + right):
                            value += af[at]
                    else:
                        for at in range(x + line * width + left, x + line * width + right):
                            value = max(value, af[at])
                af[y + channel * out_plane] = divide(value, area) if op[_AVERAGE] else value


def _edge(op: ptr32, axis: int, index: int, far: int) -> int:
    """Where a window starts or, if `far` is 1, ends within the input."""
    size = op[axis + SIZE]
    if op[axis + TAPS] == 0:
        return (size * (index + far) + far * (op[axis + OUTPUTS] - 1)) // op[axis + OUTPUTS]
    return min(max(index * op[axis + STRIDE] - op[axis + PAD] + far * op[axis + TAPS], 0), size)
