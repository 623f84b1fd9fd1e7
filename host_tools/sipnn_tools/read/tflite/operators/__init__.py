"""The handlers that reduce TFLite's builtin operators to the graph's, a module to a family."""

from sipnn_tools.read.tflite.call import HANDLERS
from sipnn_tools.read.tflite.operators import (  # noqa: F401  (importing registers them)
    control,
    elementwise,
    filters,
    indexing,
    movement,
    recurrent,
    reduction,
    resampling,
    shapes,
    spectral,
)

__all__ = ["HANDLERS"]
