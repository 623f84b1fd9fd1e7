"""int8 depthwise convolution, four channels at a time.

The output is cut into regions whose pixels all have the same taps inside the image: the middle, the edges
and the corners. A region lists those taps' addresses once. Each unit writes its widened weights beside them
and takes the taps on padding into its biases. The image then slides under the list.

An entry of the list is an address and four weights. With DSP instructions it serves two taps: two addresses,
then for each channel a word with both its weights.
"""

from ...language import ptr8, ptr32, ptrf
from ...record import (
    CHANNELS,
    DILATION_H,
    DILATION_W,
    HEIGHT,
    KERNEL_H,
    KERNEL_W,
    PAD_LEFT,
    PAD_TOP,
    PAD_VALUE,
    RING,
    ROW,
    ROW_END,
    SCRATCH,
    STRIDE_H,
    STRIDE_W,
    UNIT,
    UNIT_END,
    UNIT_HEADER,
    UNIT_SIZE,
    WEIGHTS,
    WIDTH,
    X,
    Y,
)
from ._intrinsics import (
    DSP,
    barrier,
    before,
    bytes_of,
    held_in,
    high_half,
    inline,
    integers,
    low_half,
    opaque,
    outline,
    pointers,
    ptrs,
    shift_right,
    signed,
    skip,
    smlad,
    sxtb16,
    unrolled,
    uxtb16,
    word_at,
    words,
)
from ._rows import row_start
from ._scale import scaled

# A region's numbers. Steps and what is added after a row come in pairs: for the input, then for the output.
_BIASES = 0
_MULTIPLIERS = 4
_STEPS = 8
_DOWN = 10
_ROW_SIZE = 12
_ROWS = 13
_ROWS_LEFT = 14
_CHANNELS_LEFT = 15
_INSIDE = 16
_NUMBERS = 17

# Its pointers.
_LIST = 0
_LIST_END = 1
_OUT = 2
_ROW_END = 3
_POINTERS = 4


def run(op: ptr32, a8: ptr8, a32: ptr32, af: ptrf, w8: ptr8, w32: ptr32, wf: ptrf) -> None:
    numbers = integers(_NUMBERS)
    places = pointers(_POINTERS)
    y = op[ROW]
    x = 0
    while True:
        barrier(numbers, places)
        top = y * op[STRIDE_H] - op[PAD_TOP]
        left = x * op[STRIDE_W] - op[PAD_LEFT]
        rows = 1  # the rows of a ring are not evenly spaced
        if op[X + RING] == op[X + HEIGHT] and op[Y + RING] == op[Y + HEIGHT]:
            rows = _alike(op, top, op[ROW_END] - y)
        columns = _alike(skip(op, 1), left, op[Y + WIDTH] - x)
        numbers[_ROWS] = rows
        channels = op[Y + CHANNELS]
        numbers[_STEPS] = op[STRIDE_W] * channels
        numbers[_STEPS + 1] = channels
        numbers[_DOWN] = (op[STRIDE_H] * op[X + WIDTH] - columns * op[STRIDE_W]) * channels
        numbers[_DOWN + 1] = (op[Y + WIDTH] - columns) * channels
        numbers[_ROW_SIZE] = columns * channels
        order = words(a8, op[SCRATCH])
        _list_taps(op, numbers, places, order, top, left)
        out = skip(a8, row_start(op, Y, y) + x * channels)
        x += columns
        if x == op[Y + WIDTH]:
            x = 0
            y += rows
        unit = skip(w8, op[WEIGHTS])
        channel = op[UNIT] << 2
        while True:
            numbers[_CHANNELS_LEFT] = op[Y + CHANNELS] - channel
            _take_unit(op, numbers, places, order, unit)
            _slide(numbers, places, skip(a8, channel), skip(out, channel))
            unit = skip(unit, op[UNIT_SIZE])
            channel += 4
            if channel >= op[UNIT_END] << 2:
                break
        if y >= op[ROW_END]:
            return


