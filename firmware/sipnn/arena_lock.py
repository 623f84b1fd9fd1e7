"""Native kernels trust what they find in the arena, so only one caller at a time may be in it."""

from .errors import ModelError
from .parts import import_part

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

shared_locks: "dict[int, ArenaLock]" = {}  # of the application's own arenas, by their ids


class ArenaLock:
    """`with` raises instead of waiting, as a callback would wait for ever.

    `user` and `path` are the record and the file of the net that wrote to the arena last. To hold the net
    itself would keep a shared arena for good, unless it was closed. `nets` counts those that are open.
    """

    def __init__(self, thread_lock: "Any", key: int) -> None:
        self.key = key
        self.user: Any = None
        self.path = ""
        self.nets = 0
        # Without threads a flag will do, as a callback ends before what it interrupted goes on. This list's
        # order is that flag, since its methods are much quicker to call than any in Python.
        flag = [True, False]
        reverse = flag.reverse
        self._acquire = thread_lock.acquire if thread_lock else flag.index
        self._release = thread_lock.release if thread_lock else reverse
        self._if_acquired = _refuse, reverse

    def __enter__(self) -> None:
        # Ctrl-C takes effect at a jump, so one after acquiring could leave the lock held for good.
        self._if_acquired[self._acquire(False)]()

    def __exit__(self, kind: object, error: object, traceback: object) -> None:
        self._release()
        # A failed read is explained here, as a `try` round each read would slow a run down.
        if error and self.user and isinstance(error, (OSError, ModelError)):
            import_part("faults").explain(error, self.path, self.user)


def _refuse() -> None:
    raise RuntimeError("another thread or a callback is using this model or its arena; let them take turns")
