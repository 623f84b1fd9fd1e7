"""Convolutions and dense layers as matrices, and as the cheapest device layer that computes them."""

import math
from collections.abc import Mapping
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from sipnn_tools.graph import ops
from sipnn_tools.graph.model import Node, Shape
from sipnn_tools.graph.ops import Floats
from sipnn_tools.int8 import packing
from sipnn_tools.int8.fast_forms import as_nine_taps, pixels_to_join, side_by_side, suits_dot
from sipnn_tools.int8.filters import Rounded, with_bias
from sipnn_tools.int8.grid import Reals
from sipnn_tools.program import Layer

# Rough costs in multiply-accumulates, to choose how many tiny groups become one.
_LINE_COST = 24
_BYTE_COST = 2
_COLUMN_COST = 10


class Linear:
    """A row of weights for each output channel, in the order [kernel_h, kernel_w, channel]."""

    def __init__(self, op: ops.Conv | ops.Dense, source: Shape, result: Shape) -> None:
        self.op = op
        if isinstance(op, ops.Dense):
            rows = math.prod(source[:-1])
            # A sequence is one row of pixels, as it is for a 1-D convolution.
            width = source[-2] if len(source) > 1 else 1
            source, result = ((1, rows // width, width, shape[-1]) for shape in (source, result))
            op = ops.Conv(op.weight[..., None, None], op.bias, channels_last=True)
        self.conv, self.source, self.result = op, source, result
        self.outputs, self.depth, *self.kernel = op.weight.shape
        self.groups = op.groups
        self.weight: Reals = op.weight.transpose(0, 2, 3, 1).reshape(self.outputs, -1).astype(np.float64)

    @staticmethod
    def of(node: Node, shapes: Mapping[str, Shape]) -> "Linear":
        """Of a recurrent layer, what it does with its input."""
        op, source = node.op, shapes[node.inputs[0]]
        if isinstance(op, ops.Recurrent):
            return Linear(ops.Dense(op.input_weight, op.input_bias), source, (source[0], len(op.input_bias)))
        assert isinstance(op, ops.Conv | ops.Dense)
        return Linear(op, source, shapes[node.outputs[0]])

    @property
    def padded(self) -> bool:
        return any(self.conv.pads)

    def by_column(self, per_channel: Reals) -> Reals:
        """A value for each input channel, in the shape of the weights."""
        each_group = np.tile(per_channel.reshape(self.groups, self.depth), math.prod(self.kernel))
        return np.repeat(each_group, self.outputs // self.groups, axis=0)

    def gains(self, units: Reals, channels: int) -> Reals:
        """The variance that unit noise in each input channel causes, over all outputs, each in its unit."""
        squares = np.square(self.weight / units[:, None]).reshape(self.groups, -1, self.depth)
        return squares.sum(1).reshape(-1, channels).sum(0)

    def times(self, weight: Reals, per_channel: Reals) -> Reals:
        """Each output's sum for an input that is the same at every pixel."""
        over_taps = weight.reshape(self.groups, self.outputs // self.groups, -1, self.depth).sum(2)
        return (over_taps @ per_channel.reshape(self.groups, self.depth, 1)).ravel()

    def with_weights(self, weight: Reals, bias: Reals | Floats) -> ops.Conv | ops.Dense:
        shaped = weight.astype(np.float32)
        if isinstance(self.op, ops.Conv):
            shaped = shaped.reshape(self.outputs, *self.kernel, self.depth).transpose(0, 3, 1, 2)
        return replace(self.op, weight=shaped, bias=bias.astype(np.float32), weight_scale=None)

    def patches(self, values: Floats, picks: NDArray[np.intp]) -> tuple[Floats, NDArray[np.bool_]]:
        """What some output pixels of a batch read, [pick, tap, channel], and which taps are padding."""
        sample, *pixel = np.unravel_index(picks, (len(values), *self.result[1:3]))
        taps = np.indices(self.kernel).reshape(2, 1, -1)
        conv, places, outside = self.conv, [], np.zeros((), bool)
        for axis in (0, 1):
            place = (
                pixel[axis][:, None] * conv.stride[axis] - conv.pads[axis] + taps[axis] * conv.dilation[axis]
            )
            places.append(np.clip(place, 0, self.source[1 + axis] - 1))
            outside = outside | (place != places[-1])
        return values.reshape(-1, *self.source[1:])[sample[:, None], *places], outside

    def layer(
        self,
        name: str,
        blobs: tuple[str, str],
        rounded: Rounded,
        bias: Reals,
        pad: int,
        four_bits: bool,
        offset: int | None,
    ) -> tuple[Layer, Shape, Shape]:
        """The layer, with the shapes in which it must see its input and gives its output.

        `offset` is that of a QSparseConv, should it be one.
        """
        conv, source, result = self.conv, self.source[1:], self.result[1:]
        whole = self.groups == 1 and list(source[:2]) == self.kernel and result[:2] == (1, 1)
        if whole and not self.padded:
            filters = with_bias(rounded, bias, 0, four_bits)
            source, result = (math.prod(source),), result[2:]
            pack = packing.dot_layer if suits_dot(*filters.weight.shape) else packing.dense_layer
            return pack(name, *blobs, result, filters), source, result

        weight = rounded.weight.reshape(self.outputs, *self.kernel, self.depth)
        depthwise = self.groups == self.outputs and self.depth == 1
        vertical, horizontal = "h", "w"
        margins = conv.pads[:2]
        if source[1] == result[1] == self.kernel[1] == 1 and not depthwise and self._ragged():
            # A column of pixels is also a row of them, and along a row the taps share a line.
            vertical, horizontal, margins = "w", "h", margins[::-1]
            weight = weight.swapaxes(1, 2)
            source, result = ((1, shape[0], shape[2]) for shape in (source, result))
        window = {"pad_top": margins[0], "pad_left": margins[1], "pad_value": pad}
        for axis, letter in enumerate((vertical, horizontal)):
            window |= {f"stride_{letter}": conv.stride[axis], f"dilation_{letter}": conv.dilation[axis]}
        if depthwise:
            filters = replace(with_bias(rounded, bias, 0, four_bits), weight=weight[..., 0])
            layer = packing.depthwise_layer(name, *blobs, result, filters, **window)
            return as_nine_taps(layer, source, result), source, result
        merged = self._groups_to_merge(*weight.shape[1:3])
        if offset is not None:
            window["offset"] = offset
        filters = with_bias(rounded, bias, window.get("offset", packing.CONV_OFFSET), four_bits)
        filters.weight = self._block_diagonal(weight, merged)
        stride, plain = window["stride_w"], merged == self.groups and window["dilation_w"] == 1
        if plain and (pixels := pixels_to_join(filters.weight.shape, stride, result)) > 1:
            filters = side_by_side(filters, pixels, stride)
            window |= {"stride_w": pixels * stride, "pixels": pixels}
            result = (result[0], result[1] // pixels, result[2] * pixels)
        layer = packing.conv_layer(name, *blobs, result, filters, self.groups // merged, **window)
        layer.macs = math.prod(result) * weight[0].size
        return layer, source, result

    def _ragged(self) -> bool:
        return self.kernel[0] > 1 and self.depth % 4 > 0

    def _groups_to_merge(self, height: int, width: int) -> int:
        def cost(merged: int) -> int:
            groups, line = self.groups // merged, _whole_fours(width * self.depth * merged)
            gathering = _LINE_COST + _BYTE_COST * line + _COLUMN_COST * width * (groups > 1)
            return groups * height * (gathering + line * _whole_fours(self.outputs // groups))

        return min((count for count in range(1, 17) if self.groups % count == 0), key=cost)

    def _block_diagonal(self, weight: packing.Integers, merged: int) -> packing.Integers:
        channels = np.arange(self.outputs)
        wide = np.zeros((*weight.shape[:3], merged, self.depth), np.int64)
        wide[channels, :, :, channels // (self.outputs // self.groups) % merged] = weight
        return wide.reshape(*weight.shape[:3], -1)


def _whole_fours(count: int) -> int:
    return count + -count % 4
