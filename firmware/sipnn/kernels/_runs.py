"""The inner loops of the kernels that only move bytes."""

from ..language import ptr8, ptr32


def copy_runs(
    a8: ptr8, a32: ptr32, out: int, out_step: int, source: int, step: int, count: int, size: int
) -> None:
    """Copy `count` runs of `size` bytes. `out_step` is positive."""
    end = out + count * out_step
    if (out | out_step | source | step | size) & 3 == 0:
        while out < end:
            word = source >> 2
            for target in range(out >> 2, (out + size) >> 2):
                a32[target] = a32[word]
                word += 1
            out += out_step
            source += step
    elif size >= count:
        while out < end:
            for index in range(size):
                a8[out + index] = a8[source + index]
            out += out_step
            source += step
    else:  # the longer loop goes inside
        for index in range(size):
            target = out + index
            at = source + index
            for _ in range(count):
                a8[target] = a8[at]
                target += out_step
                at += step
