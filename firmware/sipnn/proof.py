"""Native kernels check no bounds, so every record is proved to stay inside the arena before any runs."""

from .errors import DamagedModelError, ModelError, require
from .kernels.schedule import rewind, unpack
from .language import const
from .model import import_part
from .record import ARGUMENTS, KERNEL, LENGTH, LINE, MAX_TICKS, NEXT, READ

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
            raise DamagedModelError("it reaches outside the arena; convert the model again")


def prove(model: "Model", op: memoryview, weights_size: int) -> set[int]:
    """Raise unless every operation is safe. Return where their windows start."""
    room = Room(model)
    table = memoryview(model.table)
    operations = [import_part("ops." + name) for name in model.kernels]
    require(len(operations) <= READ)
    windows: set[int] = set()
    rewind(op)
    while unpack(op, table):
        try:
            require(op[LENGTH] >= ARGUMENTS)
            _check(
                room,
                operations,
                list(op[KERNEL:ARGUMENTS]),
                list(op[ARGUMENTS : op[LENGTH]]),
                weights_size,
                windows,
            )
        except ModelError as error:
            raise type(error)("line %d: %s" % (op[LINE], error)) from None
    require(op[NEXT] == model.table_size)
    return windows


def _check(
    room: Room,
    operations: "list[Any]",
    head: list[int],
    fields: list[int],
    weights_size: int,
    windows: set[int],
) -> None:
    kernel, _, _, rows, band, lag, period, units, at, stored, unit, most, window, decoder, argument = head
    require(min(rows, band, period) > 0 and min(head[:-1]) >= 0)
    require(
        band <= MAX_TICKS and rows * period + lag <= MAX_TICKS and max(kernel + 1, decoder) <= len(operations)
    )
    room.rows, room.unit, room.units = rows, unit, units
    if units:
        require(0 < most <= units and 0 < stored <= unit and at + stored * units <= weights_size)
        room.span(window, most * unit)
        windows.add(window)
        if decoder:
            operations[decoder - 1].check_decoder(room, stored, argument)
        else:
            require(stored == unit and (at | unit) % 4 == 0)
    operation = operations[kernel]
    if hasattr(operation, "needs"):
        _check_images(room, operation, fields)
    else:
        operation.check(room, *fields)


def _check_images(room: Room, operation: "Any", fields: list[int]) -> None:
    images: list[tuple[int, int, int]] = []
    index = 1
    for item in operation.ITEMS:
        at, ring, height, width, channels = fields[index : index + 5]
        require(min(ring, width, channels) > 0 and (ring == height or (ring < height and operation.BANDS)))
        room.span(at, ring * width * channels * item)
        if not images:
            out, out_end = at, at + ring * width * channels * item
        images.append((height, width, channels))
        index += 5
    size, unit, units = operation.needs(*(images + fields[index:]))
    require(
        room.rows == (images[0][0] if operation.BANDS else 1) and room.unit == unit and room.units == units
    )
    scratch = fields[0]
    room.span(scratch, size)
    # Kernels keep addresses in their scratch, so their output must not be able to change it.
    require(not size or scratch >= out_end or scratch + size <= out)
