"""From a frame of integers to a row of a spectrogram. `ops/_spectrum.py` describes the weights."""

from ..language import ptr8, ptr32
from ..record import WEIGHTS, WIDTH, Y
from ._any_size import join_spectra
from ._bins import store_bands, store_bins, store_pairs, to_powers
from ._fft import highest_bit, real_fft
from ._float_bits import half_at
from ._float_tensor import float_row_at
from ._frames import BASE, BINS, EXPONENT, LENGTH, POWER, SIZE, TAPS, frame_at, spare_at
from ._subset import outline

WINDOW_BITS = 15
WINDOW_ZERO = 32767
_FRAME_BITS = 28


@outline
def store_spectrum(op: ptr32, a8: ptr8, a32: ptr32, w8: ptr8, w32: ptr32, row: int, exponent: int) -> None:
    """The frame's samples lie at `frame_at`, and stand for themselves times 2 ** exponent."""
    size = op[SIZE]
    base = op[BASE]
    table = op[WEIGHTS] >> 2
    circle = table + ((5 * base >> 3) + 1 if base > 1 else 0)
    bands = circle + ((size >> 1) + 1 if base < size else 0)
    window = bands + (op[Y + WIDTH] if op[TAPS] else 0) << 2
    at = frame_at(op)
    spare = spare_at(op)
    exponent += op[EXPONENT] + _windowed(op, a32, w8, window) + highest_bit(base)
    for part in range(size // base):
        if base > 1:
            real_fft(a32, at + part * (base + 2), spare + part * base, base, w32, table)
        else:
            a32[at + 2 * part] = a32[spare + part]
            a32[at + 2 * part + 1] = 0
    while base < size:
        factor = 2
        while size // base % factor:
            factor += 1
        exponent += join_spectra(a32, spare, at, size, base, factor, w32, circle)
        spare = at
        at = frame_at(op) + spare_at(op) - spare
        base *= factor
    out = float_row_at(op, Y, row) << 2
    if op[POWER] == 0:
        store_pairs(a8, out, a32, at, op[BINS], exponent)
        return
    to_powers(a32, at, op[BINS], op[POWER], exponent)
    if op[TAPS]:
        store_bands(op, a8, out, a32, at, w8, w32, bands, window + (op[LENGTH] + 1 >> 1 << 2))
    else:
        store_bins(a8, out, a32, at, op[BINS])


@outline
def _windowed(op: ptr32, a32: ptr32, w8: ptr8, window: int) -> int:
    """Fill the spare half, as loud as can be, with the samples of each small FFT together.

    Return what that adds to the exponent.
    """
    frame = frame_at(op)
    end = frame + op[LENGTH]
    peak = 0
    for at in range(frame, end):
        peak |= abs(a32[at])
    excess = highest_bit(peak) + 1 - _FRAME_BITS
    down = max(excess, 0)
    up = max(-excess, 0)
    parts = op[SIZE] // op[BASE]
    window -= 2 * frame
    for part in range(parts):
        out = spare_at(op) + part * op[BASE]
        last = out + op[BASE]
        at = frame + part
        while at < end:
            value = a32[at] << up >> down
            weight = half_at(w8, window + 2 * at) - WINDOW_ZERO
            a32[out] = (value >> WINDOW_BITS) * weight + ((value & 32767) * weight >> WINDOW_BITS)
            out += 1
            at += parts
        for rest in range(out, last):
            a32[rest] = 0
    return excess
