"""The portable inner loop of convolutions and dense layers."""

from ..language import ptr8, ptr32


def accumulate(
    a32: ptr32, sums: int, a8: ptr8, at: int, size: int, offset: int, w8: ptr8, block: int
) -> None:
    """Add (input - offset) * weight to four sums.

    Weights come in blocks of 16 bytes: four inputs for four channels. A word of a block is two channels'
    weights for one input, then for the input two further on, as the Cortex-M4's `sxtb16` wants them.
    """
    sum0 = a32[sums]
    sum1 = a32[sums + 1]
    sum2 = a32[sums + 2]
    sum3 = a32[sums + 3]
    for start in range(at, at + size, 4):
        for first in range(start, start + 2):
            near = a8[first] - offset
            far = a8[first + 2] - offset
            sum0 += near * ((w8[block] ^ 128) - 128) + far * ((w8[block + 2] ^ 128) - 128)
            sum1 += near * ((w8[block + 1] ^ 128) - 128) + far * ((w8[block + 3] ^ 128) - 128)
            sum2 += near * ((w8[block + 4] ^ 128) - 128) + far * ((w8[block + 6] ^ 128) - 128)
            sum3 += near * ((w8[block + 5] ^ 128) - 128) + far * ((w8[block + 7] ^ 128) - 128)
            block += 8
    a32[sums] = sum0
    a32[sums + 1] = sum1
    a32[sums + 2] = sum2
    a32[sums + 3] = sum3
