"""A loaded model, and the loop that runs it."""

from .arena_lock import shared_locks
from .parts import import_part
from .record import (
    ASKED,
    BEGUN,
    CALL_AGAIN,
    DONE,
    READ,
    READ_AT,
    READ_SIZE,
    STEP_CYCLES,
    STEPPED,
    WHOLE,
    WINDOW,
)

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Coroutine, Sequence
    from typing import Any

    from .arena_lock import ArenaLock
    from .protocols import ReadRows
    from .sources import Source
    from .tensor import Tensor


class Net:
    """What `load()` returns. Fill `inputs`, call `run()` and read `outputs`; or let `predict()` do all three.

    `kernels` names the slowest kind in use: "compiled", "viper" or "bytecode".
    `verified` says whether the weights were checked against the converter's CRCs.
    """

    # `loading/binding.py` sets all of these, as its code does not stay in the heap.
    inputs: "list[Tensor]"
    outputs: "list[Tensor]"
    arena_size: int
    kernels: str
    verified: bool
    _path: str
    _labels: tuple[int, int]  # their place in the .bin, and their number
    _source: "Source"
    _read: "Callable[[int, memoryview, int], None]"  # the source's
    _arena: memoryview
    _weights: memoryview  # the buffer that they lie in, or else the arena
    _state: memoryview
    _table: memoryview
    _op: memoryview
    _windows: dict[int, memoryview]
    _proceed: "Callable[..., int]"
    _calls: "dict[int, tuple[Any, ...]]"  # what the scheduler may ask for: a function and its arguments
    _lock: "ArenaLock"
    _read_rows: "Any"  # the last run's; or the net itself, once it is closed
    _closed: bool

    def run(self, read_rows: "ReadRows | None" = None) -> None:
        """Compute the outputs without allocating. It may overwrite the inputs: fill them before each run.

        A model converted with --input-rows calls `read_rows(view)` for each row of its input in turn.
        One converted with --camera takes such a function too, or the buffer that holds a frame.
        """
        with self._lock:
            work(self, read_rows, WHOLE)

    def run_async(
        self, read_rows: "ReadRows | None" = None, every_ms: float = 5
    ) -> "Coroutine[Any, Any, None]":
        """`await` it for a fresh run that lets other tasks in about that often, on a core of 125 MHz.

        It is safe to cancel. Until it ends, the inputs and outputs are not the application's.
        """
        return import_part("async_run").start(self, read_rows, every_ms)

    def step(self, read_rows: "ReadRows | None" = None) -> bool:
        """Do a small part of a run, and return whether more is left. `set()` and `reset()` abandon it."""
        with self._lock:
            self._op[STEP_CYCLES] = 0
            return work(self, read_rows, STEPPED)

    def predict(self, *values: "Sequence[float]") -> list[float]:
        """Take a flat sequence of real numbers for each input, and return the first output's."""
        with self._lock:
            return import_part("real_values").predict(self, values)

    def reset(self) -> None:
        """Forget recurrent state, and any run that has begun."""
        with self._lock:
            self._op[BEGUN] = 0
            for index in range(len(self._state)):
                self._state[index] = 0

    @property
    def labels(self) -> "Sequence[str]":
        """The names of the classes, if the model has any. Each is read from flash when it is asked for."""
        return import_part("labels").Labels(self) if self._labels[1] else ()

    def close(self) -> None:
        if not self._closed:
            self._closed, self._read_rows = True, self
            self._source.close()
            self._lock.nets -= 1
            if not self._lock.nets:
                shared_locks.pop(self._lock.key, None)

    def __enter__(self) -> "Net":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def _check_open(self) -> None:
        if self._closed:
            raise ValueError("this model is closed; load it again")


# What a run calls lies outside the class, where the interpreter finds it sooner. Each function keeps to 11
# words of variables and stack: beyond that, the interpreter takes them from the heap.


def work(net: Net, read_rows: "ReadRows | None", due: int = WHOLE) -> bool:
    """Go on with the run of that number if it has paused, or else start it. Return whether more is left."""
    op = net._op
    if read_rows is not net._read_rows or op is not net._lock.user:
        enter(net, read_rows, due)
    op[ASKED] = due
    while True:
        due = net._proceed(op, net._table, net._arena, net._weights, net._state)
        if due == READ:
            net._read(op[READ_AT], net._windows[op[WINDOW]], op[READ_SIZE])
        elif due == DONE:
            return False
        elif due >= 0:
            _call(net._calls[due])
        elif due != CALL_AGAIN:
            return True


def enter(net: Net, read_rows: "ReadRows | None", run: int) -> None:
    """Take the arena, and abandon any run but the one of that number."""
    net._check_open()
    if read_rows is not None and not net.inputs[0]._rows:
        raise ValueError("read_rows needs a model converted with --input-rows")
    op, lock = net._op, net._lock
    if run != op[BEGUN]:
        op[BEGUN] = 0
    if lock.user is not op:
        if op[BEGUN]:
            op[BEGUN] = 0
            raise RuntimeError("another model used the arena in mid-run; fill the inputs and start again")
        lock.user, lock.path = op, net._path
    net._read_rows = read_rows


def _call(words: "tuple[Any, ...]") -> None:
    words[0](words[1], words[2], words[3], words[4], words[5], words[6], words[7])
