"""The spectra of frames of float32, by integer arithmetic. `_spectrum.py` describes the ids."""

from ._spectrum import spectrum_needs

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ._window import Shape

ITEMS = (4, 4)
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
) -> tuple[int, int, int]:
    return spectrum_needs(y, x, (size, base, length, hop, start, reflect, exponent, power, bins, taps))
