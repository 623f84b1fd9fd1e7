"""What the two halves of TFLite Micro's audio front end share."""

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


def highest_bit(value: int) -> int:
    """Its place, for a value above 0."""
    place = 0
    if value >> 16:
        value >>= 16
        place = 16
    if value >> 8:
        value >>= 8
        place += 8
    if value >> 4:
        value >>= 4
        place += 4
    return place + (0x3FFFAA50 >> 2 * min(value, 8) & 3)
