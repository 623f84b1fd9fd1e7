"""What `qspectrum` and `qpcmspectrum` share: [signals, samples] to float32 [signals * frames, values, parts].

A frame is `length` samples from `start + frame * hop` on. Beyond its ends a signal is zero or, with
`reflect`, mirrored. The frame is multiplied by the window and by 2 ** exponent, and zeros make it up to
`size`. The first `bins` of its Fourier transform are the values. With a `power` of 0 they have two parts, the
real and the imaginary one; with 1 they are magnitudes, and with 2 the squares of those. With `taps`, the
values are bands instead: weighted sums of neighbouring bins.

The FFT takes `base` points at a time, which is 1 or a power of two, and each other factor of `size` takes a
pass more. The weights are, each padded to whole words:
- the FFT's table, unless `base` is 1
- size // 2 + 1 twiddles round half the circle, in the same form, unless `base` is `size`
- for each band, a word: its first bin, 12 bits up its number of bins, and 24 bits up its weights' shift
- the window: uint16 with 15 bits of fraction, plus 32,767
- the bands' `taps` weights: uint16, up to 32,768 for 1
"""

from ..errors import require
from ._fft import fft_needs

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ._window import Shape


def spectrum_needs(y: "Shape", x: "Shape", ids: "tuple[int, ...]") -> tuple[int, int, int]:
    size, base, length, hop, start, reflect, exponent, power, bins, taps = ids
    require(0 < length <= size <= 4096 and base > 0 and size % base == 0)
    require(x[0] == 1 and y[0] % x[1] == 0 and 0 < hop <= (1 << 28) // y[0] and abs(start) < 1 << 28)
    require(0 <= reflect <= 1 and abs(exponent) < 256 and 0 <= power <= 2 and y[2] == (1 if power else 2))
    require(0 < bins <= size // 2 + 1 and 0 <= taps < 1 << 20 and y[1] <= 4096)
    require(power if taps else y[1] == bins)
    words = (
        (size // 2 + 1 if base < size else 0) + (y[1] if taps else 0) + (length + 1) // 2 + (taps + 1) // 2
    )
    room = size + (size if base == 1 else 2 * size // base)
    return 8 * room, 4 * words + (fft_needs(base)[1] if base > 1 else 0), 1
