"""The spectra of frames of int16, whose bytes are the input. `_spectrum.py` describes the first ids.

Each sample loses `emphasis` / 8192 of the one before it. With `extrapolate`, the first gains the value that a
straight line through the first two gives for the one before, as in librosa.
"""

from ..errors import require
from ._spectrum import spectrum_needs

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ._window import Shape

ITEMS = (4, 1)
BANDS = True
IN_PLACE = False


def needs(
    y: "Shape",
    x: "Shape",
    size: int,
    base: int,
    length: int,
    hop: int,
    start: int,
    reflect: int,
    exponent: int,
    power: int,
    bins: int,
    taps: int,
    emphasis: int,
    extrapolate: int,
) -> tuple[int, int, int]:
    require(x[2] % 2 == 0 and 0 <= emphasis <= 8192 and 0 <= extrapolate <= (x[2] > 2))
    return spectrum_needs(y, x, (size, base, length, hop, start, reflect, exponent, power, bins, taps))
