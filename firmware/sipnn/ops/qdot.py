"""Dense layer with few outputs. A unit holds one part of one output's weights, in order.

Its header is a dense layer's, of which only the first channel counts.
"""

from ..errors import require
from ..record import UNIT_HEADER

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ._window import Shape

ITEMS = (1, 1)
BANDS = False
IN_PLACE = False
DIVISIBLE = True


def needs(y: "Shape", x: "Shape", parts: int) -> tuple[int, int, int]:
    require(0 < parts <= x[2])
    size = ((x[2] + parts - 1) // parts + 7) & -8
    require((parts - 1) * size < x[2])
    return 4, UNIT_HEADER + size, y[2] * parts
