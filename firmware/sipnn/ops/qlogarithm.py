"""float32 [rows, values, 1] to the bytes of uint16: 512 * log2 of max(|x|, 1) or, with `adds`, of |x| + 1."""

from ..errors import require

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ._window import Shape

ITEMS = (1, 4)
BANDS = True
ROW_FOR_ROW = True
IN_PLACE = False


def needs(y: "Shape", x: "Shape", adds: int) -> tuple[int, int, int]:
    require(y[0] == x[0] and y[1] == x[1] and y[2] == 2 and x[2] == 1 and 0 <= adds <= 1)
    return 0, 0, 0
