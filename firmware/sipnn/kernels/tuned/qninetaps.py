"""3x3 depthwise convolution, a channel at a time, so that its nine weights stay in registers.

A column of three inputs is loaded once, and added to the sum of each output that it lies under. A row on
padding has its weights taken into the bias, and set to 0.
"""

from ...language import ptr8, ptr32, ptrf
from ...record import (
    CHANNELS,
    HEIGHT,
    PAD_LEFT,
    PAD_TOP,
    PAD_VALUE,
    ROW,
    ROW_END,
    STRIDE_H,
    UNIT,
    UNIT_END,
    UNIT_HEADER,
    WEIGHTS,
    WIDTH,
    X,
    Y,
)
from ._intrinsics import (
    DSP,
    MAC16,
    REGISTERS,
    address,
    barrier,
    held_in,
    high_half,
    inline,
    integers,
    low_half,
    opaque,
    pointers,
    signed,
    skip,
    smlad,
    unrolled,
    words,
)
from ._nine_taps import nine_taps
from ._rows import alike_rows, row_start
from ._scale import scaled

# A channel's numbers, which start with its weights. With DSP instructions, a column's top and middle weights
# share a word, and the bottom ones and the step take two more.
_BIAS = 9
_MULTIPLIER = 10
_STEP = 11  # from pixel to pixel
_HELD = 12

# Numbers in memory. The loops have a pointer into the middle line, and distances from it.
_END = 0  # the address at which the inner loop ends
_ABOVE = 1
_BELOW = 2
_TO_OUT = 3  # to the output of a pixel before
_SPAN = 4  # of the inner loop
_LEFT = 5  # a row's first sum starts with this
_RIGHT = 6  # and its last one ends with this
_DOWN = 7  # from the end of a row to the next
_LAST = 8  # the address at which the rows end
_PADS = 9
_CHANNEL = 10
_CHANNELS_END = 11
_NUMBERS = 12

# Sides on padding.
_ON_TOP = 1
_ON_LEFT = 2
_ON_BOTTOM = 4
_ON_RIGHT = 8
_ODD = 16  # not a side: the inner loop makes an odd number of pixels

# Pointers in memory, for the channel at work.
_MIDDLE = 0
_HEADER = 1


def run(op: ptr32, a8: ptr8, a32: ptr32, af: ptrf, w8: ptr8, w32: ptr32, wf: ptrf) -> None:
    if MAC16:
        nine_taps(op, a8, w8)
        return
    numbers = integers(_NUMBERS)
    places = pointers(2)
    y = op[ROW]
    while True:
        barrier(numbers, places)
        rows = alike_rows(op, y * op[STRIDE_H] - op[PAD_TOP], op[ROW_END] - y)
        channel = op[UNIT] << 2
        start = skip(a8, _lay_out(op, numbers, y) + channel)
        y += rows
        numbers[_LAST] = address(start) + rows * op[STRIDE_H] * op[X + WIDTH] * op[X + CHANNELS]
        header = skip(w8, op[WEIGHTS])
        while True:
            places[_MIDDLE] = start
            places[_HEADER] = header
            numbers[_CHANNEL] = channel
            _channel(op, numbers, start, header, channel)
            barrier()
            channel = numbers[_CHANNEL] + 1
            if channel == numbers[_CHANNELS_END]:
                break
            numbers[_LAST] += 1
            start = skip(places[_MIDDLE], 1)
            header = skip(places[_HEADER], 4 if channel & 3 else UNIT_HEADER + 36 - 12)
        if y >= op[ROW_END]:
            return


@inline
def _lay_out(op: ptr32, numbers: ptr32, y: int) -> int:
    """For the rows like this one. Return where its middle line lies."""
    row = y * op[STRIDE_H] - op[PAD_TOP] + 1
    middle = row_start(op, X, row)
    numbers[_PADS] = _ON_LEFT * op[PAD_LEFT]
    numbers[_ABOVE] = numbers[_BELOW] = numbers[_RIGHT] = 0
    if row:
        numbers[_ABOVE] = row_start(op, X, row - 1) - middle
    else:
        numbers[_PADS] |= _ON_TOP
    if row + 1 < op[X + HEIGHT]:
        numbers[_BELOW] = row_start(op, X, row + 1) - middle
    else:
        numbers[_PADS] |= _ON_BOTTOM
    numbers[_TO_OUT] = row_start(op, Y, y) - op[X + CHANNELS] - middle
    turns = op[Y + WIDTH]
    columns = (turns - 1) * op[STRIDE_H] + 3 - op[PAD_LEFT]
    if columns > op[X + WIDTH]:
        numbers[_PADS] |= _ON_RIGHT
        turns -= 1
        columns -= 2
    if DSP:
        numbers[_PADS] |= _ODD * (turns & 1)
    numbers[_SPAN] = turns * op[STRIDE_H] * op[X + CHANNELS]
    numbers[_DOWN] = (2 * op[X + WIDTH] - columns) * op[X + CHANNELS]
    numbers[_CHANNELS_END] = min(op[UNIT_END] << 2, op[X + CHANNELS])
    return middle


