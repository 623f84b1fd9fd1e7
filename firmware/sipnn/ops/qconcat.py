"""The channels of one image, then those of another."""

from ..errors import require

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ._window import Image

ITEMS = (1, 1, 1)
BANDS = True
ROW_FOR_ROW = True
IN_PLACE = False


def needs(y: "Image", x: "Image", x2: "Image") -> tuple[int, int, int]:
    require(y[:2] == x[:2] == x2[:2] and y[2] == x[2] + x2[2])
    return 0, 0, 0
