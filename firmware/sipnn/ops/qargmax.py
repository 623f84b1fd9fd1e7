"""The place of the greatest channel: of equal ones the first, or with `last` the last."""

from ..errors import require

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ._window import Image

ITEMS = (1, 1)
BANDS = True
ROW_FOR_ROW = True
IN_PLACE = False


def needs(y: "Image", x: "Image", last: int) -> tuple[int, int, int]:
    require(y == (x[0], x[1], 1) and x[2] <= 256 and 0 <= last <= 1)
    return 0, 0, 0
