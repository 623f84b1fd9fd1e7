"""Float depthwise convolution with zero pads, added to what the output holds."""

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
    w = (op[WEIGHTS] >> 2) - first * taps
    if op[DOWN + TAPS] == 3 and op[ACROSS + TAPS] == 3 and op[ACROSS + DILATION] == 1:
        for channel in range(first, end):
            _three_by_three(op, af, channel, wf, w + channel * 9)
    else:
        for channel in range(first, end, 4):
            _four(op, af, channel, min(3, end - 1 - channel), wf, w + channel * taps)


def _three_by_three(op: ptr32, af: ptrf, channel: int, wf: ptrf, w: int) -> None:
    """The weights stay in registers. A line in the padding gets zeros for weights, and reads another."""
    height = op[DOWN + SIZE]
    width = op[ACROSS + SIZE]
    stride = op[ACROSS + STRIDE]
    columns = op[ACROSS + OUTPUTS]
    x = op[_X] + channel // op[_MULTIPLIER] * height * width
    for row in range(op[ROW] * op[_CHUNK], min(op[ROW_END] * op[_CHUNK], op[DOWN + OUTPUTS])):
        a0 = a1 = a2 = b0 = b1 = b2 = c0 = c1 = c2 = 0.0
        a = b = c = x
        line = row * op[DOWN + STRIDE] - op[DOWN + PAD]
        if 0 <= line < height:
            a += line * width
            a0 = wf[w]
            a1 = wf[w + 1]
            a2 = wf[w + 2]
        line += op[DOWN + DILATION]
        if 0 <= line < height:
            b += line * width
            b0 = wf[w + 3]
            b1 = wf[w + 4]
            b2 = wf[w + 5]
        line += op[DOWN + DILATION]
        if 0 <= line < height:
            c += line * width
            c0 = wf[w + 6]
            c1 = wf[w + 7]
            c2 = wf[w + 8]
        left = -op[ACROSS + PAD]
        start = op[_Y] + (channel * op[DOWN + OUTPUTS] + row) * columns
        if stride == 1 and left == -1 and columns == width:
            # Each column of inputs is read once, for the three outputs that it is part of.
            here = a1 * af[a] + b1 * af[b] + c1 * af[c]
            ahead = a0 * af[a] + b0 * af[b] + c0 * af[c]
            for at in range(1, width):
                top = af[a + at]
                middle = af[b + at]
                bottom = af[c + at]
                af[start + at - 1] += here + a2 * top + b2 * middle + c2 * bottom
                here = ahead + a1 * top + b1 * middle + c1 * bottom
                ahead = a0 * top + b0 * middle + c0 * bottom
            af[start + width - 1] += here
            continue
        for y in range(start, start + columns):
            total = af[y]
            if 0 <= left < width:
                total += a0 * af[a + left] + b0 * af[b + left] + c0 * af[c + left]
            if 0 <= left + 1 < width:
                total += a1 * af[a + left + 1] + b1 * af[b + left + 1] + c1 * af[c + left + 1]
            if 0 <= left + 2 < width:
                total += a2 * af[a + left + 2] + b2 * af[b + left + 2] + c2 * af[c + left + 2]
            af[y] = total
            left += stride


def _four(op: ptr32, af: ptrf, channel: int, last: int, wf: ptrf, w0: int) -> None:
    """Four channels at once. Lanes after `last` repeat its work, and are not stored."""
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
