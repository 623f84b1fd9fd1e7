"""A dense layer's products on the Cortex-M0+, which loads a signed byte only at an offset in a register.

So the inputs that are not 0 are first listed, each with the offset of its weights. Units share a list.
"""

from ...language import const, ptr8, ptr32
from ._intrinsics import (
    barrier,
    before,
    bytes_of,
    integers,
    opaque,
    outline,
    signed,
    skip,
    unrolled,
)

LEAST_TOGETHER = const(3)  # units, for a list to be worth making
TOGETHER = const(12)
_ENTRIES = const(64)  # the list lies on the stack
_PASS = const(4)  # entries


@outline
def products(sums: ptr32, units: int, unit_size: int, inputs: ptr8, count: int, weights: ptr8) -> None:
    """Four sums for each unit."""
    entries = integers(2 * (_ENTRIES + 2 * _PASS))
    for index in range(4 * units):
        sums[index] = 0
    end = skip(inputs, count)
    while before(inputs, end):
        entry = entries
        offset = 0
        while True:
            for index in unrolled(4):
                value = inputs[index]
                if value:
                    entry[0] = offset
                    entry[1] = value
                    entry = opaque(skip(entry, 2))
                offset = opaque(offset + (8 if index & 1 == 0 else 6 if index == 3 else -6))
            inputs = opaque(skip(inputs, 4))
            if not (before(inputs, end) and before(bytes_of(entry), bytes_of(skip(entries, 2 * _ENTRIES)))):
                break
        for index in unrolled(2 * _PASS):
            entry[index] = 0
        for half in range(2 * units):
            _add(skip(sums, 2 * half), entries, skip(weights, (half >> 1) * unit_size + 4 * (half & 1)))
        weights = skip(weights, offset)


@outline
def _add(sums: ptr32, entry: ptr32, weights: ptr8) -> None:
    """Two channels, which is all that the registers hold. The list ends with inputs of 0."""
    first = sums[0]
    second = sums[1]
    others = opaque(skip(weights, 1))
    value = 1
    while value:
        for index in unrolled(_PASS):
            offset = entry[2 * index]
            value = entry[2 * index + 1]
            first = opaque(first + value * signed(weights[offset]))
            barrier()
            second = opaque(second + value * signed(others[offset]))
            barrier()
        entry = opaque(skip(entry, 2 * _PASS))
    sums[0] = first
    sums[1] = second
