"""QMicroBands' frames to TFLite Micro's audio features, as uint16: `kernels/_micro` has the layouts."""

from ..errors import require
from ..kernels._micro import FRAME_BYTES, GAIN_WEIGHTS, NOISE

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ._window import Shape

ITEMS = (1, 1)
BANDS = True
IN_PLACE = False


def needs(y: "Shape", x: "Shape") -> tuple[int, int, int]:
    require(y[0] == x[0] and x[1] * x[2] == FRAME_BYTES and y[1] * y[2] == 2 * NOISE)
    return 0, GAIN_WEIGHTS, 1
