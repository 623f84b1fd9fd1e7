"""What a user should know of a converted model, beyond its figures."""

from typing import NamedTuple

from sipnn_tools.board.profiles import Board
from sipnn_tools.conversion.budgets import Budgets
from sipnn_tools.conversion.timing import Timing
from sipnn_tools.fit.needs import Needs
from sipnn_tools.program import Program, uses_floats
from sipnn_tools.samples import Samples
from sipnn_tools.sensors.camera.heap import no_room_for
from sipnn_tools.sizes import format_size

_FEW_SAMPLES = 10


class _Instructions(NamedTuple):
    mac: tuple[int, int]  # the least and the most: inputs of zero are skipped
    add: int
    sigmoid: int


# From benchmarks/float_speed.py.
_SOFT_FLOAT = {
    "cortex-m0": _Instructions((30, 90), 110, 2800),
    **dict.fromkeys(("cortex-m3", "cortex-m4", "rv32imc"), _Instructions((20, 65), 85, 1900)),
}


def float_cost(program: Program, board: Board) -> str | None:
    if board.has_fpu or not uses_floats(layer.kind for layer in program.layers):
        return None
    start = f"board {board.name} has no FPU that sipnn can use, so float layers"
    macs = sum(layer.macs for layer in program.layers if not layer.is_int8)
    if board.cpu not in _SOFT_FLOAT:
        share = f" They hold {macs:,} of the model's MACs." if macs else ""
        return (
            f"{start} run as bytecode there: hundreds of times slower than compiled int8, "
            f"and run() allocates.{share}"
        )
    cost = _SOFT_FLOAT[board.cpu]
    if not macs:
        return f"{start} take about {cost.add} instructions for an addition, {cost.sigmoid:,} for a sigmoid."
    least, most = (macs * each for each in cost.mac)
    return (
        f"{start} are about 10 times slower there than int8. Their {macs:,} MACs take about "
        f"{_millions(least)} to {_millions(most)} million instructions a run, "
        f"and each sigmoid or tanh {cost.sigmoid:,} more."
    )


def _millions(count: int) -> str:
    return f"{float(f'{count / 1e6:.2g}'):,g}"


def too_slow(timing: Timing | None, board: Board) -> str | None:
    if not (timing and timing.share and timing.share > 1):
        return None
    return (
        f"by estimate, board {board.name} needs {timing.share:.1f} seconds for each second that the sensor "
        "gives, so it will fall behind. `sipnn bench --on PORT` measures it."
    )


def needs_snapshot(needs: Needs, board: Board, reserve: int) -> str | None:
    if needs.judge(board, lambda use: use.left >= reserve):
        return None
    lacking = format_size(reserve - needs.on(board).left)
    return (
        f"with this --arena, board {board.name} may have up to {lacking} too little heap to parse the "
        ".param. It loads from the snapshot that `sipnn deploy` writes."
    )


def frame_has_room(needs: Needs, budgets: Budgets) -> str | None:
    if not budgets.frame or frame_lacks_room(needs, budgets):
        return None
    share = "--reserve" if budgets.reserve >= budgets.frame else "the heap that is left"
    return f"A frame takes {budgets.frame} bytes of {share}."


def frame_lacks_room(needs: Needs, budgets: Budgets) -> str | None:
    board, wanted = budgets.board, budgets.with_frame
    if wanted == budgets.reserve or needs.judge(board, lambda use: use.left >= wanted):
        return None
    return f"{no_room_for(budgets.frame, f'board {board.name}')}, and say so with --input-rows."


def beyond_filesystem(needs: Needs, board: Board) -> str | None:
    if needs.judge(board, lambda use: use.is_stored):
        return None
    if not (largest := needs.on(board).largest_bin):
        return f"even the runtime will not fit the filesystem of board {board.name}."
    return (
        f"the .bin will not fit the filesystem of board {board.name}, which has {largest} bytes beside the "
        "runtime. Put it on a flash chip or a card."
    )


def in_romfs(needs: Needs, board: Board) -> str | None:
    if not needs.judge(board, lambda use: use.in_romfs and use.is_stored):
        return None
    return f"The filesystem of board {board.name} is too small, so `sipnn deploy` will use its ROMFS."


def few_samples(calibration: Samples | None) -> str | None:
    if calibration is None or len(calibration) >= _FEW_SAMPLES:
        return None
    return (
        f"the ranges come from only {len(calibration)} calibration sample{'s' * (len(calibration) > 1)}, so "
        "other inputs may be clipped, and the error above is too hopeful. Give about 100."
    )
