"""Spectra of int16 samples."""

from ..language import ptr8, ptr32, ptrf
from ..record import AT, CHANNELS, IDS, ROW, ROW_END, X
from ._float_bits import half_at
from ._frames import LENGTH, first_sample, frame_at, signal_of, stand_in
from ._spectrum import store_spectrum

_EMPHASIS = IDS + 10
_EXTRAPOLATE = IDS + 11
EMPHASIS_BITS = 13


def run(op: ptr32, a8: ptr8, a32: ptr32, af: ptrf, w8: ptr8, w32: ptr32, wf: ptrf) -> None:
    for row in range(op[ROW], op[ROW_END]):
        _gather(op, a8, a32, row)
        store_spectrum(op, a8, a32, w8, w32, row, -EMPHASIS_BITS)


def _gather(op: ptr32, a8: ptr8, a32: ptr32, row: int) -> None:
    samples = op[X + CHANNELS] >> 1
    source = op[X + AT] + 2 * samples * signal_of(op, row)
    frame = frame_at(op)
    first = first_sample(op, row)
    if op[_EMPHASIS] == 0 and 0 <= first <= samples - op[LENGTH]:
        source += 2 * first
        for at in range(frame, frame + op[LENGTH]):
            a32[at] = _sample(a8, source) << EMPHASIS_BITS
            source += 2
        return
    for index in range(op[LENGTH]):
        place = first + index
        if place < 0 or place >= samples:
            place = stand_in(op, place, samples)
        value = _sample(a8, source + 2 * place) << EMPHASIS_BITS if place >= 0 else 0
        if place > 0:
            value -= _sample(a8, source + 2 * place - 2) * op[_EMPHASIS]
        elif place == 0 and op[_EXTRAPOLATE]:
            value = 3 * value - (_sample(a8, source + 2) << EMPHASIS_BITS)
        a32[frame + index] = value


def _sample(a8: ptr8, at: int) -> int:
    return (half_at(a8, at) ^ 0x8000) - 0x8000
