"""A camera's frame to an image: cropped, resized by averaging, and converted in colour.

The input is one row's bytes, of `height` rows. Column x of the output is the box of the frame's columns from
(left + x * step) >> 18 up to the next box, and at least one. Rows go likewise from `top`. A pixel has three
fields, as stored: R, G and B; Y, U and V; or grey and two zeros. For each channel, `mix` has three gains
and an offset, with 19 bits of fraction. A gain is divided by the box's pixels, and multiplies a field's sum.
"""

from ..errors import require
from ..kernels._frame import (
    FRAME_HEIGHT,
    GREY,
    LUMA,
    PLACE_BITS,
    RGB565BE,
    RGB888,
    STEP,
    SUMS,
    TOP,
    YUV422,
)
from ..language import const
from ..parts import import_part
from ..record import (
    AT,
    BUDGET,
    CHANNELS,
    READ_AT,
    READ_SIZE,
    ROW,
    ROW_END,
    ROWS,
    STEP_CYCLES,
    WEIGHTS,
    WIDTH,
    X,
    Y,
)
from ._frame_bytes import FrameBytes
from .rows import wrong_row

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

    from ..net import Net
    from ._window import Shape

ITEMS = (1, 1)
BANDS = True
IN_PLACE = False

MOST_SIDE = const(4095)
MOST_SHRINKING = const(1024)
MOST_MIX = const(1000 << 19)  # of a channel's terms together
_MOST_WORK = const(1 << 17)  # times the cycles of any kernel, it stays a small integer


def needs(
    y: "Shape", x: "Shape", form: int, height: int, left: int, top: int, step: int, *mix: int
) -> tuple[int, int, int]:
    require(0 <= form <= LUMA and y[2] in (1, 3) and len(mix) == 4 * y[2])
    size = 3 if form == RGB888 else 1 if form == GREY else 2
    require(x[0] == x[1] == 1 and x[2] % (4 if form == YUV422 else size) == 0)
    require(0 < step <= MOST_SHRINKING << PLACE_BITS)
    for start, boxes, side in ((top, y[0], height), (left, y[1], x[2] // size)):
        end = start + boxes * step
        require(start >= 0 and end - step >> PLACE_BITS < side <= MOST_SIDE and end >> PLACE_BITS <= side)
    for at in range(0, len(mix), 4):
        gains = abs(mix[at]) + abs(mix[at + 1]) + abs(mix[at + 2])
        require(gains * (63 if form <= RGB565BE else 255) + abs(mix[at + 3]) <= MOST_MIX)
    return 4 * (SUMS + 3 * (y[1] + 1 & -2)), 0, 0


class _Frames:
    """The scheduler cannot reach a frame, so this calls the kernel."""

    def __init__(self, net: "Net") -> None:
        require(
            len(net.inputs) == 1 and net.inputs[0]._rows and net.inputs[0].dtype not in ("uint8", "float32")
        )
        kernel = import_part("kernels.qframe")
        native = hasattr(kernel, "KIND")
        self._net, self._kernel = net, kernel.run
        self._cycles = getattr(kernel, "CYCLES", 30 if native else 1000)
        self._words = net._arena if native else import_part("views").typed_views(net._arena)[0]
        self._bytes = FrameBytes()
        # Of the run that has begun.
        self._read_rows: Any = None
        self._view = net._arena
        self._next = self._row_cycles = 0

    def fetch(
        self, op: memoryview, a8: object, a32: object, af: object, w8: object, w32: object, wf: object
    ) -> None:
        if not op[ROW]:
            self._begin(op, self._net._read_rows)
        self._pace(op, self._row_cycles)
        if self._read_rows:
            self._from_rows(op)
        else:
            op[WEIGHTS] = op[READ_AT] = 0
            op[READ_SIZE] = op[FRAME_HEIGHT]
            rows, words = self._view, self._words
            self._kernel(op, self._net._arena, words, words, rows, rows, rows)
        if op[ROW_END] == op[ROWS]:  # so that the frame can be freed
            self._net._read_rows = self._read_rows = None
            self._view = self._net._arena
            self._bytes.let_go()

    def _begin(self, op: memoryview, source: "Any") -> None:
        side = min((op[STEP] >> PLACE_BITS) + 2, 256)
        self._row_cycles = min(4 * side * side * min(op[Y + WIDTH], 1024), _MOST_WORK) * self._cycles
        self._next = 0
        self._read_rows = source if callable(source) else None
        if not self._read_rows:
            self._view = self._bytes.of(source)
            if len(self._view) != op[FRAME_HEIGHT] * op[X + CHANNELS]:
                raise self._wrong_length(op[FRAME_HEIGHT] * op[X + CHANNELS])

    def _pace(self, op: memoryview, cycles: int) -> None:
        """The scheduler goes by the output, and does not know how many pixels make each of those."""
        rows = op[ROW_END] - op[ROW]
        if rows > op[STEP_CYCLES] // cycles:
            rows = op[STEP_CYCLES] // cycles or 1
            op[ROW_END] = op[ROW] + rows
        op[BUDGET] -= cycles * rows

    def _from_rows(self, op: memoryview) -> None:
        kernel, arena, words = self._kernel, self._net._arena, self._words
        read_rows, view = self._read_rows, self._net.inputs[0]._rows[0]
        op[WEIGHTS] = op[X + AT]
        op[READ_SIZE] = 1
        op[READ_AT] = start = self._next
        end, size = _rows_needed(op), len(view)
        if op[ROW] and op[STEP] < 1 << PLACE_BITS:  # the row that was read last may serve again
            op[READ_AT] = start - 1
            kernel(op, arena, words, words, arena, arena, arena)
        for row in range(start, end):
            count = read_rows(view)
            if count != size and count is not None:
                raise wrong_row(count, row, size)
            kernel(op, arena, words, words, arena, arena, arena)
        self._next = end

    def _wrong_length(self, wanted: int) -> ValueError:
        port = self._net.inputs[0]
        return ValueError(
            "the frame has %d bytes, but %dx%d:%s takes %d: set the camera to that, or convert with another "
            "--camera" % (len(self._view), port.shape[-1], port.shape[0], port.dtype, wanted)
        )


def _rows_needed(op: memoryview) -> int:
    """At the end that is all of them, so that a stream is left at the start of the next frame."""
    if op[ROW_END] == op[ROWS]:
        return op[FRAME_HEIGHT]
    end = op[TOP] + op[ROW_END] * op[STEP]
    return max(end >> PLACE_BITS, (end - op[STEP] >> PLACE_BITS) + 1)


def bind(net: "Net") -> "Callable[..., None]":
    return _Frames(net).fetch
