"""What the two halves of TFLite Micro's audio front end share."""

from ..language import ptr8, ptr32

WINDOW_SIZE = 480
FFT_SIZE = 512
BANDS = 40

# A frame between the two is int32: each band, each band's noise times 1024, and the count of skipped frames.
NOISE = BANDS
SEEN = 2 * BANDS
FRAME_BYTES = 4 * SEEN + 4

# The bytes of QMicroBands' weights, after the FFT's table.
HALF_WINDOW_AT = 5 * FFT_SIZE // 2 + 4  # uint16, of 2 ** 14
SLOPES_AT = HALF_WINDOW_AT + WINDOW_SIZE  # uint16, of 4096: each bin's share in the lower of its two bands
EDGES_AT = SLOPES_AT + FFT_SIZE  # a byte for each: the first bin beyond it
BANDS_WEIGHTS = EDGES_AT + BANDS + 4

# The words of QMicroGain's weights. First the gains for a noise of 1, 1.5, 2, 3, 4, 6 and so on.
LOGARITHMS_AT = 63  # 2 ** 14 * ln(8 * x), for x from 1 to 2 in 16 steps
GAIN_WEIGHTS = 4 * (LOGARITHMS_AT + 17)


def window_frame(a32: ptr32, out: int, a8: ptr8, at: int, w8: ptr8, window: int) -> int:
    """Whole numbers, as in the original, times 2 ** 14. The result has the highest bit of the greatest."""
    peak = 0
    for index in range(WINDOW_SIZE // 2):
        weight = w8[window + 2 * index] | w8[window + 2 * index + 1] << 8
        mirror = WINDOW_SIZE - 1 - index
        early = _sample(a8, at + 2 * index) * weight & -16384
        late = _sample(a8, at + 2 * mirror) * weight & -16384
        a32[out + index] = early
        a32[out + mirror] = late
        peak |= early ^ early >> 31 | late ^ late >> 31
    return peak


def _sample(a8: ptr8, at: int) -> int:
    return ((a8[at] | a8[at + 1] << 8) ^ 0x8000) - 0x8000
