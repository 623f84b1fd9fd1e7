"""Float depthwise convolution with zero pads, added to what the output holds, four channels at a time."""

from ..language import ptr8, ptr32, ptrf
from ..record import ROW, ROW_END, UNIT, UNIT_END, UNIT_SIZE, WEIGHTS
from ._axes import ACROSS, AFTER_AXES, DILATION, DOWN, OUTPUTS, PAD, SIZE, STRIDE, TAPS

_Y = AFTER_AXES
_X = _Y + 1
_MULTIPLIER = _Y + 2  # outputs for each input channel
_CHUNK = _Y + 3  # output rows in a row of the schedule


def run(op: ptr32, a8: ptr8, a32: ptr32, af: ptrf, w8: ptr8, w32: ptr32, wf: ptrf) -> None:
    taps = op[DOWN + TAPS] * op[ACROSS + TAPS]
    first = op[UNIT] * ((op[UNIT_SIZE] >> 2) // taps)
    end = op[UNIT_END] * ((op[UNIT_SIZE] >> 2) // taps)
    for channel in range(first, end, 4):
        _four(op, af, channel, min(3, end - 1 - channel), wf, (op[WEIGHTS] >> 2) + (channel - first) * taps)


def _four(op: ptr32, af: ptrf, channel: int, last: int, wf: ptrf, w0: int) -> None:
    """Lanes after `last` repeat its work, and are not stored."""
    width = op[ACROSS + SIZE]
    kernel_w = op[ACROSS + TAPS]
    taps = op[DOWN + TAPS] * kernel_w
    plane = op[DOWN + SIZE] * width
    out_plane = op[DOWN + OUTPUTS] * op[ACROSS + OUTPUTS]
    dilation = op[ACROSS + DILATION]
    w1 = w0 + min(1, last) * taps
    w2 = w0 + min(2, last) * taps
    w3 = w0 + last * taps
    x0 = op[_X] + channel // op[_MULTIPLIER] * plane
    x1 = op[_X] + (channel + min(1, last)) // op[_MULTIPLIER] * plane
    x2 = op[_X] + (channel + min(2, last)) // op[_MULTIPLIER] * plane
    x3 = op[_X] + (channel + last) // op[_MULTIPLIER] * plane
    for row in range(op[ROW] * op[_CHUNK], min(op[ROW_END] * op[_CHUNK], op[DOWN + OUTPUTS])):
        top = row * op[DOWN + STRIDE] - op[DOWN + PAD]
        first_line = _taps_before(op, DOWN, -top)
        end_line = _taps_before(op, DOWN, op[DOWN + SIZE] - top)
        y = op[_Y] + channel * out_plane + row * op[ACROSS + OUTPUTS]
        for column in range(op[ACROSS + OUTPUTS]):
            left = column * op[ACROSS + STRIDE] - op[ACROSS + PAD]
            first = _taps_before(op, ACROSS, -left)
            end = _taps_before(op, ACROSS, width - left)
            sum0 = sum1 = sum2 = sum3 = 0.0
            for line in range(first_line, end_line):
                at = (top + line * op[DOWN + DILATION]) * width + left + first * dilation
                for tap in range(line * kernel_w + first, line * kernel_w + end):
                    sum0 += wf[w0 + tap] * af[x0 + at]
                    sum1 += wf[w1 + tap] * af[x1 + at]
                    sum2 += wf[w2 + tap] * af[x2 + at]
                    sum3 += wf[w3 + tap] * af[x3 + at]
                    at += dilation
            af[y] += sum0
            if last > 0:
                af[y + out_plane] += sum1
            if last > 1:
                af[y + 2 * out_plane] += sum2
            if last > 2:
                af[y + 3 * out_plane] += sum3
            y += 1


def _taps_before(op: ptr32, axis: int, distance: int) -> int:
    """How many of a window's taps lie less than `distance` from its start."""
    return min((max(distance, 0) + op[axis + DILATION] - 1) // op[axis + DILATION], op[axis + TAPS])
