from ...language import ptr8, ptr32
from .._micro import WINDOW_SIZE
from ._intrinsics import (
    DSP,
    before,
    bytes_of,
    halves,
    high_half,
    integers,
    low_half,
    opaque,
    outline,
    skip,
    unrolled,
    words,
)


@outline
def window_frame(a32: ptr32, out: int, a8: ptr8, at: int, w8: ptr8, window: int) -> int:
    """The samples start at a multiple of 4."""
    pair = integers(2)
    to = bytes_of(skip(a32, out))
    samples = skip(a8, at)
    weights = skip(w8, window)
    whole = opaque(-16384)
    peak = 0
    for falling in unrolled(2):
        end = skip(samples, WINDOW_SIZE)
        while before(samples, end):
            if falling:
                weights = opaque(skip(weights, -16))
            for index in unrolled(4):
                if DSP:
                    two = words(samples)[index]
                    factors = words(weights)[3 - index if falling else index]
                    pair[0] = low_half(two) * (high_half(factors) if falling else low_half(factors)) & whole
                    pair[1] = high_half(two) * (low_half(factors) if falling else high_half(factors)) & whole
                for half in unrolled(2):
                    place = 2 * index + half
                    if not DSP:
                        factor = halves(weights)[7 - place if falling else place]
                        pair[half] = low_half(halves(samples)[place]) * factor & whole
                    words(to)[place] = pair[half]
                    peak = opaque(peak | pair[half] ^ pair[half] >> 31)
            if not falling:
                weights = opaque(skip(weights, 16))
            samples = opaque(skip(samples, 16))
            to = opaque(skip(to, 32))
    return peak
