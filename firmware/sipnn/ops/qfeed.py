"""A sensor's integers to bytes. `_feed` has the rest.

An entry is multiplier, bias, origin and span, and for int32 also drop and a zero. With
x = (value >> drop) - origin, the byte is x * multiplier + bias >> 22, or 0 if x < 0, or 255 if x > span.
"""

from ._feed import feed_needs

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ._window import Shape

ITEMS = (1, 1)
BANDS = False
IN_PLACE = False


def needs(
    y: "Shape", x: "Shape", kind: int, channels: int, transposed: int, each: int, *entries: int
) -> tuple[int, int, int]:
    return feed_needs(y, x, kind, channels, transposed, each, len(entries))
