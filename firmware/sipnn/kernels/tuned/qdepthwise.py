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
    MAC16,
    barrier,
    before,
    bytes_of,
    held_in,
    high_half,
    inline,
    integers,
    low_half,
    opaque,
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
from ._nine_taps import has_nine_taps, nine_taps
from ._rows import alike, alike_rows, row_start
from ._scale import scaled
from ._sequence import along_sequence, is_sequence

# The list starts with a unit's biases. This follows its entries.
_MULTIPLIERS = 0
_STEP = 4  # from pixel to pixel in the input
_OUT_STEP = 5
_CHANNELS_LEFT = 6

# A region's numbers.
_DOWN = 0  # from the end of a row to the next in the input
_OUT_DOWN = 1
_ROW_SIZE = 2
_ROWS = 3
_ROWS_LEFT = 4
_INSIDE = 5
_NUMBERS = 6

# Its pointers.
_LIST = 0
_LIST_END = 1
_ROW_END = 2
_PAIRS_END = 3  # of the entries that have two taps
_POINTERS = 4


def run(op: ptr32, a8: ptr8, a32: ptr32, af: ptrf, w8: ptr8, w32: ptr32, wf: ptrf) -> None:
    if MAC16 and has_nine_taps(op):
        nine_taps(op, a8, w8)
        return
    numbers = integers(_NUMBERS)
    places = pointers(_POINTERS)
    y = op[ROW]
    x = 0
    while True:
        barrier(numbers, places)
        top = y * op[STRIDE_H] - op[PAD_TOP]
        left = x * op[STRIDE_W] - op[PAD_LEFT]
        rows = alike_rows(op, top, op[ROW_END] - y)
        columns = alike(skip(op, 1), left, op[Y + WIDTH] - x)
        numbers[_ROWS] = rows
        channels = op[Y + CHANNELS]
        numbers[_DOWN] = (op[STRIDE_H] * op[X + WIDTH] - columns * op[STRIDE_W]) * channels
        numbers[_OUT_DOWN] = (op[Y + WIDTH] - columns) * channels
        numbers[_ROW_SIZE] = columns * channels
        order = words(a8, op[SCRATCH])
        _list_taps(op, numbers, places, order, top, left)
        words(places[_LIST_END])[_STEP] = op[STRIDE_W] * channels
        words(places[_LIST_END])[_OUT_STEP] = channels
        out = skip(a8, row_start(op, Y, y) + x * channels)
        pixels = 0  # that are left to `along_sequence`
        if DSP and numbers[_INSIDE] == op[KERNEL_H] * op[KERNEL_W]:
            pixels = rows * columns * is_sequence(op, numbers[_INSIDE], rows * columns)
        x += columns
        if x == op[Y + WIDTH]:
            x = 0
            y += rows
        unit = skip(w8, op[WEIGHTS])
        channel = op[UNIT] << 2
        while True:
            remaining = words(places[_LIST_END])[_CHANNELS_LEFT] = op[Y + CHANNELS] - channel
            if pixels:
                first = skip(a8, words(places[_LIST])[4] + channel)
                for lane in range(min(remaining, 4)):
                    target = skip(out, channel + lane)
                    along_sequence(op, unit, lane, skip(first, lane), target, numbers[_INSIDE], pixels)
            else:
                _take_unit(op, numbers, places, order, unit)
                _slide(numbers, places, skip(a8, channel), skip(out, channel))
            unit = skip(unit, op[UNIT_SIZE])
            channel += 4
            if channel >= op[UNIT_END] << 2:
                break
        if y >= op[ROW_END]:
            return


@inline
def _list_taps(op: ptr32, numbers: ptr32, places: ptrs, order: ptr32, top: int, left: int) -> None:
    """`order` gets the places of the taps' weights in a unit: first those inside, then those on padding."""
    outside = op[KERNEL_H] * op[KERNEL_W]
    entry = skip(order, outside)
    places[_LIST] = bytes_of(entry)
    entry = skip(entry, 4)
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
    if DSP:
        places[_PAIRS_END] = bytes_of(skip(entry, -6 * (inside & 1)))


@inline
def _take_unit(op: ptr32, numbers: ptr32, places: ptrs, order: ptr32, unit: ptr8) -> None:
    biases = words(places[_LIST])
    _copy_four(biases, words(unit))
    _copy_four(words(places[_LIST_END]), words(unit, 16))
    entry = skip(biases, 4)
    padded = skip(order, numbers[_INSIDE])
    if op[PAD_VALUE]:
        sums = integers(4)
        for lane in unrolled(4):
            sums[lane] = 0
        tap = padded
        while before(bytes_of(tap), places[_LIST]):
            for lane in unrolled(4):
                sums[lane] += signed(skip(unit, tap[0])[lane])
            tap = opaque(skip(tap, 1))
        for lane in unrolled(4):
            biases[lane] += op[PAD_VALUE] * sums[lane]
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
def _copy_four(target: ptr32, source: ptr32) -> None:
    four = integers(4)
    for index in unrolled(4):
        four[index] = source[index]
    for index in unrolled(4):
        target[index] = four[index]


