"""Native kernels check no bounds, so every record is proved to stay inside the arena before any runs."""

from array import array

from ..errors import ModelError, require
from ..kernels.proving import UNSOUND, next_sound
from ..language import const
from ..record import (
    AHEAD_SHIFT,
    ARGUMENTS,
    DECODER,
    DECODER_ARGUMENT,
    FLAGS,
    IN_WINDOW,
    KEPT,
    LENGTH,
    LINE,
    NEXT,
    READ_EARLIER,
    ROWS,
    SCRATCH_SIZE,
    STORED_AT,
    STORED_UNIT,
    UNIT_SIZE,
    UNITS,
    WINDOW,
    Y,
)
from .arena import SLACK, outside
from .forms import form_of, shape_views

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from .arena import Bounds
    from .model import Model

_TENSOR = const(5)  # fields in a record


def prove(
    model: "Model", bounds: "Bounds", operations: "list[Any]", op: memoryview, weights_size: int
) -> "dict[int, Any]":
    """Raise unless every record is safe. The result's keys are where reads put weights.

    Its values are the place in the .bin and the size of weights that may stay there, or else 0.

    `next_sound` proves natively what all records share, and the tensors. The rest is each operation's own.
    """
    end = model.arena_size - SLACK
    table = memoryview(model.table)
    count = len(operations)
    require(count <= IN_WINDOW)  # so that no kernel's index reaches the scheduler's flags
    forms = memoryview(array("i", bytes(4 * count + 4)))
    tensors = shape_views(op)
    int8_calls: list[Any] = []  # for each kernel, None or: its `needs`, its tensors and where its ids start
    for operation in operations:
        int8_call = None
        if hasattr(operation, "needs"):
            forms[len(int8_calls)] = form_of(operation)
            int8_call = operation.needs, tensors[len(operation.ITEMS)], Y + _TENSOR * len(operation.ITEMS)
        int8_calls.append(int8_call)
    needs_checked = model.needs_checked
    windows: dict[int, Any] = {}
    try:
        while True:
            kernel = next_sound(op, table, forms, count, end, weights_size)
            if kernel < 0:
                break
            units = op[UNITS]
            flags = op[FLAGS]
            if units and not flags & READ_EARLIER:
                windows[op[WINDOW]] = flags & KEPT and (
                    op[STORED_AT],
                    units * op[STORED_UNIT] + (flags >> AHEAD_SHIFT),
                )
            int8_call = int8_calls[kernel]
            if op[DECODER] or not int8_call:
                bounds.rows, bounds.unit, bounds.units = op[ROWS], op[UNIT_SIZE], units
                if op[DECODER]:
                    operations[op[DECODER] - 1].check_decoder(bounds, op[STORED_UNIT], op[DECODER_ARGUMENT])
            if not int8_call:
                operations[kernel].check(bounds, *op[ARGUMENTS : op[LENGTH]])
            elif not needs_checked:
                needs, shapes, ids = int8_call
                scratch, unit, wanted = needs(*shapes, *op[ids : op[LENGTH]])
                require(scratch <= op[SCRATCH_SIZE] and unit == op[UNIT_SIZE] and wanted == units)
        if kernel == UNSOUND:
            raise outside()
    except ModelError as error:
        raise type(error)("line %d: %s" % (op[LINE], error)) from None
    require(op[NEXT] == model.table_size)
    return windows
