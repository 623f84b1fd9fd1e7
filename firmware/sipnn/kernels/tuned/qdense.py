"""int8 dense layer. Each weight is used once, so nothing is packed first."""

from ...language import ptr8, ptr32, ptrf
from ...record import AT, CHANNELS, SCRATCH, UNIT, UNIT_END, UNIT_HEADER, UNIT_SIZE, WEIGHTS, X, Y
from ..qdense import PARTS
from ._intrinsics import (
    DSP,
    REGISTERS,
    barrier,
    before,
    held_in,
    inline,
    integers,
    opaque,
    signed,
    skip,
    smlad,
    sxtb16,
    unrolled,
    uxtb16,
    words,
)
from ._scale import scaled


def run(op: ptr32, a8: ptr8, a32: ptr32, af: ptrf, w8: ptr8, w32: ptr32, wf: ptrf) -> None:
    size = (op[UNIT_SIZE] - UNIT_HEADER) >> 2
    header = skip(w8, op[WEIGHTS])
    kept = words(a8, op[SCRATCH])
    first = op[UNIT] // op[PARTS]
    part = op[UNIT] - first * op[PARTS]
    out = skip(a8, op[Y + AT] + 4 * first)
    lanes = op[Y + CHANNELS] - 4 * first
    sums = integers(4)
    for _ in range(op[UNIT], op[UNIT_END]):
        starts = kept if part else words(header)
        for lane in unrolled(4):
            sums[lane] = starts[lane]
        count = min(size, op[X + CHANNELS] - part * size)
        _accumulate(sums, skip(a8, op[X + AT] + part * size), count, skip(header, UNIT_HEADER))
        part += 1
        if part < op[PARTS] or not DSP:
            for lane in unrolled(4):
                kept[lane] = sums[lane]
        if part == op[PARTS]:
            if DSP:
                for lane in unrolled(4):
                    if lane == 0 or lanes > lane:
                        out[lane] = scaled(sums[lane], words(header)[4 + lane])
            else:
                for lane in range(min(4, lanes)):
                    out[lane] = scaled(kept[lane], words(header)[4 + lane])
            part = 0
            out = skip(out, 4)
            lanes -= 4
        header = skip(header, op[UNIT_SIZE])


@inline
def _accumulate(sums: ptr32, inputs: ptr8, count: int, weights: ptr8) -> None:
    end = skip(inputs, count)
    if DSP:
        long_end = skip(inputs, count & -16)
        while before(inputs, long_end):
            for block in unrolled(4):
                weights = _block_dsp(sums, words(inputs)[block], weights)
            inputs = opaque(skip(inputs, 16))
    while before(inputs, end):
        weights = _block_dsp(sums, words(inputs)[0], weights) if DSP else _block(sums, inputs, weights)
        inputs = opaque(skip(inputs, 4))


@inline
def _block_dsp(sums: ptr32, inputs: int, weights: ptr8) -> ptr8:
    # Rising registers make these loads one instruction.
    block = integers(4)
    for index in unrolled(4):
        block[index] = words(weights)[index]
    weights = held_in(skip(weights, 16), 0)
    for index in unrolled(4):
        block[index] = held_in(block[index], 1 + index)
    for odd in unrolled(2):
        pair = uxtb16(inputs, 8 * odd)
        for lane in unrolled(4):
            widened = sxtb16(block[2 * odd + (lane >> 1)], 8 * (lane & 1))
            sums[lane] = held_in(smlad(pair, widened, sums[lane]), 8 + lane)
    barrier()
    return weights


@inline
def _block(sums: ptr32, inputs: ptr8, weights: ptr8) -> ptr8:
    for index in unrolled(4):
        value = inputs[index]
        if value:  # after a ReLU, about half are 0
            for lane in unrolled(4):
                weight = weights[8 * (index & 1) + 4 * (lane >> 1) + (index & 2) + (lane & 1)]
                sums[lane] = opaque(sums[lane] + value * signed(weight if REGISTERS > 8 else opaque(weight)))
                barrier()
    return opaque(skip(weights, 16))
