"""From a transform's pairs of words to float32: as they are, as powers, or summed into bands."""

from ..language import ptr8, ptr32
from ..record import WIDTH, Y
from ._fft import highest_bit
from ._float_bits import half_at, store_float
from ._frames import BINS, TAPS
from ._subset import outline

TAP_BITS = 15
_LARGEST = (1 << 29) - 1  # only a damaged table takes a transform beyond it
_NOTHING = -2048  # the exponent of 0


def store_pairs(a8: ptr8, out: int, a32: ptr32, at: int, count: int, exponent: int) -> None:
    for index in range(2 * count):
        store_float(a8, out + 4 * index, max(-_LARGEST, min(a32[at + index], _LARGEST)), -exponent)


@outline
def to_powers(a32: ptr32, first: int, count: int, power: int, exponent: int) -> None:
    """Each pair becomes its magnitude to that power: digits below 2 ** 29, and an exponent of its own."""
    for at in range(first, first + 2 * count, 2):
        a = abs(a32[at]) & _LARGEST
        b = abs(a32[at + 1]) & _LARGEST
        if a | b == 0:
            a32[at] = 0
            a32[at + 1] = _NOTHING
            continue
        bits = highest_bit(a | b) + 1
        a = (a << 29 - bits) + 16384 >> 15
        b = (b << 29 - bits) + 16384 >> 15
        square = a * a + b * b
        if power == 2:
            a32[at] = square
            a32[at + 1] = 2 * (exponent + bits - 14)
        else:
            # Two straight lines come within 2 % of the root, and a step of Newton's method does the rest.
            greater = max(a, b)
            lesser = min(a, b)
            guess = max(greater + (5 * lesser >> 5), 27 * greater + 18 * lesser >> 5)
            a32[at] = guess + square // guess << 13
            a32[at + 1] = exponent + bits - 28


def store_bins(a8: ptr8, out: int, a32: ptr32, at: int, count: int) -> None:
    for index in range(count):
        store_float(a8, out + 4 * index, a32[at + 2 * index], -a32[at + 2 * index + 1])


@outline
def store_bands(
    op: ptr32, a8: ptr8, out: int, a32: ptr32, bins: int, w8: ptr8, w32: ptr32, bands: int, tap: int
) -> None:
    left = op[TAPS]
    for band in range(op[Y + WIDTH]):
        header = w32[bands + band]
        first = header & 4095
        count = max(min(min(header >> 12 & 4095, left), op[BINS] - first), 0)
        left -= count
        total = 0
        exponent = _NOTHING
        for at in range(bins + 2 * first, bins + 2 * (first + count), 2):
            term = (a32[at] + 16384 >> 15) * half_at(w8, tap) >> 1
            tap += 2
            below = exponent - a32[at + 1]
            if below >= 0:
                total += term >> min(below, 30)
            elif term:
                total = (total >> min(-below, 30)) + term
                exponent -= below
            if total > _LARGEST:
                total >>= 1
                exponent += 1
        store_float(a8, out + 4 * band, total, (header >> 24) + TAP_BITS - 16 - exponent)
