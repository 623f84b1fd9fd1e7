"""The portable inner loop of convolutions and dense layers."""

from ..language import ptr8, ptr32


def accumulate(
    a32: ptr32, sums: int, a8: ptr8, runs: int, size: int, offset: int, w8: ptr8, block: int
) -> None:
    """Add (input - offset) * weight to four sums. After them come the addresses of runs of `size` inputs.

    Weights come in blocks of 16 bytes: four inputs for four channels. A word of a block is two channels'
    weights for one input, then for the input two further on, as the Cortex-M4's `sxtb16` wants them.
    Bytes load unsigned, so each weight is taken 128 too high, and that is taken off at the end.
    """
    sum0 = 0
    sum1 = 0
    sum2 = 0
    sum3 = 0
    excess = 0
    for run in range(sums + 4, sums + 4 + runs):
        at = a32[run]
        end = at + size
        while at < end:
            value = a8[at] - offset
            excess += value
            sum0 = (w8[block] ^ 128) * value + sum0
            sum1 = (w8[block + 1] ^ 128) * value + sum1
            sum2 = (w8[block + 4] ^ 128) * value + sum2
            sum3 = (w8[block + 5] ^ 128) * value + sum3
            value = a8[at + 1] - offset
            excess += value
            sum0 = (w8[block + 8] ^ 128) * value + sum0
            sum1 = (w8[block + 9] ^ 128) * value + sum1
            sum2 = (w8[block + 12] ^ 128) * value + sum2
            sum3 = (w8[block + 13] ^ 128) * value + sum3
            value = a8[at + 2] - offset
            excess += value
            sum0 = (w8[block + 2] ^ 128) * value + sum0
            sum1 = (w8[block + 3] ^ 128) * value + sum1
            sum2 = (w8[block + 6] ^ 128) * value + sum2
            sum3 = (w8[block + 7] ^ 128) * value + sum3
            value = a8[at + 3] - offset
            excess += value
            sum0 = (w8[block + 10] ^ 128) * value + sum0
            sum1 = (w8[block + 11] ^ 128) * value + sum1
            sum2 = (w8[block + 14] ^ 128) * value + sum2
            sum3 = (w8[block + 15] ^ 128) * value + sum3
            at += 4
            block += 16
    excess <<= 7
    a32[sums] = sum0 - excess + a32[sums]
    a32[sums + 1] = sum1 - excess + a32[sums + 1]
    a32[sums + 2] = sum2 - excess + a32[sums + 2]
    a32[sums + 3] = sum3 - excess + a32[sums + 3]
