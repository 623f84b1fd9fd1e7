"""int8 depthwise convolution, four channels at a time.

The output is cut into regions whose pixels all have the same taps inside the image: the middle, the edges
and the corners. For each region and unit, those taps are listed once, as an address and widened weights,
and the taps on padding go into the bias. The image then slides under the list.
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
from .._image import row_at
from .._taps import find_taps
from ._intrinsics import (
    DSP,
    barrier,
    before,
    held_in,
    high_half,
    inline,
    integers,
    low_half,
    opaque,
    outline,
    signed,
    skip,
    sxtb16,
    unrolled,
    uxtb16,
    word_at,
    words,
)
from ._scale import scaled


def run(op: ptr32, a8: ptr8, a32: ptr32, af: ptrf, w8: ptr8, w32: ptr32, wf: ptrf) -> None:
    channels = op[Y + CHANNELS]
    taps = op[KERNEL_H] * op[KERNEL_W]
    addresses = words(a8, op[SCRATCH])
    listed = skip(a8, op[SCRATCH] + 4 * taps)
    last_left = op[X + WIDTH] - 1 - (op[KERNEL_W] - 1) * op[DILATION_W]
    last_top = op[X + HEIGHT] - 1 - (op[KERNEL_H] - 1) * op[DILATION_H]
    if op[X + RING] < op[X + HEIGHT] or op[Y + RING] < op[Y + HEIGHT]:
        last_top = -1  # the rows of a ring are not evenly spaced, so each is a region
    y = op[ROW]
    while y < op[ROW_END]:
        rows = _alike(y * op[STRIDE_H] - op[PAD_TOP], last_top, op[STRIDE_H], op[ROW_END] - y)
        x = 0
        while x < op[Y + WIDTH]:
            columns = _alike(x * op[STRIDE_W] - op[PAD_LEFT], last_left, op[STRIDE_W], op[Y + WIDTH] - x)
            find_taps(op, a32, op[SCRATCH] >> 2, -1, y, x)
            out = skip(a8, row_at(op, Y, y) + x * channels)
            unit = skip(w8, op[WEIGHTS])
            for channel in range(op[UNIT] << 2, op[UNIT_END] << 2, 4):
                end = _list_taps(listed, unit, addresses, taps, op[PAD_VALUE])
                _region(
                    op, listed, end, skip(a8, channel), skip(out, channel), rows, columns, channels - channel
                )
                unit = skip(unit, op[UNIT_SIZE])
            x += columns
        y += rows


@inline
def _alike(start: int, last: int, stride: int, most: int) -> int:
    return min((last - start) // stride + 1, most) if 0 <= start <= last else 1


@inline
def _list_taps(listed: ptr8, unit: ptr8, addresses: ptr32, taps: int, pad_value: int) -> ptr8:
    """Write the unit's header, then the entries, and return their end."""
    for index in unrolled(8):
        words(listed)[index] = words(unit)[index]
    entry = skip(listed, UNIT_HEADER)
    weights = skip(unit, UNIT_HEADER)
    for tap in range(taps):
        if addresses[tap] >= 0:
            words(entry)[0] = addresses[tap]
            if DSP:
                four = words(weights)[0]
                for odd in unrolled(2):
                    words(entry)[1 + odd] = sxtb16(four, 8 * odd)
            else:
                for lane in unrolled(4):
                    words(entry)[1 + lane] = signed(weights[lane])
            entry = skip(entry, 12 if DSP else 20)
        elif pad_value:
            for index in range(4):
                words(listed)[index] += pad_value * signed(weights[index])
        weights = opaque(skip(weights, 4))
    return entry


@outline
def _region(
    op: ptr32, listed: ptr8, end: ptr8, image: ptr8, out: ptr8, rows: int, columns: int, count: int
) -> None:
    channels = op[Y + CHANNELS]
    step = op[STRIDE_W] * channels
    down = op[STRIDE_H] * op[X + WIDTH] * channels - columns * step
    out_down = (op[Y + WIDTH] - columns) * channels
    last_three = skip(end, -24)
    sums = integers(4)
    for _row in range(rows):
        out_end = skip(out, columns * channels)
        while True:
            entry = opaque(listed)
            for lane in unrolled(4):
                sums[lane] = words(entry)[lane]
            entry = skip(entry, UNIT_HEADER)
            if DSP:
                while before(entry, last_three):
                    for _ in unrolled(3):
                        entry = _tap_dsp(sums, image, entry)
            while before(entry, end):
                entry = _tap_dsp(sums, image, entry) if DSP else _tap(sums, image, entry)
            for lane in unrolled(4):
                sums[lane] = scaled(sums[lane], words(listed)[4 + lane])
            out[0] = sums[0]
            if count > 3:
                for lane in unrolled(1, 4):
                    out[lane] = sums[lane]
            elif count > 1:
                out[1] = sums[1]
                out[count - 1] = sums[2] if count > 2 else sums[1]
            image = opaque(skip(image, step))
            out = opaque(skip(out, channels))
            if not before(out, out_end):
                break
        image = skip(image, down)
        out = skip(out, out_down)


@inline
def _tap_dsp(sums: ptr32, image: ptr8, entry: ptr8) -> ptr8:
    # Rising registers make these three loads one instruction.
    address = words(entry)[0]
    even = words(entry)[1]
    odd = words(entry)[2]
    entry = held_in(skip(entry, 12), 0)
    address = held_in(address, 1)
    even = held_in(even, 2)
    odd = held_in(odd, 3)
    inputs = word_at(image, address)
    for lane in unrolled(2):
        pair = uxtb16(inputs, 8 * lane)
        weights = odd if lane else even
        sums[lane] = opaque(sums[lane] + low_half(pair) * low_half(weights))
        sums[lane + 2] = opaque(sums[lane + 2] + high_half(pair) * high_half(weights))
    barrier()
    return entry


@inline
def _tap(sums: ptr32, image: ptr8, entry: ptr8) -> ptr8:
    source = skip(image, words(entry)[0])
    for lane in unrolled(4):
        sums[lane] = opaque(sums[lane] + source[lane] * words(entry)[1 + lane])
        barrier()
    return opaque(skip(entry, 20))
