"""The types of layer that give a general one's results with a faster kernel, and when each is chosen."""

from dataclasses import replace

import numpy as np

from sipnn.errors import ModelError
from sipnn.ops import qninetaps
from sipnn_tools.graph.model import Shape
from sipnn_tools.int8.grid import Reals
from sipnn_tools.int8.packing import CONV_OFFSET, layer_ids
from sipnn_tools.program import Layer

_COLOURS = 4  # an input with no more channels is likely to be an image

# What a sparse tile costs on RV32, where a dense one costs 1. The Cortex-M0+ gains a little more.
_COST_OF_A_LEVEL = 1 / 130
_INPUTS_PER_TILE = 2
_WORTH_IT = 1.05


def sparse_offset(zero_points: Reals, levels: Reals | None, patch: int) -> int | None:
    """A convolution's offset as QSparseConv, or None for QConv. `levels` are samples of its input.

    They do not decide the type, so that a model that is trained again needs no other kernel.
    """
    if len(zero_points) <= _COLOURS or np.any(np.rint(zero_points)):
        return None
    share, mean = (0.6, 20) if levels is None else (np.mean(levels >= 0.5), np.mean(levels))
    return 0 if share + mean * _COST_OF_A_LEVEL + _INPUTS_PER_TILE / patch < _WORTH_IT else CONV_OFFSET


def with_one_convolution(layers: list[Layer]) -> list[Layer]:
    """QSparseConv's kernel can do QConv's work, so no model holds both."""
    if all(layer.kind != "QSparseConv" for layer in layers):
        return layers
    offset = {len(layer_ids("QConv")): CONV_OFFSET}
    return [
        replace(layer, kind="QSparseConv", params=dict(sorted((layer.params | offset).items())))
        if layer.kind == "QConv"
        else layer
        for layer in layers
    ]


def as_nine_taps(layer: Layer, source: Shape, result: Shape) -> Layer:
    """A QDepthwise, which stays one unless it has the usual 3x3 window."""
    try:
        qninetaps.needs(result, source, *(layer.params[key] for key in range(len(layer_ids(layer.kind)))))  # type: ignore[arg-type]
    except ModelError:
        return layer
    return replace(layer, kind="QNineTaps")
