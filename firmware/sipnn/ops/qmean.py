"""Each channel's average over a whole image. It gives what QPool gives for that window, in less code."""

from ..errors import require

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ._window import Shape

ITEMS = (1, 1)
BANDS = False
IN_PLACE = False


def needs(y: "Shape", x: "Shape", multiplier: int, offset: int, shift: int) -> tuple[int, int, int]:
    require((y[0], y[1], y[2]) == (1, 1, x[2]) and x[0] * x[1] <= 65536 and 0 <= shift < 30)
    return 0, 0, 0
