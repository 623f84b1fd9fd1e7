from ...language import ptr8, ptr32, ptrf
from ...record import AT, CHANNELS, SCRATCH, UNIT, UNIT_END, UNIT_HEADER, UNIT_SIZE, WEIGHTS, X, Y
from ..qdot import PARTS
from ._intrinsics import (
    DSP,
    REGISTERS,
    before,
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
    size = op[UNIT_SIZE] - UNIT_HEADER
    kept = words(a8, op[SCRATCH])
    header = skip(w8, op[WEIGHTS])
    for unit in range(op[UNIT], op[UNIT_END]):
        part = unit % op[PARTS]
        inputs = skip(a8, op[X + AT] + part * size)
        count = min(size, op[X + CHANNELS] - part * size)
        kept[0] = (kept if part else words(header))[0] + _dot(inputs, skip(header, UNIT_HEADER), count)
        if part == op[PARTS] - 1:
            a8[op[Y + AT] + unit // op[PARTS]] = scaled(kept[0], words(header)[4])
        header = skip(header, op[UNIT_SIZE])


@outline
def _dot(inputs: ptr8, weights: ptr8, count: int) -> int:
    total = 0
    end = skip(inputs, count)
    long_end = skip(inputs, count & (-32 if DSP else -8))
    while before(inputs, long_end):
        for index in unrolled(8):
            if DSP:
                for odd in unrolled(2):
                    pair = uxtb16(words(inputs)[index], 8 * odd)
                    total = smlad(pair, sxtb16(words(weights)[index], 8 * odd), total)
            else:
                weight = weights[index]
                total = opaque(total + inputs[index] * signed(weight if REGISTERS > 8 else opaque(weight)))
        inputs = opaque(skip(inputs, 32 if DSP else 8))
        weights = opaque(skip(weights, 32 if DSP else 8))
    while before(inputs, end):
        total += inputs[0] * signed(weights[0])
        inputs = opaque(skip(inputs, 1))
        weights = skip(weights, 1)
    return total
