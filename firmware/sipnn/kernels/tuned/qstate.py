from ...language import ptr8, ptr32, ptrf
from ...record import LENGTH
from .._subset import misalignment
from ..qstate import _AT, _KEEPS, _NEW_AT, _NEW_SIZE, _SIZE, _STATE_AT, _ZERO
from ._intrinsics import (
    DESKTOP,
    DSP,
    before,
    halves,
    opaque,
    outline,
    put_word,
    skip,
    unrolled,
    word_at,
    words,
)


def run(op: ptr32, a8: ptr8, a32: ptr32, af: ptrf, w8: ptr8, w32: ptr32, wf: ptrf) -> None:
    for move in range(_KEEPS + 1, op[LENGTH], 6):
        here = skip(a8, op[move + _AT])
        state = skip(w8, op[move + _STATE_AT])
        size = op[move + _SIZE]
        if op[_KEEPS]:
            _copy(state, here, size, op[move + _ZERO])
        else:
            _copy(here, state, size, op[move + _ZERO])
            _copy(skip(here, size), skip(a8, op[move + _NEW_AT]), op[move + _NEW_SIZE], 0)


@outline
def _copy(target: ptr8, source: ptr8, size: int, flip: int) -> None:
    """Sixteen bytes at a time, in the widest pieces that the addresses allow."""
    end = skip(target, size)
    stop = skip(target, size & -16)
    flip *= 0x01010101
    odd = 0 if DSP or DESKTOP else misalignment(target) | misalignment(source)
    while odd == 0 and before(target, stop):
        for index in unrolled(4):
            if DSP or DESKTOP:
                put_word(target, 4 * index, word_at(source, 4 * index) ^ flip)
            else:
                words(target)[index] = words(source)[index] ^ flip
        target = opaque(skip(target, 16))
        source = skip(source, 16)
    while odd == 2 and before(target, stop):
        for index in unrolled(8):
            halves(target)[index] = halves(source)[index] ^ flip
        target = opaque(skip(target, 16))
        source = skip(source, 16)
    while before(target, end):
        target[0] = source[0] ^ flip
        target = opaque(skip(target, 1))
        source = skip(source, 1)
