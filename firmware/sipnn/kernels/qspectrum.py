"""Spectra of float32. Each frame becomes integers with one exponent."""

from ..language import ptr8, ptr32, ptrf
from ..record import AT, CHANNELS, ROW, ROW_END, X
from ._float_bits import half_at
from ._frames import LENGTH, first_sample, frame_at, signal_of, stand_in
from ._spectrum import store_spectrum


def run(op: ptr32, a8: ptr8, a32: ptr32, af: ptrf, w8: ptr8, w32: ptr32, wf: ptrf) -> None:
    for row in range(op[ROW], op[ROW_END]):
        store_spectrum(op, a8, a32, w8, w32, row, _gather(op, a8, a32, row))


def _gather(op: ptr32, a8: ptr8, a32: ptr32, row: int) -> int:
    """Return the exponent."""
    samples = op[X + CHANNELS]
    source = op[X + AT] + 4 * samples * signal_of(op, row)
    frame = frame_at(op)
    first = first_sample(op, row) - frame
    greatest = 0
    for at in range(frame, frame + op[LENGTH]):
        place = first + at
        if place < 0 or place >= samples:
            place = stand_in(op, place, samples)
        high = half_at(a8, source + 4 * place + 2) if place >= 0 else 0
        field = high >> 7 & 255
        digits = (high & 127 | 128) << 14 | half_at(a8, source + 4 * place) >> 2 if field else 0
        a32[at] = (-digits if high >> 15 else digits) << 8 | field
        greatest = max(greatest, field)
    for at in range(frame, frame + op[LENGTH]):
        a32[at] = (a32[at] & -256) >> min(greatest - (a32[at] & 255), 30)
    return greatest - 156
