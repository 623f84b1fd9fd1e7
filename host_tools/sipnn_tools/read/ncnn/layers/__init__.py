"""A handler for each of ncnn's layers. Importing a module registers its handlers."""

from sipnn_tools.read.ncnn.layer import HANDLERS
from sipnn_tools.read.ncnn.layers import (  # noqa: F401
    elementwise,
    filters,
    matrices,
    movement,
    normalisation,
    recurrent,
    resampling,
    shapes,
)


def supported_layers() -> list[str]:
    return sorted(HANDLERS)
