"""What a run of a pair costs, layer by layer: time, or on an emulated board instructions."""

import ast
import os
import struct
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from sipnn.record import BUDGET, LINE, READ, READ_SIZE
from sipnn_tools.board import _bench
from sipnn_tools.board.clock import seconds_on
from sipnn_tools.board.device import board_source
from sipnn_tools.board.interpreters import EMULATED
from sipnn_tools.board.profiles import Board, load_board
from sipnn_tools.board.staging import execute, load_on, staged, stray_output
from sipnn_tools.errors import SipnnError
from sipnn_tools.host_runtime.loading import checked_param, type_and_name
from sipnn_tools.host_runtime.macs import macs_by_line
from sipnn_tools.host_runtime.net import HostNet, load_here
from sipnn_tools.packaging.variant import Kind
from sipnn_tools.pair import find_param
from sipnn_tools.progress import Progress, quiet

_MOST_RUNS = 20
_WARMING_RUNS = 3  # after a reset, a front end does less until it has a whole frame of sound
_SECONDS = 2.0  # after which a timed run is not repeated

Evaluate = Callable[[str], Any]  # an expression over `_bench`'s functions, `net`, `clock` and `samples`


@dataclass(frozen=True)
class LayerCost:
    type: str
    name: str
    cost: int
    macs: int
    streamed_bytes: int


@dataclass(frozen=True)
class Costs:
    on: str
    kernels: str
    unit: str  # of each cost: "instructions" or "microseconds"
    cost: int  # of a whole, undisturbed run
    macs: int
    streamed_bytes: int
    arena_bytes: int
    layers: list[LayerCost]  # those that do any work
    board: str | None = None  # for which an emulated count was turned into a time
    mhz: float | None = None
    estimated_seconds: float | None = None


def bench(
    param: str | os.PathLike[str],
    *,
    on: str = "host",
    kernels: Kind | None = None,
    input_shape: Sequence[int] | None = None,
    board: str | None = None,
    progress: Progress = quiet,
) -> Costs:
    """With a `board`, it counts on the emulated board that has the same CPU."""
    profile = load_board(board or on) if board or on in EMULATED else None
    on = _emulator_for(profile, on) if profile else on
    with load_here(find_param(Path(param)), tuple(input_shape) if input_shape else None) as loaded:
        macs, names = macs_by_line(loaded), _names(loaded.files.param)
        with _evaluating(on, loaded, kernels, progress) as evaluate:
            progress(f"Running on {on}", 0, 1)
            for _ in range(_WARMING_RUNS * bool(len(loaded.net._state))):
                evaluate("whole_run(net, clock, samples)")
            total, lines = _best_of_runs(evaluate, 1 if on in EMULATED else _MOST_RUNS)
            kind = evaluate("net.kernels")
        arena = loaded.net.arena_size
    # Watching a step costs the same each time, so the excess over an undisturbed run is taken off by steps.
    spent, steps, streamed = (sum(line[index] for line in lines.values()) for index in range(3))
    excess = (spent - total) / max(steps, 1)
    layers = [
        LayerCost(*names[line], max(0, round(cost - count * excess)), macs[line], size)
        for line, (cost, count, size) in sorted(lines.items())
    ]
    unit = "instructions" if on in EMULATED else "microseconds"
    estimate = (profile.name, profile.mhz, seconds_on(profile, total)) if profile else ()
    return Costs(on, kind, unit, total, macs.total(), streamed, arena, layers, *estimate)


def _emulator_for(board: Board, on: str) -> str:
    alike = next((name for name in EMULATED if load_board(name).cpu == board.cpu), None)
    if alike is None:
        raise SipnnError(
            f"no emulated board has the CPU of {board.name}, {board.cpu}. "
            "Time the board itself with --on PORT, and no --board."
        )
    if on not in ("host", alike):
        raise SipnnError(
            f"--board {board.name} counts on {alike}, which has its CPU, not on {on}. Leave one out."
        )
    return alike


def _best_of_runs(evaluate: Evaluate, most: int) -> tuple[int, dict[int, list[int]]]:
    """Interruptions only ever add time, so the least is the truest."""
    totals: list[int] = []
    watched = []
    started = time.monotonic()
    while not totals or (len(totals) < most and time.monotonic() - started < _SECONDS):
        totals.append(evaluate("whole_run(net, clock, samples)"))
        watched.append(evaluate(f"by_line(net, clock, samples, {LINE, READ_SIZE, BUDGET, READ})"))
    return min(totals), {line: min(each[line] for each in watched) for line in watched[0]}


@contextmanager
def _evaluating(on: str, loaded: HostNet, kernels: Kind | None, progress: Progress) -> Iterator[Evaluate]:
    samples = _samples(loaded)
    if on == "host":
        if kernels not in (None, "compiled"):
            raise SipnnError(
                f"this computer runs compiled kernels only. For {kernels}, choose a board with --on."
            )
        scope = vars(_bench) | {"net": loaded.net, "clock": _HostStopwatch(), "samples": samples}
        yield lambda expression: eval(expression, scope)
        return
    with staged(on, loaded.files, kernels, progress=progress) as device:
        load_on(device, loaded.files)
        execute(device, board_source("_bench"))
        execute(device, "import emulator as clock" if on in EMULATED else "clock = Stopwatch()")
        execute(device, f"import gc\nsamples = {samples!r}")

        def evaluate(expression: str) -> Any:
            printed = execute(device, f"gc.collect()\nprint(repr({expression}))")
            try:
                return ast.literal_eval(printed)
            except (SyntaxError, ValueError):
                raise stray_output(device) from None

        yield evaluate
        execute(device, "net.close()")


class _HostStopwatch:
    def start(self) -> None:
        self._started = time.perf_counter_ns()

    def stop(self) -> int:
        return (time.perf_counter_ns() - self._started) // 1000


def _samples(loaded: HostNet) -> list[bytes]:
    """The start of a real sample, as some kernels skip zeros. A stock pair has none, and takes floats."""
    if stored := loaded.stored_sample():
        return stored
    return [struct.pack("<61f", *(step / 61 for step in range(61)))] * len(loaded.net.inputs)


def _names(param: Path) -> dict[int, tuple[str, str]]:
    """Each line's type and name."""
    with checked_param(param) as loading:
        params = loading.params
        params.start()
        names = {}
        while params.read():
            names[params.lines.number] = type_and_name(params)
        return names
