"""The first half of TFLite Micro's audio front end: mel bands of a frame's spectrum, less their noise."""

from ..language import const, ptr8, ptr32, ptrf
from ..record import AT, ROW, ROW_END, SCRATCH, WEIGHTS, X2, X, Y
from ._fft import highest_bit, real_fft
from ._micro import (
    BANDS,
    EDGES_AT,
    FFT_SIZE,
    HALF_WINDOW_AT,
    NOISE,
    SEEN,
    SLOPES_AT,
    WINDOW_SIZE,
    window_frame,
)
from ._subset import outline
from ._tensor import row_at

_HOP = X2 + 5
_SKIPPED = X2 + 6

# Of 2 ** 14: how fast the noise of even and of odd bands follows the signal, and the least that is kept.
_EVEN_PACE = const(409)
_ODD_PACE = const(983)
_LEAST_SHARE = const(819)


def run(op: ptr32, a8: ptr8, a32: ptr32, af: ptrf, w8: ptr8, w32: ptr32, wf: ptrf) -> None:
    frame = op[SCRATCH] >> 2
    bins = frame + FFT_SIZE
    table = op[WEIGHTS]
    for y in range(op[ROW], op[ROW_END]):
        out = row_at(op, Y, y) >> 2
        before = row_at(op, Y, y - 1) >> 2 if y else (op[X2 + AT] >> 2) - NOISE
        seen = a32[before + SEEN]
        if seen < op[_SKIPPED]:
            for index in range(SEEN):
                a32[out + index] = 0
            a32[out + SEEN] = seen + 1
            continue
        peak = window_frame(a32, frame, a8, op[X + AT] + 2 * y * op[_HOP], w8, table + HALF_WINDOW_AT)
        for index in range(frame + WINDOW_SIZE, bins):
            a32[index] = 0
        real_fft(a32, bins, frame, FFT_SIZE, w32, table >> 2)
        _bands(a32, out, bins, min(max(highest_bit(peak) - 14, 1), 14), w8, table)
        _reduce_noise(a32, out, before)
        a32[out + SEEN] = seen


@outline
def _bands(a32: ptr32, out: int, bins: int, drop: int, w8: ptr8, table: int) -> None:
    """Each bin between two edges gives a share to the band that ends there, and the rest to the next.

    Without `drop` bits, the bins are those of a frame of 16 bits, so all their energy fits 29. A sum
    of shares is high * 4096 + low.
    """
    high = 0
    low = 0
    for edge in range(BANDS + 1):
        first = w8[table + EDGES_AT + edge]
        end = w8[table + EDGES_AT + edge + 1]
        energy = 0
        falling_high = 0
        falling_low = 0
        half = 1 << drop >> 1
        for index in range(first, end):
            real = a32[bins + 2 * index] + half >> drop
            imaginary = a32[bins + 2 * index + 1] + half >> drop
            power = real * real + imaginary * imaginary
            share = w8[table + SLOPES_AT + 2 * index] | w8[table + SLOPES_AT + 2 * index + 1] << 8
            energy += power
            falling_high += (power >> 12) * share
            falling_low += (power & 4095) * share
        if edge:
            low += falling_low
            a32[out + edge - 1] = _root(high + falling_high + (low >> 12), low & 4095, 28 - 2 * drop)
        high = energy - falling_high
        low = -falling_low


@outline
def _root(high: int, low: int, shift: int) -> int:
    """Of high * 4096 + low >> shift, to 15 bits. The shift is even."""
    lost = 0
    while shift < 12 and high >> 18 + shift:
        shift += 2
        lost += 1
    square = high << 12 - shift | low >> shift if shift < 12 else high >> shift - 12
    bit = 1 << 14 if square >> 22 else 1 << 10 if square >> 16 else 1 << 7
    root = 0
    while bit:
        if (root | bit) * (root | bit) <= square:
            root |= bit
        bit >>= 1
    return root << lost


@outline
def _reduce_noise(a32: ptr32, out: int, before: int) -> None:
    for band in range(BANDS):
        signal = a32[out + band]
        noise = a32[before + NOISE + band]
        pace = _ODD_PACE if band & 1 else _EVEN_PACE
        above = (signal << 10) - noise
        step = (above >> 14) * pace + ((above & 16383) * pace >> 14)
        a32[out + NOISE + band] = noise + step
        a32[out + band] = max(above - step >> 10, signal * _LEAST_SHARE >> 14)
