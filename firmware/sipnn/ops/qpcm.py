"""Samples of `size` bytes to little-endian int16: the byte at `high` xor `flip`, above the one at `low`.

With `low` -1, the lower byte is 0.
"""

from ..errors import require
from ..shapes import count_of

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ._window import Shape

ITEMS = (1, 1)
BANDS = False
IN_PLACE = False


def needs(y: "Shape", x: "Shape", size: int, high: int, low: int, flip: int) -> tuple[int, int, int]:
    require(0 <= high < size <= 4 and -1 <= low < size and 0 <= flip < 256)
    require(y[2] == 2 and count_of(x) == y[0] * y[1] * size)
    return 0, 0, 0
