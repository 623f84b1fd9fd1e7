"""A run that takes turns with an application's other asyncio tasks."""

import sys

from .language import const
from .net import work
from .record import BEGUN, CYCLES_PER_MS, MOST_CYCLES, STEP_CYCLES, STEPPED

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from .net import Net
    from .protocols import ReadRows

_MOST_RUNS = const(1 << 29)
_last_run = [0]


def start(net: "Net", read_rows: "ReadRows | None", every_ms: float) -> "Any":
    if not every_ms >= 0:
        raise ValueError("every_ms must be 0 or more")
    run = _run(net, read_rows, int(min(every_ms * CYCLES_PER_MS, MOST_CYCLES)))
    return (
        _Awaitable(run)
        if sys.implementation.name == "circuitpython" and not hasattr(run, "__await__")
        else run
    )


async def _run(net: "Net", read_rows: "ReadRows | None", cycles: int) -> None:
    import asyncio

    run = _last_run[0] = _last_run[0] % _MOST_RUNS + STEPPED + 1
    while True:
        with net._lock:
            net._op[STEP_CYCLES] = cycles
            if not work(net, read_rows, run):
                return
        await asyncio.sleep(0)
        if net._op[BEGUN] != run:
            raise RuntimeError("this run was abandoned, as the model was given another input, reset or run")


class _Awaitable:
    """mpy-cross makes a plain generator of `async def`, which CircuitPython does not await."""

    def __init__(self, generator: "Any") -> None:
        self.send, self.throw, self.close = generator.send, generator.throw, generator.close
        self._generator = generator

    def __await__(self) -> "Any":
        return self._generator
