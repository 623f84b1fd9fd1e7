"""The cosine transform that makes cepstral coefficients of a frame's logarithms."""

from ..language import ptr8, ptr32, ptrf
from ..record import ROW, ROW_END, WEIGHTS, WIDTH, X, Y
from ._float_bits import half_at
from ._tensor import row_at

COSINE_BITS = 14
SUM_BITS = 5


def run(op: ptr32, a8: ptr8, a32: ptr32, af: ptrf, w8: ptr8, w32: ptr32, wf: ptrf) -> None:
    circle = 8 * op[X + WIDTH]
    table = op[WEIGHTS]
    for y in range(op[ROW], op[ROW_END]):
        source = row_at(op, X, y)
        out = row_at(op, Y, y) >> 2
        for index in range(op[Y + WIDTH]):
            angle = 2 * index
            total = 0
            for at in range(source, source + (circle >> 2), 2):
                cosine = (half_at(w8, table + angle) ^ 0x8000) - 0x8000
                total += half_at(a8, at) * cosine >> COSINE_BITS - SUM_BITS
                angle += 4 * index
                if angle >= circle:
                    angle -= circle
            a32[out + index] = total
