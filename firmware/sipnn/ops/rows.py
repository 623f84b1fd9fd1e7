"""Ask the application for the input's next rows."""

from ..errors import require
from ..record import ROW, ROW_END

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable

    from ..loading.arena import Bounds
    from ..net import Net


def check(bounds: "Bounds") -> None:
    require(bounds.units == 0)
    bounds.rows_fed += bounds.rows


def row_views(bounds: "Bounds", height: int, ring: memoryview, row: int) -> list[memoryview]:
    """Only one port can have a ring, and exactly its rows must be asked for, unless `qframe` asks."""
    require(bounds.rows_fed == height or (bounds.takes_frame and not bounds.rows_fed and len(ring) == row))
    bounds.rows_fed, bounds.takes_frame = 0, False
    return [ring[start : start + row] for start in range(0, len(ring), row)]


def wrong_row(count: object, row: int, size: int) -> ValueError:
    return ValueError("read_rows gave %s bytes of row %d, which has %d" % (count, row, size))


class _Rows:
    def __init__(self, net: "Net") -> None:
        self._net = net
        self._views = net.inputs[0]._rows
        require(self._views and len(net.inputs) == 1 and net.inputs[0].dtype in ("uint8", "float32"))

    def fetch(
        self, op: memoryview, a8: object, a32: object, af: object, w8: object, w32: object, wf: object
    ) -> None:
        read_rows = self._net._read_rows
        if not callable(read_rows):
            raise ValueError("this model reads its input in rows: call run(read_rows)")
        for row in range(op[ROW], op[ROW_END]):
            view = self._views[row % len(self._views)]
            count = read_rows(view)
            if count is not None and count != len(view):
                raise wrong_row(count, row, len(view))


def bind(net: "Net") -> "Callable[..., None]":
    return _Rows(net).fetch