@inline
def _channel(op: ptr32, numbers: ptr32, middle: ptr8, header: ptr8, channel: int) -> None:
    held = integers(_HELD)
    if REGISTERS < 28 and not DSP:
        barrier(held)
    weights = integers(9)
    stored = skip(header, UNIT_HEADER - 3 * (channel & 3))
    bias = words(header)[0]
    held[_MULTIPLIER] = words(header)[4]
    for line in unrolled(3):
        for column in unrolled(3):
            weights[3 * column + line] = signed(stored[12 * line + 4 * column])
        if line != 1 and numbers[_PADS] & (_ON_BOTTOM if line else _ON_TOP):
            bias += op[PAD_VALUE] * opaque(weights[line] + weights[3 + line] + weights[6 + line])
            for column in unrolled(3):
                weights[3 * column + line] = 0
        for column in unrolled(3):
            if not DSP:
                held[3 * column + line] = weights[3 * column + line]
            elif line == 1:
                held[column] = opaque(weights[3 * column] & 0xFFFF | weights[3 * column + 1] << 16)
    if DSP:
        held[3] = weights[2] & 0xFFFF | weights[5] << 16
        held[4] = weights[8] & 0xFFFF | op[X + CHANNELS] << 16
    held[_STEP] = op[X + CHANNELS]
    held[_BIAS] = bias
    _hold(held)
    inputs = integers(3)
    pad = op[PAD_VALUE]
    if pad:
        inputs[0] = pad * 0x10001 if DSP else pad
        inputs[1] = inputs[2] = pad
        bias = _add(bias, inputs, held, 0)
        numbers[_RIGHT] = _add(0, inputs, held, 2)
    numbers[_LEFT] = bias
    if op[STRIDE_H] == 1:
        _every_column(numbers, held, middle)
    else:
        _every_other_column(numbers, held, middle)


@inline
def _every_column(numbers: ptr32, held: ptr32, middle: ptr8) -> None:
    inputs = integers(3)
    above = numbers[_ABOVE]
    below = numbers[_BELOW]
    to_out = numbers[_TO_OUT]
    while True:
        end = numbers[_END] = address(middle) + numbers[_SPAN]
        _load(inputs, numbers, middle, above, below)
        near = _add(numbers[_LEFT], inputs, held, 1)
        far = _add(held[_BIAS], inputs, held, 0)
        if DSP:
            above = numbers[_ABOVE]
        while True:
            middle = _next(held, middle)
            _load(inputs, numbers, middle, above, below)
            value = scaled(_add(near, inputs, held, 2), held[_MULTIPLIER])
            middle[to_out if DSP or REGISTERS > 14 else numbers[_TO_OUT]] = value
            near = _add(far, inputs, held, 1)
            far = _add(held[_BIAS], inputs, held, 0)
            if REGISTERS <= 14:
                above = numbers[_ABOVE]
                end = numbers[_END]
            if DSP:  # so that both come by one instruction
                end = opaque(end)
                above = opaque(above)
            if address(middle) == end:
                break
        middle = _next(held, middle)
        value = scaled(near + numbers[_RIGHT], held[_MULTIPLIER])
        middle[to_out if DSP or REGISTERS > 14 else numbers[_TO_OUT]] = value
        if address(middle) == numbers[_LAST]:
            return


@inline
def _every_other_column(numbers: ptr32, held: ptr32, middle: ptr8) -> None:
    inputs = integers(3)
    above = numbers[_ABOVE]
    below = numbers[_BELOW]
    out = skip(middle, numbers[_TO_OUT])
    while True:
        total = numbers[_LEFT]
        if numbers[_PADS] & _ON_LEFT == 0:
            _load(inputs, numbers, middle, above, below)
            total = _add(held[_BIAS], inputs, held, 0)
            middle = _next(held, middle)
        end = numbers[_END] = address(middle) + numbers[_SPAN]
        for pixels in unrolled(1, 3 if DSP else 2):  # in a turn
            if not DSP or (numbers[_PADS] & _ODD if pixels == 1 else address(middle) - numbers[_END]):
                while True:
                    for _ in unrolled(pixels):
                        _load(inputs, numbers, middle, above, below)
                        total = _add(total, inputs, held, 1)
                        middle = _next(held, middle)
                        _load(inputs, numbers, middle, above, below)
                        middle = _next(held, middle)
                        out = _next(held, out)
                        out[0] = scaled(_add(total, inputs, held, 2), held[_MULTIPLIER])
                        total = _add(held[_BIAS], inputs, held, 0)
                    if (DSP and pixels == 1) or address(middle) == (end if REGISTERS > 14 else numbers[_END]):
                        break
        if numbers[_PADS] & _ON_RIGHT:
            total = opaque(total + numbers[_RIGHT])
            _load(inputs, numbers, middle, above, below)
            out = _next(held, out)
            out[0] = scaled(_add(total, inputs, held, 1), held[_MULTIPLIER])
        middle = skip(middle, numbers[_DOWN])
        if address(middle) == numbers[_LAST]:
            return


@inline
def _load(inputs: ptr32, numbers: ptr32, middle: ptr8, above: int, below: int) -> None:
    if DSP:
        inputs[0] = opaque(middle[above] | middle[0] << 16)
        barrier()
    else:
        inputs[0] = middle[above if REGISTERS > 14 else numbers[_ABOVE]]
        inputs[1] = middle[0]
    inputs[2] = middle[below if DSP or REGISTERS > 14 else numbers[_BELOW]]


@inline
def _add(total: int, inputs: ptr32, held: ptr32, column: int) -> int:
    """A column of inputs times one of weights."""
    if DSP:
        _hold(held)
        word = held[3 + (column >> 1)]
        total = smlad(inputs[0], held[column], total)
        return opaque(total + low_half(inputs[2]) * (high_half(word) if column == 1 else low_half(word)))
    for line in unrolled(3):
        total = opaque(total + inputs[line] * held[3 * column + line])
    return total


@inline
def _next(held: ptr32, pixel: ptr8) -> ptr8:
    _hold(held)
    return opaque(skip(pixel, held[4] >> 16 if DSP else held[_STEP]))


@inline
def _hold(held: ptr32) -> None:
    if DSP:
        for index in unrolled(5):
            held[index] = held_in(held[index], 8 + index)
