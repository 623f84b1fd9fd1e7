"""What `qstatistics` and `qbands` share: from a window [steps, channels] of a `raw_types` to int32 results.

The output is [results, channels]. It has 13 bits of fraction, or none if the window is of int32.
"""

from ..errors import require

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ._window import Shape

MOST_STEPS = 16384
MOST_CHANNELS = 1024


def steps_in(y: "Shape", x: "Shape", kind: int, channels: int, results: int) -> int:
    require(0 <= kind <= 5 and 0 < channels <= MOST_CHANNELS)
    steps, spare = divmod(x[0] * x[1] * x[2], channels * (1 if kind < 2 else 2 if kind < 5 else 4))
    require(0 < steps <= MOST_STEPS and not spare and y[0] * y[1] * y[2] == 4 * results * channels > 0)
    return steps
