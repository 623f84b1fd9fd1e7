from ...language import ptr8, ptr32, ptrf
from ...record import LENGTH
from .._subset import misalignment
from ..qstate import AT, KEEPS, NEW_AT, NEW_SIZE, SIZE, STATE_AT, ZERO
from ._intrinsics import DSP, before, integers, opaque, outline, put_word, skip, unrolled, word_at, words


def run(op: ptr32, a8: ptr8, a32: ptr32, af: ptrf, w8: ptr8, w32: ptr32, wf: ptrf) -> None:
    for move in range(KEEPS + 1, op[LENGTH], 6):
        blob = skip(a8, op[move + AT])
        state = skip(w8, op[move + STATE_AT])
        _copy(state if op[KEEPS] else blob, blob if op[KEEPS] else state, op[move + SIZE], op[move + ZERO])
        if op[KEEPS] == 0:
            _copy(skip(blob, op[move + SIZE]), skip(a8, op[move + NEW_AT]), op[move + NEW_SIZE], 0)


@outline
def _copy(target: ptr8, source: ptr8, size: int, flip: int) -> None:
    end = skip(target, size)
    flips = flip * 0x01010101
    if misalignment(target) | misalignment(source) == 0:
        block = integers(4)
        blocks_end = skip(target, size & -16)
        while before(target, blocks_end):
            for index in unrolled(4):
                block[index] = words(source)[index] ^ flips
            for index in unrolled(4):
                words(target)[index] = block[index]
            target = opaque(skip(target, 16))
            source = skip(source, 16)
    if DSP:
        while before(skip(target, 3), end):
            put_word(target, 0, word_at(source, 0) ^ flips)
            target = opaque(skip(target, 4))
            source = skip(source, 4)
    while before(target, end):
        target[0] = source[0] ^ flip
        target = opaque(skip(target, 1))
        source = skip(source, 1)
