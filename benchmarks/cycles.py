"""Estimated Cortex-M4 cycles, from QEMU's trace of the instructions that it executed.

A load takes 2 cycles, or 1 straight after another load or a store. LDM, STM, LDRD, STRD, PUSH and POP take
1 + N for N words, a taken branch 3, and the rest 1. There are no wait states.
"""

import re
import socket
import tempfile
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from unittest.mock import patch

from sipnn_tools.board.emulators.machines import EMULATED

_INSTRUCTION = re.compile(r"0x(\w+):  (\w{4}(?: \w{4})?) +(\S+) *(.*)")
_REFILL = 2  # what a taken branch adds
_MOST_DISAGREEMENT = 500  # instructions, between a trace and the board's counter


@dataclass(frozen=True, eq=False)
class Block:
    """Instructions that run as one: each is a mnemonic and its operands."""

    start: int
    end: int
    instructions: list[tuple[str, str]]

    def cycles(self) -> int:
        total, after_access = 0, False
        for name, operands in self.instructions:
            if name.startswith(("ldm", "stm", "push", "pop")):
                total += 2 + operands[operands.index("{") :].count(",")
            elif name.startswith(("ldrd", "strd")):
                total += 3
            else:
                total += 2 if name.startswith("ldr") and not after_access else 1
            after_access = name.startswith(("ldr", "str")) and not name.startswith(("ldrd", "strd"))
        return total


@dataclass(frozen=True)
class Trace:
    runs: Counter[Block]
    taken_branches: int

    def instructions(self) -> int:
        return sum(len(block.instructions) * count for block, count in self.runs.items())

    def cycles(self) -> int:
        return (
            sum(block.cycles() * count for block, count in self.runs.items()) + _REFILL * self.taken_branches
        )


def read_trace(lines: Iterable[str]) -> Trace:
    """What ran between `emulator.start()` and `emulator.stop()`."""
    runs: Counter[Block] = Counter()
    taken = 0
    last = None
    for block, symbol in _executed(lines):
        if symbol == "emulator_stop":
            return Trace(runs, taken)
        if last or symbol == "emulator_start":
            runs[block] += 1
            taken += bool(last and last.end != block.start)
            last = block
    raise ValueError("the trace does not reach emulator.stop()")


def _executed(lines: Iterable[str]) -> Iterator[tuple[Block, str]]:
    """QEMU lists a block once, before it first runs. It may announce a block and then stop before it."""
    blocks: dict[str, Block] = {}
    listed: list[re.Match[str]] = []
    announced = None
    for line in lines:
        if line.startswith("Trace"):
            _, _, key, _, *symbol = line.split()
            if listed:
                end = int(listed[-1][1], 16) + (len(listed[-1][2]) + 1) // 5 * 2
                blocks[key] = Block(int(listed[0][1], 16), end, [(each[3], each[4]) for each in listed])
                listed = []
            if announced:
                yield announced
            announced = (blocks[key], "".join(symbol)) if key in blocks else None
        elif line.startswith("Stopped"):
            announced = None
        elif line.startswith("IN:"):
            listed = []
        elif instruction := _INSTRUCTION.match(line):
            listed.append(instruction)


@contextmanager
def tracing() -> Iterator[Callable[[Callable[[], int]], Trace]]:
    """Start `qemu-m4` inside this. What it gives traces a function that returns the board's own count."""
    with tempfile.TemporaryDirectory() as folder:
        log, monitor = Path(folder, "log"), Path(folder, "monitor")

        def choose_log(items: str) -> None:
            with socket.socket(socket.AF_UNIX) as connection:
                connection.connect(str(monitor))
                connection.sendall(f"log {items}\n".encode())
                answer = b""
                while answer.count(b"(qemu)") < 2:
                    answer += connection.recv(4096)

        def trace(run: Callable[[], int]) -> Trace:
            choose_log("in_asm,exec,nochain")
            counted = run()
            choose_log("none")
            with log.open() as lines:
                found = read_trace(lines)
            if abs(found.instructions() - counted) > _MOST_DISAGREEMENT:
                raise ValueError(f"the trace has {found.instructions()} instructions, not {counted}")
            return found

        machine = EMULATED["qemu-m4"]
        arguments = (*machine.arguments, "-D", str(log), "-monitor", f"unix:{monitor},server,nowait")
        with patch.dict(EMULATED, {"qemu-m4": replace(machine, arguments=arguments)}):
            yield trace
