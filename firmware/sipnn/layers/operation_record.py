"""An operation's record, from what its layer says and from the line's plan."""

from array import array

from ..errors import require
from ..record import KEPT, KERNEL, LENGTH, READ_EARLIER

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ..parsing.builder import Builder


def record_operation(
    builder: "Builder",
    kernel: str,
    fields: "list[int] | tuple[int, ...]",
    rows: int = 1,
    weights: tuple[int, int, int] = (0, 0, 0),
    decoder: tuple[str, int, int] | None = None,
    timing: tuple[int, int, int, int] | None = None,
) -> None:
    """`weights` is their place, a unit's stored size and the number of units.

    `decoder` is a kernel that expands them in the window, a unit's size then, and its one argument.
    `timing` stands in for the plan's flags, band, lag and period.
    """
    stored_at, stored_unit, units = weights
    unit = decoder[1] if decoder else stored_unit
    if units:
        require(unit > 0)
        builder.windows.append((unit, units))
    if builder.plan is None:
        return
    flags, band, lag, period = timing or [builder.planned(index) for index in range(3, 7)]
    # The higher flags are about the line's weights.
    flags = flags % READ_EARLIER | (builder.planned(3) & -READ_EARLIER if units else 0)
    window = builder.planned(1) + (stored_at - builder.weights_start if flags & KEPT else 0)
    most = min(builder.planned(2) // unit, units) if units else 0
    record = [builder.index_of(kernel), builder.params.lines.number, flags, rows, band or rows, lag, period]
    record += (units, stored_at, stored_unit, unit, most, window)
    record += (builder.index_of(decoder[0]) + 1, decoder[2]) if decoder else (0, 0)
    record.append(builder.scratch_size)
    record += fields
    require(min(record) >= -0x80000000 and max(record) <= 0x7FFFFFFF)
    builder.record[LENGTH] = end = KERNEL + len(record)
    builder.record[KERNEL:end] = memoryview(array("i", record))
    builder.keep_record()
