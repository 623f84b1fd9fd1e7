"""Will it keep up? The planner's estimate is for a Cortex-M4 and int8, and this carries it to other cases."""

from dataclasses import dataclass
from typing import NamedTuple

from sipnn_tools.board.clock import seconds_on
from sipnn_tools.board.profiles import Board
from sipnn_tools.int8.packing import layer_ids
from sipnn_tools.plan.cost import arithmetic
from sipnn_tools.plan.result import Plan
from sipnn_tools.plan.survey import Step, survey
from sipnn_tools.program import Layer, uses_floats


@dataclass(frozen=True)
class Timing:
    """Of one run, by estimate, with compiled kernels and the weights in the filesystem."""

    instructions: int
    seconds: float | None  # where the board's profile has a clock
    share: float | None  # of real time, where the sensor's rate is known too


class _Core(NamedTuple):
    # Instructions for each of the Cortex-M4's.
    convolution: float
    skipping_zeros: float  # a convolution that follows a ReLU
    other_products: float
    other_kernels: float
    interpreter: float  # with the filesystem
    # Instructions.
    float_mac: float
    float_value: float
    float_function: float  # such as a sigmoid


# From single layers in benchmarks/run.py, sound.py and float_speed.py. benchmarks/timing.py checks them.
_CORES = {
    "cortex-m0": _Core(3.5, 2.8, 2.6, 2.0, 1.35, 50, 110, 2800),
    "cortex-m3": _Core(2.4, 2.0, 1.8, 1.2, 1.0, 32, 85, 1950),
    "cortex-m4": _Core(1.0, 1.0, 1.0, 1.0, 1.0, 32, 85, 1950),
    "cortex-m4f": _Core(1.0, 1.0, 1.0, 1.0, 1.0, 3.2, 20, 80),
    "rv32imc": _Core(2.5, 2.0, 1.9, 1.35, 1.2, 31, 85, 1900),
    "xtensawin": _Core(1.7, 1.7, 2.1, 1.4, 1.3, 2.7, 20, 400),
}
_CALL_OF_RUN = 8000  # from Python, which is the same for every plan
_FLOAT_FUNCTIONS = {"Sigmoid", "TanH", "Swish", "Mish", "GELU", "ELU", "SELU", "Softplus", "Softmax", "Erf"}
_GATES_A_VALUE = {"LSTM": 5, "GRU": 3, "RNN": 1}


def estimate(lines: list[Layer], plan: Plan, board: Board, seconds_a_run: float | None) -> Timing | None:
    """None for a CPU that has no compiled kernels, and for a desktop."""
    if not (core := _CORES.get(board.cpu)):
        return None
    steps = survey(lines).steps
    around = _CALL_OF_RUN + max(0, plan.cost - sum(map(arithmetic, steps)))
    instructions = round(around * core.interpreter + sum(_in_kernels(step, core) for step in steps))
    seconds = seconds_on(board, instructions)
    return Timing(instructions, seconds, seconds / seconds_a_run if seconds and seconds_a_run else None)


def _in_kernels(step: Step, core: _Core) -> float:
    layer = step.layer
    if layer.work or not (step.operations and uses_floats([layer.kind])):
        return arithmetic(step) * _rate(layer, core)
    values = sum(buffer.size for buffer in step.writes) / (1 if layer.kind == "QQuantize" else 4)
    functions = _GATES_A_VALUE.get(layer.kind, layer.kind in _FLOAT_FUNCTIONS)
    return layer.macs * core.float_mac + values * (core.float_value + functions * core.float_function)


def _rate(layer: Layer, core: _Core) -> float:
    if layer.kind == "QSparseConv" and layer.params[layer_ids(layer.kind).index("offset")] == 0:
        return core.skipping_zeros
    if layer.kind in ("QConv", "QSparseConv"):
        return core.convolution
    return core.other_products if layer.macs else core.other_kernels
