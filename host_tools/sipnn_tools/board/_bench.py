"""Runs on a board, or here: what a whole run costs, and each line's share of it."""

import time

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


class Stopwatch:
    """Microseconds, with the interface of the emulated boards' instruction counter."""

    def __init__(self) -> None:
        self.started: Any = 0

    def start(self) -> None:
        self.started = time.ticks_us()

    def stop(self) -> int:
        return time.ticks_diff(time.ticks_us(), self.started)


def whole_run(net: "Any", clock: "Any", samples: list[bytes]) -> int:
    """Each input is its sample, repeated. Rows stay as they lie, as fetching them is not the model's work."""
    for tensor, sample in zip(net.inputs, samples):  # noqa: B905
        for at in range(0, len(tensor.data or b""), len(sample)):
            tensor.data[at : at + len(sample)] = sample[: len(tensor.data) - at]
    read_rows = _frame_or_rows(net.inputs[0]) if net.inputs[0].data is None else None
    clock.start()
    net.run(read_rows)
    return clock.stop()


def _frame_or_rows(tensor: "Any") -> "Any":
    """A camera's frame is quicker to take whole, if the heap has room for it."""
    if tensor.dtype in ("uint8", "float32"):  # --input-rows
        return len
    try:
        return bytearray(tensor.shape[0] * len(tensor._rows[0]))
    except MemoryError:
        return len


def by_line(net: "Any", clock: "Any", samples: list[bytes], names: tuple[int, ...]) -> dict[int, list[int]]:
    """For each line: its cost, some of this bookkeeping's included, its steps and the bytes that it read.

    `names` are constants of `sipnn.record`, which is not on a board.
    """
    line, read_size, budget, read = names
    proceed = net._proceed
    lines: dict[int, list[int]] = {}
    current = [0, 0, 0, 0]
    served = False  # the interpreter has read weights or called a kernel, as it would unwatched
    idle = 0  # what the way out and in again costs, where it does neither

    def watched(op: memoryview, table: object, arena: object, weights: object, state: object) -> int:
        nonlocal current, served, idle
        spent = clock.stop()
        if served:
            current[0] += spent
            current[3] += 1
        elif lines:
            idle = min(idle or spent, spent)
        op[budget] = min(op[budget], 0)  # so that native code pauses after each step
        clock.start()
        due = proceed(op, table, arena, weights, state)
        spent = clock.stop()
        current = lines.get(op[line]) or lines.setdefault(op[line], [0, 0, 0, 0])
        current[0] += spent
        current[1] += 1
        current[2] += op[read_size] if due == read else 0
        served = due == read or due >= 0
        clock.start()
        return due

    net._proceed = watched
    try:
        whole_run(net, clock, samples)
    finally:
        net._proceed = proceed
    return {line: [each[0] - idle * each[3], each[1], each[2]] for line, each in lines.items()}
