"""The inner loops of the kernels that only move bytes. The compiler unrolls nothing by itself."""

from ..language import ptr8, ptr32
from ._subset import misalignment


def copy_runs(
    a8: ptr8, a32: ptr32, out: int, out_step: int, source: int, step: int, count: int, size: int
) -> None:
    """Copy `count` runs of `size` bytes."""
    # Bytecode, whose misalignment is -1, would allocate for a word beyond 31 bits.
    if (out | out_step | source | step | size | misalignment(a8)) & 3 == 0:
        _copy_words(a32, out >> 2, out_step >> 2, source >> 2, step >> 2, count, size >> 2)
        return
    fours = size & -4
    if fours > 0:
        _copy_fours(a8, out, out_step, source, step, count, fours)
    for index in range(max(fours, 0), size):
        _copy_column(a8, out + index, out_step, source + index, step, count)


def _copy_words(a32: ptr32, out: int, out_step: int, source: int, step: int, count: int, size: int) -> None:
    for _ in range(count):
        if size > 0 and size & 1:
            a32[out] = a32[source]
        for index in range(size & 1, size, 2):
            a32[out + index] = a32[source + index]
            a32[out + index + 1] = a32[source + index + 1]
        out += out_step
        source += step


def _copy_fours(a8: ptr8, out: int, out_step: int, source: int, step: int, count: int, size: int) -> None:
    for _ in range(count):
        for index in range(0, size, 4):
            a8[out + index] = a8[source + index]
            a8[out + index + 1] = a8[source + index + 1]
            a8[out + index + 2] = a8[source + index + 2]
            a8[out + index + 3] = a8[source + index + 3]
        out += out_step
        source += step


def _copy_column(a8: ptr8, out: int, out_step: int, source: int, step: int, count: int) -> None:
    if count & 1:
        a8[out] = a8[source]
        out += out_step
        source += step
    for _ in range(count >> 1):
        a8[out] = a8[source]
        a8[out + out_step] = a8[source + step]
        out += 2 * out_step
        source += 2 * step
