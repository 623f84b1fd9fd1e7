"""A sensor's integers to float32, by integer arithmetic. `_feed` has the rest.

An entry is high, low, bias and shift, and gives (value * high + (value * low >> 14) + bias) / 2 ** shift.
One for int32 ends with the high and the low half of an origin, which is first taken from the value.
"""

from ._feed import feed_needs

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ._window import Shape

ITEMS = (4, 1)
BANDS = False
IN_PLACE = False


def needs(
    y: "Shape", x: "Shape", kind: int, channels: int, transposed: int, each: int, *entries: int
) -> tuple[int, int, int]:
    return (256,) + feed_needs(y, x, kind, channels, transposed, each, len(entries))[1:]
