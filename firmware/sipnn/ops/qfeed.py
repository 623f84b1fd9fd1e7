"""A sensor's integers to bytes: total >> shift, clamped. `_feed` has the rest.

An entry for int32 ends with drop and origin: the value is first (value >> drop) - origin, clamped to 16 bits.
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
