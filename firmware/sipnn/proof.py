"""Native kernels check no bounds, so every record is proved to stay inside the arena before any runs."""

from .errors import DamagedModelError, ModelError, require
from .kernels.schedule import NO_MORE, next_sound, rewind, scratch_room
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
    STORED_UNIT,
    UNIT_SIZE,
    UNITS,
    WINDOW,
    Y,
)

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from .model import Model

SLACK = const(4)  # kernels read whole words, so the arena ends with this many bytes that nothing owns


class Room:
    """What a record is checked against: the arena, and its own `rows`, `units` and `unit` size."""

    def __init__(self, model: "Model") -> None:
        self._end = model.arena_size - SLACK
        self.state_size = model.state_size
        self.rows = self.unit = self.units = 0

    def span(self, at: int, size: int, alignment: int = 4) -> None:
        if at < 0 or size < 0 or at + size > self._end or at % alignment:
            raise _outside()


def prove(model: "Model", operations: "list[Any]", op: memoryview, weights_size: int) -> set[int]:
    """Raise unless every record is safe. Return where their windows start."""
    room = Room(model)
    end = room._end
    table = memoryview(model.table)
    count = len(operations)
    require(count <= READ)
    image_items = [_packed_items(operation) for operation in operations]
    windows: set[int] = set()
    rewind(op)
    try:
        while True:
            kernel = next_sound(op, table, end, weights_size)
            if kernel == NO_MORE:
                break
            if not 0 <= kernel < count or op[DECODER] > count:
                raise _outside()
            operation = operations[kernel]
            items = image_items[kernel]
            units = op[UNITS]
            if units:
                windows.add(op[WINDOW])
            if op[DECODER] or not items:
                room.rows, room.unit, room.units = op[ROWS], op[UNIT_SIZE], units
            if op[DECODER]:
                operations[op[DECODER] - 1].check_decoder(room, op[STORED_UNIT], op[DECODER_ARGUMENT])
            if not items:
                operation.check(room, *op[ARGUMENTS : op[LENGTH]])
                continue
            most_scratch = scratch_room(op, items, 1 if operation.BANDS else 0, end)
            if most_scratch < 0:
                raise _outside()
            images: tuple[tuple[int, int, int], ...] = ()
            at = Y + HEIGHT
            while items:
                images += ((op[at], op[at + 1], op[at + 2]),)
                at += 5
                items >>= 4
            scratch, unit, wanted = operation.needs(*images, *op[at - HEIGHT : op[LENGTH]])
            require(0 <= scratch <= most_scratch and unit == op[UNIT_SIZE] and wanted == units)
    except ModelError as error:
        raise type(error)("line %d: %s" % (op[LINE], error)) from None
    require(op[NEXT] == model.table_size)
    return windows


def _packed_items(operation: "Any") -> int:
    packed = 0
    for item in reversed(getattr(operation, "ITEMS", ())):
        packed = packed << 4 | item
    return packed


def _outside() -> ModelError:
    return DamagedModelError("it reaches outside the arena; convert the model again")
