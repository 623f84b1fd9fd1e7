"""Puts a front end's layers ahead of a lowered model."""

import json
import math
from dataclasses import asdict, replace

from sipnn.raw_types import SIZES
from sipnn_tools.program import Port, Program
from sipnn_tools.sensors.chain import Chain
from sipnn_tools.sensors.front_end import FrontEnd

SENSOR = "sipnn.sensor"  # in the metadata. JSON: the options and the slot that the front end was made from
_SOURCE = "\0sensor"


def attached(front: FrontEnd, program: Program) -> Program:
    """The program's only input becomes the sensor's."""
    program = front.adapted(program)
    (feed,) = program.inputs
    chain = Chain(_SOURCE, _state_size(program))
    front.add_layers(chain, feed)
    in_bytes = (*front.shape[:-1], front.shape[-1] * dict(SIZES)[front.dtype])
    port = Port(feed.name, _SOURCE, in_bytes, front.layout, 1, (1.0,), (0,), front.dtype)
    made_from = json.dumps({"options": asdict(front.options), "slot": asdict(front.slot)})
    return replace(
        program,
        layers=[*chain.first, *program.layers, *chain.last],
        inputs=[port],
        metadata=program.metadata | {SENSOR: made_from},
    )


def run_size(front: FrontEnd) -> int:
    """The bytes that one run takes."""
    return math.prod(front.shape) * dict(SIZES)[front.dtype]


def _state_size(program: Program) -> int:
    end = sum(4 * math.prod(state.shape) for state in program.states)
    for layer in program.layers:
        if layer.kind == "QState" and isinstance(numbers := layer.params[0], list):
            end = max(end, *(int(at + size) for at, size in zip(numbers[::4], numbers[1::4], strict=True)))
    return end + -end % 4
