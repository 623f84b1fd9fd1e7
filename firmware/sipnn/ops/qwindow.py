"""A sliding window of bytes, in lanes. With `at` below 0, it keeps the new bytes in place of recalling.

In the net's buffer, a word is one more than the place of each lane's oldest byte, or 0 after a reset. A ring
of `kept` bytes for each lane follows. `zeros` has `period` bytes for each lane.
"""

from ..errors import require

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ..loading.arena import Bounds

ON_STATE = True


def check(
    bounds: "Bounds",
    at: int,
    new_at: int,
    new: int,
    state_at: int,
    lanes: int,
    kept: int,
    period: int,
    *zeros: int,
) -> None:
    require(bounds.units == 0 and 0 < new <= kept and lanes > 0 and 0 < lanes * period == len(zeros))
    require(state_at % 4 == 0 and 0 <= state_at <= bounds.state_size - 4 - lanes * kept)
    require(min(zeros) >= 0 and max(zeros) < 256)
    bounds.span(new_at, lanes * new, 1)
    if at >= 0:
        bounds.span(at, lanes * (kept + new), 1)
