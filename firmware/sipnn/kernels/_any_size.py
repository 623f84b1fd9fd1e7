"""Joins Fourier transforms of real values into longer ones, for sizes that are no power of two."""

from ..language import ptr32
from ._fft import highest_bit, turned_imaginary, turned_real
from ._subset import outline


@outline
def join_spectra(
    a32: ptr32, out: int, at: int, size: int, length: int, factor: int, w32: ptr32, circle: int
) -> int:
    """Each `factor` transforms of `length` values become one. Return how far the results are shifted down.

    Of n transforms, number i is that of the values i, i + n and so on, and holds length // 2 + 1 pairs.
    """
    joined = size // (length * factor)
    each = (length | 1) + 1
    apart = joined * each
    shift = max(highest_bit(factor - 1) - 1, 0)
    for first in range(joined):
        place = 0
        for index in range((length * factor >> 1) + 1):
            sign = -1 if 2 * place > length else 1  # the upper half mirrors the lower
            source = at + first * each + 2 * min(place, length - place)
            real = a32[source] >> shift + 2
            imaginary = sign * a32[source + 1] >> shift + 2
            turn = 0
            for _ in range(factor - 1):
                source += apart
                turn += index * joined
                if turn >= size:
                    turn -= size
                side = -1 if 2 * turn > size else 1  # and so do the twiddles
                twiddle = w32[circle + min(turn, size - turn)]
                second = side * sign * a32[source + 1]
                real += turned_real(a32[source], second, twiddle) >> shift
                imaginary += side * turned_imaginary(a32[source], second, twiddle) >> shift
            a32[out] = real
            a32[out + 1] = imaginary
            out += 2
            place = place + 1 if place + 1 < length else 0
    return shift + 2
