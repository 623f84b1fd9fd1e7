"""int8 dense layer. Each weight is used once, so nothing is packed first."""

from ...language import ptr8, ptr32, ptrf
from ...record import AT, CHANNELS, SCRATCH, UNIT, UNIT_END, UNIT_HEADER, UNIT_SIZE, WEIGHTS, X, Y
from ..qdense import PARTS
from ._intrinsics import (
    DSP,
    REGISTERS,
    barrier,
    before,
    inline,
    integers,
    opaque,
    outline,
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
    sums = words(a8, op[SCRATCH])
    unit = skip(w8, op[WEIGHTS])
    part = op[UNIT] % op[PARTS]
    channel = op[UNIT] // op[PARTS] << 2
    for _ in range(op[UNIT], op[UNIT_END]):
        inputs = skip(a8, op[X + AT] + part * size)
        count = min(size, op[X + CHANNELS] - part * size)
        _accumulate(sums, sums if part else words(unit), inputs, count, skip(unit, UNIT_HEADER))
        part += 1
        if part == op[PARTS]:
            out = skip(a8, op[Y + AT] + channel)
            for lane in range(min(4, op[Y + CHANNELS] - channel)):
                out[lane] = scaled(sums[lane], words(unit)[4 + lane])
            part = 0
            channel += 4
        unit = skip(unit, op[UNIT_SIZE])


@outline
def _accumulate(totals: ptr32, starts: ptr32, inputs: ptr8, count: int, weights: ptr8) -> None:
    sums = integers(4)
    for lane in unrolled(4):
        sums[lane] = starts[lane]
    end = skip(inputs, count)
    if DSP:
        long_end = skip(inputs, count & -16)
        while before(inputs, long_end):
            for block in unrolled(4):
                _block(sums, skip(inputs, 4 * block), skip(weights, 16 * block))
            inputs = opaque(skip(inputs, 16))
            weights = opaque(skip(weights, 64))
    while before(inputs, end):
        _block(sums, inputs, weights)
        inputs = opaque(skip(inputs, 4))
        weights = opaque(skip(weights, 16))
    for lane in unrolled(4):
        totals[lane] = sums[lane]


@inline
def _block(sums: ptr32, inputs: ptr8, weights: ptr8) -> None:
    if DSP:
        four = words(inputs)[0]
        for odd in unrolled(2):
            pair = uxtb16(four, 8 * odd)
            for lane in unrolled(4):
                sums[lane] = smlad(
                    pair, sxtb16(words(weights)[2 * odd + (lane >> 1)], 8 * (lane & 1)), sums[lane]
                )
        barrier()
    else:
        for index in unrolled(4):
            value = inputs[index]
            for lane in unrolled(4):
                weight = weights[8 * (index & 1) + 4 * (lane >> 1) + (index & 2) + (lane & 1)]
                if REGISTERS > 8:
                    sums[lane] += value * signed(weight)
                else:
                    sums[lane] = opaque(sums[lane] + value * signed(opaque(weight)))
                    barrier()
