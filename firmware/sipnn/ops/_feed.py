"""What `qfeed` and `qfeedfloat` share: integers [steps, channels] of one of `raw_types`, each one scaled.

The output has the same order or, if `transposed`, [channels, steps]. There is an entry of int32 for each
channel or, with `each`, for each value, channel by channel. It has four numbers, or six if the values are
int32. A few entries follow the ids, which saves a read. Otherwise they are the weights.
"""

from ..errors import require
from ._units import in_units

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ._window import Shape


def feed_needs(
    y: "Shape", x: "Shape", kind: int, channels: int, transposed: int, each: int, given: int
) -> tuple[int, int, int]:
    count = y[0] * y[1] * y[2]
    require(0 <= kind <= 5 and x[0] * x[1] * x[2] == count * (1 if kind < 2 else 2 if kind < 5 else 4))
    require(channels > 0 and count % channels == 0 and 0 <= transposed <= 1 and 0 <= each <= 1)
    entries = count if each else channels
    words = 6 if kind == 5 else 4
    require(given in (0, entries * words))
    return (0, 0, 0) if given else in_units(entries, 4 * words)