@outline
def _alike(axis: ptr32, start: int, most: int) -> int:
    """How many windows from this one on have the same taps inside. Widths follow heights in a record."""
    last = axis[X + HEIGHT] - 1 - (axis[KERNEL_H] - 1) * axis[DILATION_H]
    return min((last - start) // axis[STRIDE_H] + 1, most) if 0 <= start <= last else 1


@inline
def _list_taps(op: ptr32, numbers: ptr32, places: ptrs, order: ptr32, top: int, left: int) -> None:
    """`order` gets the places of the taps' weights in a unit: first those inside, then those on padding."""
    outside = op[KERNEL_H] * op[KERNEL_W]
    entry = skip(order, outside)
    places[_LIST] = bytes_of(entry)
    inside = 0
    weights = UNIT_HEADER
    while inside < outside:
        row = row_start(op, X, top) if 0 <= top < op[X + HEIGHT] else -1
        x = left
        end = weights + 4 * op[KERNEL_W]
        while True:
            if row >= 0 and 0 <= x < op[X + WIDTH]:
                address = row + x * op[X + CHANNELS]
                if DSP and inside & 1:
                    entry[-5] = address
                else:
                    entry[0] = address
                    if DSP:
                        entry[1] = address
                    entry = skip(entry, 6 if DSP else 5)
                order[inside] = weights
                inside += 1
            else:
                outside -= 1
                order[outside] = weights
            x += op[DILATION_W]
            weights += 4
            if weights == end:
                break
        top += op[DILATION_H]
    numbers[_INSIDE] = inside
    places[_LIST_END] = bytes_of(entry)


@inline
def _take_unit(op: ptr32, numbers: ptr32, places: ptrs, order: ptr32, unit: ptr8) -> None:
    for index in unrolled(8):
        numbers[_BIASES + index] = words(unit)[index]
    entry = words(places[_LIST])
    padded = skip(order, numbers[_INSIDE])
    if op[PAD_VALUE]:
        tap = padded
        while before(bytes_of(tap), places[_LIST]):
            for lane in range(4):
                numbers[_BIASES + lane] += op[PAD_VALUE] * signed(unit[tap[0] + lane])
            tap = skip(tap, 1)
    while before(bytes_of(order), bytes_of(padded)):
        weights = skip(unit, order[0])
        order = skip(order, 1)
        if DSP:
            first = words(weights)[0]
            second = 0
            if before(bytes_of(order), bytes_of(padded)):
                second = words(unit, order[0])[0]
            order = skip(order, 1)
            for lane in unrolled(4):
                entry[2 + lane] = sxtb16(_two_taps(first, second, lane >> 1), 8 * (lane & 1))
        else:
            for lane in unrolled(4):
                entry[1 + lane] = signed(weights[lane])
        entry = opaque(skip(entry, 6 if DSP else 5))


@inline
def _slide(numbers: ptr32, places: ptrs, image: ptr8, out: ptr8) -> None:
    sums = integers(4)
    numbers[_ROWS_LEFT] = numbers[_ROWS]
    while True:
        places[_ROW_END] = skip(out, numbers[_ROW_SIZE])
        while True:
            places[_OUT] = out
            barrier()
            entry = places[_LIST]
            for lane in unrolled(4):
                sums[lane] = numbers[_BIASES + lane]
            _hold(sums)
            if DSP and numbers[_INSIDE] == 9:
                for _ in unrolled(4):
                    entry = _pair(sums, image, entry)
                _last_of_nine(sums, image, entry)
            else:
                while before(entry, places[_LIST_END]):
                    entry = _pair(sums, image, entry) if DSP else _tap(sums, image, entry)
            for lane in unrolled(4):
                sums[lane] = scaled(sums[lane], numbers[_MULTIPLIERS + lane])
            _hold(sums)
            out = places[_OUT]
            count = numbers[_CHANNELS_LEFT]
            if count > 3:
                out[3] = sums[3]
                out[2] = sums[2]
                out[1] = sums[1]
            else:
                out[count - 1] = sums[2]
                out[count >> 1] = sums[1]
                barrier(out)
            out[0] = sums[0]
            image = skip(image, numbers[_STEPS])
            out = skip(out, numbers[_STEPS + 1])
            if not before(out, places[_ROW_END]):
                break
        numbers[_ROWS_LEFT] -= 1
        if numbers[_ROWS_LEFT] == 0:
            return
        image = skip(image, numbers[_DOWN])
        out = skip(out, numbers[_DOWN + 1])


@inline
def _two_taps(first: int, second: int, upper: int) -> int:
    """The lower or upper two channels of both."""
    return shift_right(first, 16) | second & -0x10000 if upper else first & 0xFFFF | second << 16


@inline
def _pair(sums: ptr32, image: ptr8, entry: ptr8) -> ptr8:
    # Rising registers make these loads one instruction.
    fields = integers(6)
    for index in unrolled(6):
        fields[index] = words(entry)[index]
    entry = held_in(skip(entry, 24), 0)
    for index in unrolled(6):
        fields[index] = held_in(fields[index], 1 + index)
    first = word_at(image, fields[0])
    second = word_at(image, fields[1])
    for lane in unrolled(4):
        inputs = uxtb16(_two_taps(first, second, lane >> 1), 8 * (lane & 1))
        sums[lane] = smlad(inputs, fields[2 + lane], sums[lane])
        _hold(sums)
    barrier()
    return entry


@inline
def _last_of_nine(sums: ptr32, image: ptr8, entry: ptr8) -> None:
    weights = integers(4)
    for lane in unrolled(4):
        weights[lane] = words(entry)[2 + lane]
    inputs = word_at(image, words(entry)[0])
    for lane in unrolled(4):
        both = uxtb16(inputs, 8 * (lane & 1))
        weight = low_half(held_in(weights[lane], 3 + lane))
        sums[lane] += (high_half(both) if lane >> 1 else low_half(both)) * weight


@inline
def _hold(sums: ptr32) -> None:
    if DSP:
        for lane in unrolled(4):
            sums[lane] = held_in(sums[lane], 8 + lane)


@inline
def _tap(sums: ptr32, image: ptr8, entry: ptr8) -> ptr8:
    source = skip(image, words(entry)[0])
    for lane in unrolled(4):
        sums[lane] = opaque(sums[lane] + source[lane] * words(entry)[1 + lane])
        barrier()
    return opaque(skip(entry, 20))