@inline
def _slide(numbers: ptr32, places: ptrs, image: ptr8, out: ptr8) -> None:
    sums = integers(4)
    fields = integers(7)
    numbers[_ROWS_LEFT] = numbers[_ROWS]
    while True:
        places[_ROW_END] = skip(out, numbers[_ROW_SIZE])
        while True:
            barrier()
            entry = places[_LIST]
            for lane in unrolled(4):
                sums[lane] = words(entry)[lane]
            entry = skip(entry, 16)
            if DSP:
                entry = held_in(entry, 0)
                _hold(sums)
            if DSP and numbers[_INSIDE] == 9:
                for _ in unrolled(4):
                    entry = _pair(sums, image, entry)
                entry = _odd_tap(sums, image, entry)
            elif DSP:
                if numbers[_INSIDE] > 1:
                    while True:
                        entry = _pair(sums, image, entry)
                        if not before(entry, places[_PAIRS_END]):
                            break
                if numbers[_INSIDE] & 1:
                    entry = _odd_tap(sums, image, entry)
            else:
                end = places[_LIST_END]
                while before(entry, end):
                    entry = _tap(sums, image, entry)
            if DSP:
                for index in unrolled(7):
                    fields[index] = words(entry)[index]
                for index in unrolled(7):
                    fields[index] = held_in(fields[index], 1 + index)
                _store(sums, fields, out)
                image = held_in(skip(image, fields[_STEP]), 12)
                out = held_in(skip(out, fields[_OUT_STEP]), 14)
            else:
                _store(sums, words(entry), out)
                image = skip(image, words(entry)[_STEP])
                out = skip(out, words(entry)[_OUT_STEP])
            if not before(out, places[_ROW_END]):
                break
        numbers[_ROWS_LEFT] -= 1
        if numbers[_ROWS_LEFT] == 0:
            return
        image = skip(image, numbers[_DOWN])
        out = skip(out, numbers[_OUT_DOWN])


@inline
def _store(sums: ptr32, fields: ptr32, out: ptr8) -> None:
    for lane in unrolled(4):
        sums[lane] = scaled(sums[lane], fields[_MULTIPLIERS + lane])
    if DSP:
        _hold(sums)
    count = fields[_CHANNELS_LEFT]
    if count > 3:
        for lane in unrolled(3, 0, -1):
            out[lane] = sums[lane]
    else:  # a channel that is not there goes where one that is will overwrite it
        out[count - 1] = sums[2]
        out[count >> 1] = sums[1]
        barrier(out)
    out[0] = sums[0]


@inline
def _two_taps(first: int, second: int, upper: int) -> int:
    """The lower or upper two channels of both."""
    return shift_right(first, 16) | second & -0x10000 if upper else first & 0xFFFF | second << 16


@inline
def _load_entry(fields: ptr32, entry: ptr8) -> ptr8:
    """Rising registers make these loads one instruction."""
    for index in unrolled(6):
        fields[index] = words(entry)[index]
    entry = held_in(skip(entry, 24), 0)
    for index in unrolled(6):
        fields[index] = held_in(fields[index], 1 + index)
    return entry


@inline
def _pair(sums: ptr32, image: ptr8, entry: ptr8) -> ptr8:
    fields = integers(6)
    entry = _load_entry(fields, entry)
    first = word_at(image, fields[0])
    second = word_at(image, fields[1])
    for upper in unrolled(2):
        fields[upper] = opaque(_two_taps(first, second, upper))
    for lane in unrolled(4):
        fields[lane >> 1] = opaque(fields[lane >> 1])  # one lane at a time, for want of registers
        sums[lane] = smlad(uxtb16(fields[lane >> 1], 8 * (lane & 1)), fields[2 + lane], sums[lane])
        _hold(sums)
    barrier()
    return entry


@inline
def _odd_tap(sums: ptr32, image: ptr8, entry: ptr8) -> ptr8:
    fields = integers(6)
    entry = _load_entry(fields, entry)
    inputs = word_at(image, fields[0])
    for lane in unrolled(4):
        both = uxtb16(inputs, 8 * (lane & 1))
        sums[lane] += (high_half(both) if lane >> 1 else low_half(both)) * low_half(fields[2 + lane])
    return entry


@inline
def _hold(sums: ptr32) -> None:
    for lane in unrolled(4):
        sums[lane] = held_in(sums[lane], 8 + lane)


@inline
def _tap(sums: ptr32, image: ptr8, entry: ptr8) -> ptr8:
    source = skip(image, words(entry)[0])
    for lane in unrolled(4):
        sums[lane] = opaque(sums[lane] + source[lane] * words(entry)[1 + lane])
        barrier()
    return opaque(skip(entry, 20))
