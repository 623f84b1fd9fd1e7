"""Convolution on Xtensa for the pixels whose lines can be read where they lie.

MAC16 wants int16, and the scratch has room for one unit's weights in that form. They are the stream of
`_mac16`, and the image slides under them, a region at a time: pixels that have the same taps inside it.
The inputs' offset goes into the biases, so padding of 0 adds nothing, and its turns can be passed.
"""

from ...language import ptr8, ptr32
from ...record import (
    AT,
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
    UNIT_SIZE,
    WIDTH,
    X,
    Y,
)
from .._patch import GROUPS, last_whole_line
from ._intrinsics import (
    barrier,
    before,
    inline,
    integers,
    next_halves,
    opaque,
    outline,
    pointers,
    ptrs,
    skip,
    swap_accumulator,
    unrolled,
)
from ._mac16 import pass_turns, turn, turn_of_one
from ._rows import alike, alike_rows, row_start
from ._scale import scaled
from ._widen import widen

# A region's numbers.
_STARTS = 0  # the biases, in the places of its first turn
_HEADER = 4  # as in a unit
_EIGHTS = 12  # turns in a line
_PLAIN_TO_LINE = 13  # _TO_LINE if there is nothing else to do between lines, or else 0
_REST = 14  # inputs in a line's last turn: 0, 1 or 4
_PASSED = 15  # turns on padding between lines
_PASSED_LAST = 16
_TO_LINE = 17  # from the end of a line's eights to the next line
_RING_SIZE = 18
_STEP = 19
_OUT_STEP = 20
_TO_ROW = 21  # from the end of a row to the next
_OUT_TO_ROW = 22
_ROW_SIZE = 23
_ROWS_LEFT = 24
_CHANNELS_LEFT = 25
_NUMBERS = 26

# Its pointers.
_SOURCE = 0
_OUT = 1
_ROW_END = 2
_STREAM = 3  # the word before it
_STREAM_END = 4
_PLAIN_END = 5  # the same if there is nothing else to do there, or else beyond it
_RING_END = 6
_POINTERS = 7


@inline
def sweeps_all(op: ptr32) -> int:
    """Whether no pixel is left for tiles: none touches padding, or all can pass it in whole turns."""
    bottom = (op[Y + HEIGHT] - 1) * op[STRIDE_H] - op[PAD_TOP]
    right = (op[Y + WIDTH] - 1) * op[STRIDE_W] - op[PAD_LEFT]
    last_line = bottom + (op[KERNEL_H] - 1) * op[DILATION_H]
    if op[PAD_TOP] | op[PAD_LEFT] == 0 and right <= last_whole_line(op) and last_line < op[X + HEIGHT]:
        return 1
    if op[PAD_VALUE] | op[X + CHANNELS] & 7 or op[GROUPS] | op[DILATION_H] | op[DILATION_W] != 1:
        return 0
    if op[PAD_TOP] >= op[KERNEL_H] or op[PAD_LEFT] >= op[KERNEL_W]:
        return 0
    return 1 if bottom < op[X + HEIGHT] and right < op[X + WIDTH] else 0


@outline
def sweep(
    op: ptr32, a8: ptr8, unit: ptr8, image: ptr8, outputs: ptr8, count: int, edges: int, offset: int
) -> None:
    """Make `count` channels of the pixels that touch no padding or, with `edges`, of all."""
    numbers = integers(_NUMBERS)
    places = pointers(_POINTERS)
    barrier(numbers, places)
    inputs = op[KERNEL_W] * op[X + CHANNELS] // op[GROUPS]  # in a line
    rest = 1 if inputs & 7 == 1 else inputs + 3 & 4
    eights = inputs + 3 >> 3
    numbers[_REST] = rest
    numbers[_RING_SIZE] = op[X + RING] * op[X + WIDTH] * op[X + CHANNELS]
    numbers[_STEP] = op[STRIDE_W] * op[X + CHANNELS]
    numbers[_OUT_STEP] = op[Y + CHANNELS]
    numbers[_CHANNELS_LEFT] = count
    places[_RING_END] = skip(a8, op[X + AT] + numbers[_RING_SIZE])
    down = row_start(op, X, op[DILATION_H]) - op[X + AT]
    stream = skip(a8, op[SCRATCH])
    while True:
        widen(skip(numbers, _HEADER), stream, unit, op[KERNEL_H], eights, rest, offset)
        y = op[ROW]
        x = 0
        while y < op[ROW_END]:
            barrier()
            top = y * op[STRIDE_H] - op[PAD_TOP]
            left = x * op[STRIDE_W] - op[PAD_LEFT]
            rows = alike_rows(op, top, op[ROW_END] - y)
            columns = alike(skip(op, 1), left, op[Y + WIDTH] - x)
            places[_OUT] = skip(outputs, row_start(op, Y, y) + x * op[Y + CHANNELS])
            x += columns
            if x == op[Y + WIDTH]:
                x = 0
                y += rows
            above = max(-top, 0)
            ahead = max(-left, 0)
            below = max(top + (op[KERNEL_H] - 1) * op[DILATION_H] + 1 - op[X + HEIGHT], 0)
            behind = max(left + op[KERNEL_W] - op[X + WIDTH], 0)
            if edges or above | ahead | below | behind == 0:
                source = row_start(op, X, top + above) + (left + ahead) * op[X + CHANNELS]
                places[_SOURCE] = skip(image, source)
                _choose_turns(op, numbers, places, stream, eights, above, ahead, below, behind)
                numbers[_TO_LINE] = down - 8 * numbers[_EIGHTS]
                source += (op[KERNEL_H] - 1) * down
                numbers[_PLAIN_TO_LINE] = 0
                if rest | ahead | behind | below == 0 and before(skip(image, source), places[_RING_END]):
                    numbers[_PLAIN_TO_LINE] = numbers[_TO_LINE]
                _choose_rows(op, numbers, rows, columns)
                _region(numbers, places)
        numbers[_CHANNELS_LEFT] -= 4
        if numbers[_CHANNELS_LEFT] <= 0:
            return
        unit = skip(unit, op[UNIT_SIZE])
        outputs = skip(outputs, 4)


