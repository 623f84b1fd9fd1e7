"""The bytes of uint16, raised to at least `reach` below the greatest. With `relative`, that becomes 0."""

from ..errors import require
from ..shapes import count_of

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ._window import Shape

ITEMS = (1, 1)
BANDS = False
IN_PLACE = True


def needs(y: "Shape", x: "Shape", reach: int, relative: int) -> tuple[int, int, int]:
    require(count_of(y) == count_of(x) and y[2] == 2 and 0 <= reach < 65536 and 0 <= relative <= 1)
    return 0, 0, 0
