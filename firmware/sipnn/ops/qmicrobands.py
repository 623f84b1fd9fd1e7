"""int16 samples, and the last run's noise, to frames of mel bands: `kernels/_micro` has the layouts.

A frame starts every `hop` samples. The first `skipped` after a reset are zeros, and leave the noise at 0.
"""

from ..errors import require
from ..kernels._micro import BANDS_WEIGHTS, FFT_SIZE, FRAME_BYTES, NOISE, WINDOW_SIZE
from ._fft import fft_needs

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ._window import Shape

ITEMS = (1, 1, 1)
BANDS = True
IN_PLACE = False


def needs(y: "Shape", x: "Shape", noise: "Shape", hop: int, skipped: int) -> tuple[int, int, int]:
    require(y[1] * y[2] == FRAME_BYTES and noise[0] == 1 and noise[1] * noise[2] == FRAME_BYTES - 4 * NOISE)
    require(hop > 0 and hop % 2 == 0 and skipped >= 0)
    require(x[0] == 1 and x[1] * x[2] >= 2 * ((y[0] - 1) * hop + WINDOW_SIZE))
    return fft_needs(FFT_SIZE)[0], BANDS_WEIGHTS, 1
