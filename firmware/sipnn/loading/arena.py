"""The one block of memory in which a model runs: its bounds, its lock and its ports."""

from ..arena_lock import ArenaLock, shared_locks
from ..errors import DamagedModelError, ModelError, ModelTooBigError, require
from ..language import const
from ..parts import import_part
from ..record import MAX_BYTES
from ..shapes import count_of

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ..tensor import Tensor
    from .model import Model, Port

try:
    from _thread import allocate_lock
except ImportError:

    def allocate_lock() -> None:  # type: ignore[misc]
        pass


SLACK = const(4)  # kernels read whole words, so the arena ends with this many bytes that nothing owns


class NoRoomError(Exception):
    """Loading should start again, with an arena of this size allocated first."""


class Bounds:
    """What a record is checked against: the arena, and its own `rows`, `units` and `unit` size."""

    def __init__(self, model: "Model") -> None:
        self._end = model.arena_size - SLACK
        self.state_size = model.state_size
        self.rows = self.unit = self.units = 0
        self.rows_fed = 0  # that records ask the application for, and no port has yet claimed
        self.takes_frame = "qframe" in model.kernels

    def span(self, at: int, size: int, alignment: int = 4) -> None:
        if at < 0 or size < 0 or at + size > self._end or at % alignment:
            raise outside()


def outside() -> ModelError:
    return DamagedModelError("it reaches outside the arena; convert the model again")


def take_arena(size: int, given: bytearray | None) -> memoryview:
    require(size > 0 and size % 4 == 0)
    if size > MAX_BYTES:
        raise ModelTooBigError("an arena of %d bytes is above the limit of %d" % (size, MAX_BYTES))
    if given is None:
        try:
            return memoryview(bytearray(size))
        except MemoryError:
            raise NoRoomError(size) from None
    if len(given) < size:
        raise ModelTooBigError(
            "it needs an arena of %d bytes, but this one has %d: %d too few"
            % (size, len(given), size - len(given))
        )
    return memoryview(given)[:size]


def place(tensor: "Tensor", port: "Port", bounds: Bounds) -> None:
    _, at, ring, shape = port[:4]
    row = count_of(shape[1:]) * (1 if tensor.dtype == "uint8" else 4)
    size = row * (ring or shape[0])
    bounds.span(at, size)
    data = tensor._net._arena[at : at + size]
    if ring:
        tensor._rows = import_part("ops.rows").row_views(bounds, shape[0], data, row)
    else:
        tensor.data = data


def lock_of(given: bytearray | None) -> ArenaLock:
    lock = ArenaLock(allocate_lock(), id(given))
    return lock if given is None else shared_locks.setdefault(lock.key, lock)
