"""Runs on a board, or here: what a whole run costs, and each line's share of it."""

import sys
import time

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


class Stopwatch:
    """Microseconds, with the interface of the emulated boards' instruction counter."""

    def __init__(self) -> None:
        self.started = 0

    def start(self) -> None:
        self.started = time.ticks_us()  # type: ignore[attr-defined]

    def stop(self) -> int:
        return time.ticks_diff(time.ticks_us(), self.started)  # type: ignore[attr-defined]


def whole_run(net: "Any", clock: "Any", samples: list[bytes]) -> int:
    """Each input is its sample, repeated. Rows stay as they lie, as fetching them is not the model's work."""
    for tensor, sample in zip(net.inputs, samples):  # noqa: B905
        for at in range(0, len(tensor.data or b""), len(sample)):
            tensor.data[at : at + len(sample)] = sample[: len(tensor.data) - at]
    read_rows = len if net.inputs[0].data is None else None
    clock.start()
    net.run(read_rows)
    return clock.stop()


def by_line(
    net: "Any", clock: "Any", samples: list[bytes], line: int, read_size: int, read: int
) -> dict[int, list[int]]:
    """For each line: its cost, some of this bookkeeping's included, its steps and the bytes that it read.

    The last three arguments are `sipnn.record`'s, which is not on a board.
    """
    loop: Any = sys.modules[type(net).__module__]
    advance = loop.advance
    lines: dict[int, list[int]] = {}
    current = [0, 0, 0]

    def watched(op: memoryview, table: memoryview, most_rows: int) -> int:
        nonlocal current
        current[0] += clock.stop()
        step = advance(op, table, most_rows)
        if step >= 0:
            current = lines.get(op[line]) or lines.setdefault(op[line], [0, 0, 0])
            current[1] += 1
            current[2] += op[read_size] if step & read else 0
        clock.start()
        return step

    loop.advance = watched
    try:
        whole_run(net, clock, samples)
    finally:
        loop.advance = advance
    return lines
