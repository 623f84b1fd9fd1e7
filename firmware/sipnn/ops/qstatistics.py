"""Statistics of each channel, by their numbers in `kernels/qstatistics.py`. `_series` has the rest.

If `centred`, the weights are an int32 for each channel, in the output's units: the value that counts as zero
for the RMS and for zero crossings. Crossings are plain counts. The RMS and peak to peak of int32 are halved.
"""

from ..errors import require
from ._series import steps_in

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ._window import Shape

ITEMS = (1, 1)
BANDS = False
IN_PLACE = False


def needs(
    y: "Shape", x: "Shape", kind: int, channels: int, centred: int, *statistics: int
) -> tuple[int, int, int]:
    steps = steps_in(y, x, kind, channels, len(statistics))
    require(0 <= centred <= 1 and min(statistics) >= 0 and max(statistics) <= 7)
    return 4 * (5 + steps), 4 * channels * centred, centred
