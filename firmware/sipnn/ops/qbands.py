"""Each channel, less its mean and padded with zeros to `size`, goes through `kernels/_fft.py`.

Bins 1 to size / 2 are shared out among the bands, and a band's result is the root of its bins' power. The
weights are the transform's table. `_series` has the rest.
"""

from ..errors import require
from ._fft import fft_needs
from ._series import steps_in

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ._window import Shape

ITEMS = (1, 1)
BANDS = False
IN_PLACE = False


def needs(y: "Shape", x: "Shape", kind: int, channels: int, size: int, bands: int) -> tuple[int, int, int]:
    scratch, table = fft_needs(size)
    require(steps_in(y, x, kind, channels, bands) <= size and bands <= size >> 1)
    return 20 + scratch, table, 1
