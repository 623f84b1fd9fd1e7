"""The Fourier transform of real values, in fixed point.

Pairs of values count as complex ones, whose transform of half the size is then untangled. Every pass divides
by its radix, so nothing grows. Errors lie about 90 dB below the strongest bin, and are at least a few units.

The table is `sipnn_tools.sensors.fft.fft_table`. Each word is a twiddle with 14 bits of fraction, the
real part in its low half: size / 8 threes for the passes, then size / 4 + 1 for the untangling.
"""

from ..language import ptr32


def real_fft(a32: ptr32, out: int, at: int, size: int, w32: ptr32, table: int) -> None:
    """From `size` values at `at`, each below 2 ** 29, to size / 2 + 1 pairs at `out`: their rfft / size.

    Places count words, and the two must not overlap. `size` is a power of two from 8 to 4096.
    """
    complex_fft(a32, out, at, size, w32, table)
    untangle(a32, out, size, w32, table + 3 * (size >> 3))


def complex_fft(a32: ptr32, out: int, at: int, size: int, w32: ptr32, table: int) -> None:
    """The transform of size / 2 pairs, divided by that number."""
    _gather(a32, out, at, size)
    span = 8 if size & 0xAAAA else 4
    step = size >> 5 if size & 0xAAAA else size >> 4
    while span < size:
        for index in range(span >> 1):
            _join(a32, out + 2 * index, out + size, span, w32, table + 3 * index * step)
        span <<= 2
        step >>= 2


def _gather(a32: ptr32, out: int, at: int, size: int) -> None:
    """Transforms of four points, or of two if that leaves a power of four, in bit-reversed order."""
    apart = size >> 2 if size & 0xAAAA else size >> 1
    place = 0
    for index in range(apart >> 1):
        source = at + 2 * index
        to = out + place
        if size & 0xAAAA:
            _butterfly(
                a32,
                to,
                2,
                a32[source] >> 2,
                a32[source + 1] >> 2,
                a32[source + apart] >> 2,
                a32[source + apart + 1] >> 2,
                a32[source + 2 * apart] >> 2,
                a32[source + 2 * apart + 1] >> 2,
                a32[source + 3 * apart] >> 2,
                a32[source + 3 * apart + 1] >> 2,
            )
        else:
            for part in range(2):
                a = a32[source + part] >> 1
                b = a32[source + apart + part] >> 1
                a32[to + part] = a + b
                a32[to + 2 + part] = a - b
        bit = size >> 1
        while place & bit:
            place ^= bit
            bit >>= 1
        place |= bit


def _join(a32: ptr32, at: int, end: int, span: int, w32: ptr32, twiddles: int) -> None:
    """One point of each four neighbouring transforms of `span` words, which become one."""
    once = w32[twiddles]
    twice = w32[twiddles + 1]
    thrice = w32[twiddles + 2]
    while at < end:
        b = at + 2 * span
        c = at + span
        d = b + span
        _butterfly(
            a32,
            at,
            span,
            a32[at] >> 2,
            a32[at + 1] >> 2,
            turned_real(a32[b], a32[b + 1], once),
            turned_imaginary(a32[b], a32[b + 1], once),
            turned_real(a32[c], a32[c + 1], twice),
            turned_imaginary(a32[c], a32[c + 1], twice),
            turned_real(a32[d], a32[d + 1], thrice),
            turned_imaginary(a32[d], a32[d + 1], thrice),
        )
        at += 4 * span


def _butterfly(
    a32: ptr32, at: int, span: int, ar: int, ai: int, br: int, bi: int, cr: int, ci: int, dr: int, di: int
) -> None:
    a32[at] = ar + cr + (br + dr)
    a32[at + 1] = ai + ci + (bi + di)
    a32[at + span] = ar - cr + (bi - di)
    a32[at + span + 1] = ai - ci - (br - dr)
    a32[at + 2 * span] = ar + cr - (br + dr)
    a32[at + 2 * span + 1] = ai + ci - (bi + di)
    a32[at + 3 * span] = ar - cr - (bi - di)
    a32[at + 3 * span + 1] = ai - ci + (br - dr)


def untangle(a32: ptr32, out: int, size: int, w32: ptr32, table: int) -> None:
    """From `complex_fft`'s result to `real_fft`'s, in place, for any even size."""
    a32[out + size] = a32[out]
    a32[out + size + 1] = a32[out + 1]
    for index in range((size >> 2) + 1):
        low = out + 2 * index
        high = out + size - 2 * index
        even_real = a32[low] + a32[high] >> 2
        even_imaginary = a32[low + 1] - a32[high + 1] >> 2
        odd_real = a32[low + 1] + a32[high + 1]
        odd_imaginary = a32[high] - a32[low]
        twiddle = w32[table + index]
        real = turned_real(odd_real, odd_imaginary, twiddle)
        imaginary = turned_imaginary(odd_real, odd_imaginary, twiddle)
        a32[low] = even_real + real
        a32[low + 1] = imaginary + even_imaginary
        a32[high] = even_real - real
        a32[high + 1] = imaginary - even_imaginary


def turned_real(real: int, imaginary: int, twiddle: int) -> int:
    """Of a quarter of the product."""
    return times(real, (twiddle & 0xFFFF ^ 0x8000) - 0x8000) - times(imaginary, twiddle >> 16)


def turned_imaginary(real: int, imaginary: int, twiddle: int) -> int:
    return times(real, twiddle >> 16) + times(imaginary, (twiddle & 0xFFFF ^ 0x8000) - 0x8000)


def times(value: int, factor: int) -> int:
    """value * factor >> 16, within 31 bits."""
    return (value >> 16) * factor + ((value & 0xFFFF) * factor >> 16)


def highest_bit(value: int) -> int:
    """Its place, by which values are scaled for a transform and after it. 0 gives 0."""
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
