"""The second half of TFLite Micro's audio front end: a gain that falls as noise rises, and a logarithm."""

from ..language import const, ptr8, ptr32, ptrf
from ..record import ROW, ROW_END, WEIGHTS, X, Y
from ._fft import highest_bit
from ._micro import BANDS, LOGARITHMS_AT, NOISE
from ._tensor import row_at

_LN_2 = const(11357)  # of 2 ** 14


def run(op: ptr32, a8: ptr8, a32: ptr32, af: ptrf, w8: ptr8, w32: ptr32, wf: ptrf) -> None:
    table = op[WEIGHTS] >> 2
    for y in range(op[ROW], op[ROW_END]):
        bands = row_at(op, X, y) >> 2
        out = row_at(op, Y, y)
        for band in range(BANDS):
            ratio = a32[bands + band] * _gain(max(a32[bands + NOISE + band], 1), w32, table) >> 6
            # What hardly stands out from the noise shrinks most.
            level = ratio * ratio >> 20 if ratio < 8192 else (ratio >> 6) - 64
            feature = _logarithm(level, w32, table + LOGARITHMS_AT) if level > 0 else 0
            a8[out + 2 * band] = feature & 255
            a8[out + 2 * band + 1] = feature >> 8 & 255


def _gain(noise: int, w32: ptr32, table: int) -> int:
    """On the parabola through the start, the middle and the end of the noise's octave."""
    octave = highest_bit(noise)
    along = _fraction(noise, octave)
    start = w32[table + 2 * octave]
    fall = w32[table + 2 * octave + 2] - start
    slope = 4 * (w32[table + 2 * octave + 1] - start) - fall
    return start + ((((fall - slope) * along >> 5) + (slope << 5)) * along + 16384 >> 15)


def _logarithm(level: int, w32: ptr32, table: int) -> int:
    """64 * ln(8 * level)."""
    octave = highest_bit(level)
    along = _fraction(level, octave)
    below = w32[table + (along >> 6)]
    return octave * _LN_2 + below + ((w32[table + (along >> 6) + 1] - below) * (along & 63) >> 6) + 128 >> 8


def _fraction(value: int, octave: int) -> int:
    """The ten bits after the highest."""
    return (value >> octave - 10 if octave > 10 else value << 10 - octave) & 1023