@inline
def _choose_turns(
    op: ptr32,
    numbers: ptr32,
    places: ptrs,
    stream: ptr8,
    eights: int,
    above: int,
    ahead: int,
    below: int,
    behind: int,
) -> None:
    """The last four count the taps on padding at each side. If there are any, lines are whole eights."""
    ahead = ahead * op[X + CHANNELS] >> 3
    behind = behind * op[X + CHANNELS] >> 3
    numbers[_EIGHTS] = eights - ahead - behind
    numbers[_PASSED] = ahead + behind
    ahead += above * eights
    behind += below * eights
    numbers[_PASSED_LAST] = behind & 3
    places[_STREAM] = skip(stream, 64 * ahead - 4)
    places[_STREAM_END] = skip(stream, 8 * op[KERNEL_H] * (8 * eights + numbers[_REST]) - 64 * behind)
    places[_PLAIN_END] = skip(places[_STREAM_END], behind & 3)
    to_come = op[KERNEL_H] * (eights + min(numbers[_REST], 1)) - ahead
    for place in unrolled(4):
        numbers[_STARTS + place] = numbers[_HEADER + (place + to_come & 3)]


@inline
def _choose_rows(op: ptr32, numbers: ptr32, rows: int, columns: int) -> None:
    numbers[_TO_ROW] = op[STRIDE_H] * op[X + WIDTH] * op[X + CHANNELS] - columns * numbers[_STEP]
    numbers[_OUT_TO_ROW] = (op[Y + WIDTH] - columns) * op[Y + CHANNELS]
    if numbers[_TO_ROW] | numbers[_OUT_TO_ROW] == 0:  # as good as one long row
        columns *= rows
        rows = 1
    numbers[_ROW_SIZE] = columns * op[Y + CHANNELS]
    numbers[_ROWS_LEFT] = rows


@inline
def _region(numbers: ptr32, places: ptrs) -> None:
    swap_accumulator(numbers[_STARTS])
    while True:
        barrier()
        places[_ROW_END] = skip(places[_OUT], numbers[_ROW_SIZE])
        while _pixel(numbers, places):
            pass
        numbers[_ROWS_LEFT] -= 1
        if numbers[_ROWS_LEFT] == 0:
            return
        places[_SOURCE] = skip(places[_SOURCE], numbers[_TO_ROW])
        places[_OUT] = skip(places[_OUT], numbers[_OUT_TO_ROW])


@inline
def _pixel(numbers: ptr32, places: ptrs) -> int:
    """Returns whether the row has more."""
    sums = integers(4)
    barrier()
    inputs = places[_SOURCE]
    places[_SOURCE] = skip(inputs, numbers[_STEP])
    for place in unrolled(1, 4):
        sums[place] = numbers[_STARTS + place]
    _add_lines(numbers, places, sums, inputs)
    sums[0] = swap_accumulator(numbers[_STARTS])
    for lane in unrolled(4):
        sums[lane] = scaled(sums[lane], numbers[_HEADER + 4 + lane])
    for lane in unrolled(4):
        sums[lane] = opaque(sums[lane])
    out = places[_OUT]
    count = numbers[_CHANNELS_LEFT]
    if count < 4:  # a channel that is not there goes where one that is will overwrite it
        out[count - 1] = sums[2]
        out[count >> 1] = sums[1]
        barrier(out)
    else:
        for lane in unrolled(3, 0, -1):
            out[lane] = sums[lane]
    out[0] = sums[0]
    out = skip(out, numbers[_OUT_STEP])
    places[_OUT] = out
    return 1 if before(out, places[_ROW_END]) else 0


@inline
def _add_lines(numbers: ptr32, places: ptrs, sums: ptr32, inputs: ptr8) -> None:
    values = integers(8)
    stream = next_halves(places[_STREAM], 0)
    while True:
        eights = numbers[_EIGHTS]
        while True:
            for index in unrolled(8):
                values[index] = inputs[index]
            stream = turn(sums, stream, values, 8)
            inputs = opaque(skip(inputs, 8))
            eights -= 1
            if eights == 0:
                break
        if not before(stream, places[_PLAIN_END]):
            return
        to_line = numbers[_PLAIN_TO_LINE]
        inputs = opaque(skip(inputs, to_line))
        if to_line:
            continue
        if numbers[_REST]:
            if numbers[_REST] == 1:
                stream = turn_of_one(sums, stream, inputs[0])
            else:
                for index in unrolled(4):
                    values[index] = inputs[index]
                stream = turn(sums, stream, values, 4)
        if not before(stream, places[_STREAM_END]):
            pass_turns(sums, numbers[_PASSED_LAST])
            return
        inputs = skip(inputs, numbers[_TO_LINE])
        if not before(inputs, places[_RING_END]):
            inputs = opaque(skip(inputs, -numbers[_RING_SIZE]))
        passed = numbers[_PASSED]
        if passed:
            stream = next_halves(skip(stream, 64 * passed - 4), 0)
            pass_turns(sums, passed & 3)
