"""Models whose output is their input, so that a test chooses what a decision sees."""

import json

from sipnn_tools.host_runtime.model_files import SETTINGS
from sipnn_tools.program import Port, Program
from support.device import make_pair


def echo_pair(shape, scale=None, zero_point=0, labels=(), planes=1, **settings):
    """It is float32 unless it has a scale."""
    grid = (
        ((), ())
        if scale is None
        else (scale, zero_point)
        if isinstance(scale, tuple)
        else ((scale,), (zero_point,))
    )
    ports = [[Port(name, "x", shape, "", planes, *grid)] for name in "xy"]
    metadata = {SETTINGS: json.dumps(settings)} if settings else {}
    return make_pair(Program([], *ports, labels=list(labels), metadata=metadata))
