"""The types of layer that give a general one's results with a faster kernel, and when each is chosen."""

from dataclasses import replace

import numpy as np

from sipnn.errors import ModelError
from sipnn.ops import qninetaps
from sipnn_tools.graph.model import Shape
from sipnn_tools.int8.grid import Reals
from sipnn_tools.int8.packing import AS_QCONV, CONV_OFFSET, Filters, layer_ids
from sipnn_tools.program import Layer

_ZEROS_WORTH_A_KERNEL = 1024
_COLOURS = 4  # an input with no more channels is likely to be an image

# What a sparse tile costs on RV32, where a dense one costs 1. The Cortex-M0+ gains a little more.
_COST_OF_A_LEVEL = 1 / 130
_INPUTS_PER_TILE = 2
_WORTH_IT = 1.05

# Cortex-M4 instructions for a pixel of a tile.
_PIXEL, _LINE, _LINE_BYTE = 15, 7, 1.0
_PASS, _PASS_BYTE = 12, 1.75  # over its patch, for two channels
_WEIGHT_READ = 3
_LEAST_SAVING = 10_000  # less is not worth the further lines in the file


def sparse_offset(zero_points: Reals, levels: Reals | None, patch: int) -> int | None:
    """A convolution's offset as QSparseConv, or None for QConv. `levels` are samples of its input.

    They do not decide the type, so that a model that is trained again needs no other kernel.
    """
    if len(zero_points) <= _COLOURS or np.any(np.rint(zero_points)):
        return None
    share, mean = (0.6, 20) if levels is None else (np.mean(levels >= 0.5), np.mean(levels))
    return 0 if share + mean * _COST_OF_A_LEVEL + _INPUTS_PER_TILE / patch < _WORTH_IT else CONV_OFFSET


def pixels_to_join(weight: Shape, stride: int, result: Shape) -> int:
    """How many neighbours in a row are best made as one pixel, by a wider kernel with more outputs.

    They then share a patch. That pays if there are few outputs, or if the wider lines only take the place of
    padding to whole fours. `weight` is [out, kernel_h, kernel_w, in].
    """
    outputs, height, width, depth = weight

    def cost(pixels: int) -> float:
        line = -(-(width + (pixels - 1) * stride) * depth // 4) * 4
        passes = -(-pixels * outputs // 2) * (_PASS + _PASS_BYTE * height * line)
        each = _PIXEL + height * (_LINE + _LINE_BYTE * line) + passes
        reading = _WEIGHT_READ * pixels * outputs * height * line
        return result[0] * result[1] / pixels * each + reading + _LEAST_SAVING * (pixels > 1)

    return min((pixels for pixels in range(1, 5) if result[1] % pixels == 0), key=cost)


def side_by_side(filters: Filters, pixels: int, stride: int) -> Filters:
    """A copy for each pixel, each a stride further right."""
    margins = [(index * stride, (pixels - 1 - index) * stride) for index in range(pixels)]
    return replace(
        filters,
        weight=np.concatenate([np.pad(filters.weight, [(0, 0), (0, 0), each, (0, 0)]) for each in margins]),
        bias=np.tile(filters.bias, pixels),
        multiplier=np.tile(filters.multiplier, pixels),
    )


def with_one_convolution(layers: list[Layer]) -> list[Layer]:
    """QSparseConv's kernel can do QConv's work, so no model holds both."""
    if all(layer.kind != "QSparseConv" for layer in layers):
        return layers
    further = dict(enumerate(AS_QCONV.values(), len(layer_ids("QConv"))))
    return [
        replace(layer, kind="QSparseConv", params=dict(sorted((layer.params | further).items())))
        if layer.kind == "QConv"
        else layer
        for layer in layers
    ]


def suits_dot(outputs: int, inputs: int) -> bool:
    """QDense would pad its outputs to four, with weights of zero."""
    return outputs <= 2 and (4 - outputs) * inputs >= _ZEROS_WORTH_A_KERNEL


def as_nine_taps(layer: Layer, source: Shape, result: Shape) -> Layer:
    """A QDepthwise, which stays one unless it has the usual 3x3 window."""
    try:
        qninetaps.needs(result, source, *(layer.params[key] for key in range(len(layer_ids(layer.kind)))))  # type: ignore[arg-type]
    except ModelError:
        return layer
    return replace(layer, kind="QNineTaps")
