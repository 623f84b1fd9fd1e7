"""Native kernels check no bounds, so every record is proved to stay inside the arena before any runs."""

from array import array

from .errors import DamagedModelError, ModelError, require
from .kernels.schedule import UNSOUND, next_sound, rewind
from .language import const
from .record import (
    ARGUMENTS,
    DECODER,
    DECODER_ARGUMENT,
    HEIGHT,
    LENGTH,
    LINE,
    NEXT,
    READ,
    ROWS,
    SCRATCH_SIZE,
    STORED_UNIT,
    UNIT_SIZE,
    UNITS,
    WINDOW,
    X2,
    X,
    Y,
)

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from .model import Model

SLACK = const(4)  # kernels read whole words, so the arena ends with this many bytes that nothing owns
_IMAGE = const(5)  # fields in a record


class Room:
    """What a record is checked against: the arena, and its own `rows`, `units` and `unit` size."""

    def __init__(self, model: "Model") -> None:
        self._end = model.arena_size - SLACK
        self.state_size = model.state_size
        self.rows = self.unit = self.units = 0
        self.rows_fed = 0  # that records ask the application for, and no port has yet claimed

    def span(self, at: int, size: int, alignment: int = 4) -> None:
        if at < 0 or size < 0 or at + size > self._end or at % alignment:
            raise _outside()


def form_of(operation: "Any") -> int:
    """An image operation in hexadecimal digits: lowest 1 for BANDS plus 2 for SLIDES, then its ITEMS."""
    form = 0
    for item in reversed(operation.ITEMS):
        form = (form | item) << 4
    return form | operation.BANDS | hasattr(operation, "SLIDES") << 1


def image_views(op: memoryview) -> "list[tuple[memoryview, ...]]":
    """For each number of images, what `needs` takes first: views of their heights, widths and channels."""
    views = op[Y + HEIGHT : X], op[X + HEIGHT : X2], op[X2 + HEIGHT : X2 + _IMAGE]
    return [(), views[:1], views[:2], views]


def prove(
    model: "Model", room: Room, parts: "list[tuple[Any, Any]]", op: memoryview, weights_size: int
) -> "dict[int, Any]":
    """Raise unless every record is safe. The result's keys are where windows start.

    `next_sound` proves natively what all records share, and the images. The rest is each operation's own.
    """
    end = model.arena_size - SLACK
    table = memoryview(model.table)
    count = len(parts)
    require(count <= READ)  # so that no kernel's index reaches the scheduler's flags
    forms = memoryview(array("i", bytes(4 * count + 4)))
    images = image_views(op)
    image_calls: list[Any] = []  # for each kernel, None or: its `needs`, its images and where its ids start
    for operation, _ in parts:
        image_call = None
        if hasattr(operation, "needs"):
            forms[len(image_calls)] = form_of(operation)
            image_call = operation.needs, images[len(operation.ITEMS)], Y + _IMAGE * len(operation.ITEMS)
        image_calls.append(image_call)
    needs_checked = model.needs_checked
    windows: dict[int, Any] = {}
    rewind(op)
    try:
        while True:
            kernel = next_sound(op, table, forms, count, end, weights_size)
            if kernel < 0:
                break
            units = op[UNITS]
            if units:
                windows[op[WINDOW]] = None
            image_call = image_calls[kernel]
            if op[DECODER] or not image_call:
                room.rows, room.unit, room.units = op[ROWS], op[UNIT_SIZE], units
                if op[DECODER]:
                    parts[op[DECODER] - 1][0].check_decoder(room, op[STORED_UNIT], op[DECODER_ARGUMENT])
            if not image_call:
                parts[kernel][0].check(room, *op[ARGUMENTS : op[LENGTH]])
            elif not needs_checked:
                needs, shapes, ids = image_call
                scratch, unit, wanted = needs(*shapes, *op[ids : op[LENGTH]])
                require(scratch <= op[SCRATCH_SIZE] and unit == op[UNIT_SIZE] and wanted == units)
        if kernel == UNSOUND:
            raise _outside()
    except ModelError as error:
        raise type(error)("line %d: %s" % (op[LINE], error)) from None
    require(op[NEXT] == model.table_size)
    return windows


def _outside() -> ModelError:
    return DamagedModelError("it reaches outside the arena; convert the model again")
