from ...language import ptr8, ptr32, ptrf
from .._ring import AT, KEPT, LANES, NEW, NEW_AT, STATE_AT, take_turn
from .._subset import misalignment
from ._intrinsics import (
    DESKTOP,
    DSP,
    before,
    distance,
    opaque,
    outline,
    put_word,
    shift_right,
    skip,
    unrolled,
    word_at,
    words,
)


def run(op: ptr32, a8: ptr8, a32: ptr32, af: ptrf, w8: ptr8, w32: ptr32, wf: ptrf) -> None:
    oldest = take_turn(op, w8, w32)
    kept = op[KEPT]
    size = op[NEW]
    for lane in range(op[LANES]):
        ring = skip(w8, op[STATE_AT] + 4 + lane * kept)
        new = skip(a8, op[NEW_AT] + lane * size)
        if op[AT] < 0:
            part = min(size, kept - oldest)
            _copy(skip(ring, oldest), new, part)
            if part < size:
                _copy(ring, skip(new, part), size - part)
        else:
            out = skip(a8, op[AT] + lane * (kept + size))
            _copy(out, skip(ring, oldest), kept - oldest)
            if oldest:
                _copy(skip(out, kept - oldest), ring, oldest)
            _copy(skip(out, kept), new, size)


@outline
def _copy(target: ptr8, source: ptr8, size: int) -> None:
    """A stride is seldom whole words. A core that loads only aligned ones makes each word out of two."""
    end = skip(target, size)
    while misalignment(target) and before(target, end):
        target[0] = source[0]
        target = opaque(skip(target, 1))
        source = skip(source, 1)
    blocks_end = skip(target, distance(target, end) & -16)
    skew = 0 if DSP or DESKTOP else misalignment(source)
    for each in unrolled(4):
        if skew == each:
            source = skip(source, -each)
            while before(target, blocks_end):
                last = words(source)[0] if each else 0
                for index in unrolled(4):
                    if DSP or DESKTOP:
                        put_word(target, 4 * index, word_at(source, 4 * index))
                    elif each:
                        word = words(source)[index + 1]
                        words(target)[index] = shift_right(last, 8 * each) | word << 32 - 8 * each
                        last = word
                    else:
                        words(target)[index] = words(source)[index]
                target = opaque(skip(target, 16))
                source = opaque(skip(source, 16))
            source = skip(source, each)
    while before(target, end):
        target[0] = source[0]
        target = opaque(skip(target, 1))
        source = skip(source, 1)
