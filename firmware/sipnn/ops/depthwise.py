"""Float depthwise convolution."""

from ..errors import require
from ._floats import check_rows, check_window, reach

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ..proof import Room


def check(room: "Room", *fields: int) -> None:
    plane, pixels, taps = check_window(fields, 4)
    y, x, multiplier, chunk = fields[12:]
    outs = room.unit // (4 * taps) * room.units
    require(room.unit % (4 * taps) == 0 and multiplier > 0 and outs % multiplier == 0)
    reach(room, y, (outs * pixels, 1))
    reach(room, x, (outs // multiplier * plane, 1))
    check_rows(room, fields[1], chunk)
