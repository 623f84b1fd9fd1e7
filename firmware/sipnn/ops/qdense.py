"""Dense layer over one vector, which is cut into `parts` so that a unit stays small."""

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
    size = ((x[2] + parts - 1) // parts + 3) & -4
    require((parts - 1) * size < x[2])
    return 20, UNIT_HEADER + 4 * size, (y[2] + 3) // 4 * parts
