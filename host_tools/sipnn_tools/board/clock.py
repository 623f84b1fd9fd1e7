"""From a count of instructions to a rough time on a board. docs/performance.md has its error."""

from sipnn_tools.board.profiles import Board

# The M0+'s is measured on an emulated RP2040, and the M4's follows from a trace and Arm's timings. The others
# have no emulator that counts cycles, and take the M4's.
_CYCLES_AN_INSTRUCTION, _OTHERWISE = {"cortex-m0": 1.41}, 1.45


def seconds_on(board: Board, instructions: float) -> float | None:
    """None if the board's profile has no clock."""
    if board.mhz is None:
        return None
    return instructions * _CYCLES_AN_INSTRUCTION.get(board.cpu, _OTHERWISE) / (board.mhz * 1e6)


def rough_time(seconds: float) -> str:
    """With two digits, which is more than an estimate can vouch for."""
    seconds = float(f"{seconds:.2g}")
    return f"{seconds:g} s" if seconds >= 1 else f"{seconds * 1000:g} ms"
