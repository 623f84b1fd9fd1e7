"""A sensor's value in one load. A tensor starts at a multiple of 4, so each value is aligned.

The loops count a negative place up to 0, which spares the Cortex-M0+ a register and a comparison.
"""

from ...language import ptr8
from .._feed import INT8, INT16, INT16BE, INT32, UINT8
from ._intrinsics import MAC16, halves, inline, low_half, opaque, signed, words


@inline
def value_at(source: ptr8, at: int, kind: int) -> int:
    if kind <= UINT8:
        return signed(source[at]) if kind == INT8 else source[at]
    if kind == INT32:
        return words(source, at)[0]
    half = halves(source, at)[0]
    if kind == INT16BE:
        return low_half(half << 8 | (opaque(half >> 8) if MAC16 else half >> 8))  # Xtensa swaps no bytes
    return low_half(half) if kind == INT16 else half
