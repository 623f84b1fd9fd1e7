"""Float convolution and matrix product."""

from ..errors import require
from ._floats import check_rows, check_window, fits, reach

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ..loading.arena import Bounds

DIVISIBLE = True


def check(bounds: "Bounds", *fields: int) -> None:
    plane, pixels, taps = check_window(fields, 15)
    y, y_out, y_pixel, x, x_group, x_channel, x_column, outs, group_outs, depth = fields[12:22]
    matrix, panel, panel_depth, chunk, _ = fields[22:]
    require(group_outs > 0 and outs % group_outs == 0 and 0 <= panel_depth <= depth)
    reach(bounds, y, (outs, y_out), (pixels, y_pixel))
    reach(bounds, x, (outs // group_outs, x_group), (depth, x_channel), (plane, x_column))
    fits(bounds, max(plane, depth, outs * pixels // bounds.rows))
    check_rows(bounds, pixels, chunk)
    count = outs * depth * taps
    if bounds.units:
        require(bounds.unit % (4 * taps) == 0 and bounds.unit * bounds.units == 4 * count and count < 1 << 29)
    else:
        reach(bounds, matrix, (count, 1))
    if panel_depth:
        reach(bounds, panel, (4 * panel_depth * taps, 1))
    else:
        require(taps == 1 and pixels == plane)
    require(pixels < 1 << 28)
