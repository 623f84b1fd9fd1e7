"""QWindow puts the bytes of earlier runs ahead of its input's. With no output, it keeps the input's.

Id 0 is its place in the net's buffer, its lanes, and the bytes that each lane keeps. The input holds each
lane's new bytes in turn. Id 1 has as many bytes for each lane, which fill it over and over after a reset.
"""

from ..errors import require
from ..record import SHAPE

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ..parsing.builder import Builder

MOST_ZEROS = 40  # as a record has room for


def build(builder: "Builder") -> None:
    params = builder.params
    (new,) = builder.expect(1)
    numbers, zeros = params.integers(0), params.integers(1)
    require(len(numbers) == 3 and min(numbers[1:]) > 0 and len(zeros) <= MOST_ZEROS)
    state_at, lanes, kept = numbers
    require(new.size % lanes == 0)
    at = -1
    if builder.output_names:
        window = builder.output(tuple(params.integers(SHAPE)), new.item)
        require(window.size == new.size + lanes * kept)
        at = window.at
    builder.model.state_size = max(builder.model.state_size, state_at + 4 + (lanes * kept + 3 & -4))
    fields = [at, new.at, new.size // lanes, state_at, lanes, kept, len(zeros) // lanes]
    builder.operation("qwindow", fields + list(zeros))
