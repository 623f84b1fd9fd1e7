"""The first coefficients of each row's DCT-II: the bytes of uint16 [rows, N] to those of int32.

Coefficient k is 32 times the sum of x[n] * cos(pi * k * (2 * n + 1) / (2 * N)). The weights are 4 * N cosines
round the circle, as int16 with 14 bits of fraction.
"""

from ..errors import require

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ._window import Shape

ITEMS = (1, 1)
BANDS = True
ROW_FOR_ROW = True
IN_PLACE = False


def needs(y: "Shape", x: "Shape") -> tuple[int, int, int]:
    require(y[0] == x[0] and y[1] <= x[1] <= 512 and y[2] == 4 and x[2] == 2)
    return 0, 8 * x[1], 1
