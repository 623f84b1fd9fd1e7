"""Resize planes of floats. Along an axis, output i samples the input at i * step + origin."""

from ..language import ptr8, ptr32, ptrf
from ..record import ARGUMENTS, ROW, ROW_END
from ._codes import CUBIC, LINEAR, NEAREST
from ._subset import bits_of, float_of

_DOWN = ARGUMENTS
_ACROSS = ARGUMENTS + 4
_Y = ARGUMENTS + 8
_X = _Y + 1
_CHANNELS = _Y + 2
_CHUNK = _Y + 3  # output rows in a row of the schedule
_KIND = _Y + 4

# An axis
_SIZE = 0
_OUTPUTS = 1
_STEP = 2
_ORIGIN = 3


def run(op: ptr32, a8: ptr8, a32: ptr32, af: ptrf, w8: ptr8, w32: ptr32, wf: ptrf) -> None:
    kind = op[_KIND]
    height = op[_DOWN + _SIZE]
    width = op[_ACROSS + _SIZE]
    out_plane = op[_DOWN + _OUTPUTS] * op[_ACROSS + _OUTPUTS]
    first = -1 if kind == CUBIC else 0
    for row in range(op[ROW] * op[_CHUNK], min(op[ROW_END] * op[_CHUNK], op[_DOWN + _OUTPUTS])):
        down = _position(op, _DOWN, row)
        top = -1 if down < 0 else int(down)
        for column in range(op[_ACROSS + _OUTPUTS]):
            across = _position(op, _ACROSS, column)
            left = -1 if across < 0 else int(across)
            y = op[_Y] + row * op[_ACROSS + _OUTPUTS] + column
            for line in range(top + first, top + kind):
                share = _share(kind, abs(down - float(line)))
                for place in range(left + first, left + kind):
                    weight = share * _share(kind, abs(across - float(place)))
                    x = op[_X] + min(max(line, 0), height - 1) * width + min(max(place, 0), width - 1)
                    for channel in range(op[_CHANNELS]):
                        value = weight * af[x + channel * height * width]
                        if line > top + first or place > left + first:
                            value += af[y + channel * out_plane]
                        af[y + channel * out_plane] = value


def _position(op: ptr32, axis: int, index: int) -> float:
    position = float(index) * float_of(op[axis + _STEP]) + float_of(op[axis + _ORIGIN])
    if not position > -1:
        return -1.0
    # Rounded to float32, so that an interpreter with doubles picks the same neighbour.
    return float_of(bits_of(min(position, float(op[axis + _SIZE]))))


def _share(kind: int, distance: float) -> float:
    if kind == NEAREST:
        return 1.0
    if kind == LINEAR:
        return 1.0 - distance
    if distance <= 1:
        return (1.25 * distance - 2.25) * distance * distance + 1.0
    return ((3.75 - 0.75 * distance) * distance - 6.0) * distance + 3.0
