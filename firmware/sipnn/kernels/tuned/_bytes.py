"""Copying and filling, a word at a time where the CPU allows it."""

from ...language import ptr8
from .._subset import misalignment
from ._intrinsics import DESKTOP, DSP, before, distance, opaque, outline, put_word, skip, word_at, words


@outline
def move(target: ptr8, source: ptr8, size: int) -> None:
    end = skip(target, size)
    if DSP or DESKTOP or misalignment(target) | misalignment(source) == 0:
        words_end = skip(target, size & -4)
        while before(target, words_end):
            if DSP or DESKTOP:
                put_word(target, 0, word_at(source, 0))
            else:
                words(target)[0] = words(source)[0]
            target = opaque(skip(target, 4))
            source = skip(source, 4)
    if before(target, end):
        while True:
            target[0] = source[0]
            target = opaque(skip(target, 1))
            source = skip(source, 1)
            if distance(target, end) == 0:
                return


@outline
def fill(target: ptr8, byte: int, size: int) -> None:
    end = skip(target, size)
    if DSP or misalignment(target) == 0:
        words_end = skip(target, size & -4)
        while before(target, words_end):
            if DSP:
                put_word(target, 0, byte * 0x01010101)
            else:
                words(target)[0] = byte * 0x01010101
            target = opaque(skip(target, 4))
    while before(target, end):
        target[0] = byte
        target = opaque(skip(target, 1))
