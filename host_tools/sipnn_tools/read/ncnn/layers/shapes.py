"""Layers that make a blob, or give one another name or shape."""

from sipnn_tools.ncnn.shapes import AXIS_NAMES, axis_ids
from sipnn_tools.read.ncnn.layer import AUTOMATIC, Layer, axis_of, reads, shown
from sipnn_tools.read.onnx.call import axis_indices
from sipnn_tools.read.onnx.values import Tensor, check


@reads("Input")
def input_(layer: Layer) -> Tensor:
    layer.expect(0)
    return layer.build.source(layer.build.writer.label, (1, *layer.stated_shape()))


@reads("MemoryData", load_type=("tagged", "raw"))
def memory_data(layer: Layer) -> Tensor:
    layer.expect(0)
    shape = layer.stated_shape()
    check(shape, "it has no shape")
    values = layer.weights.raw(*shape) if layer["load_type"] == "raw" else layer.weights.tagged(*shape)
    y = layer.build.constant(values[None])
    layer.context.constants[y.name] = values[None]
    return y


@reads("Split")
def split(layer: Layer) -> list[Tensor]:
    return [layer.input()] * layer.output_count


@reads("Noop")
def noop(layer: Layer) -> list[Tensor]:
    return layer.inputs


@reads("Flatten")
def flatten(layer: Layer) -> Tensor:
    return layer.build.reshape(layer.input(), (1, -1))


@reads("Reshape")
def reshape(layer: Layer) -> Tensor:
    x, stated = layer.input(), layer.stated_shape(AUTOMATIC)
    check(stated, "it has no shape")
    before = axis_ids(x.shape[1:])
    shape = [length or before.get(name, 1) for name, length in axis_ids(stated).items()]
    check(min(shape) >= -1, f"{shown(x)} cannot be reshaped to {shape}")
    return layer.build.reshape(x, (1, *shape))


@reads("Squeeze")
def squeeze(layer: Layer) -> Tensor:
    x = layer.input()
    flagged = [axis for axis, name in enumerate(AXIS_NAMES[x.rank - 2], 1) if layer[name]]
    axes = [axis_of(x, axis) for axis in layer["axes"]] or flagged
    kept = [length for axis, length in enumerate(x.shape[1:], 1) if length > 1 or axis not in axes]
    return layer.build.reshape(x, (1, *(kept or [1])))


@reads("ExpandDims")
def expand_dims(layer: Layer) -> Tensor:
    x = layer.input()
    lengths = list(x.shape[1:])
    for axis in sorted(axis_indices(layer["axes"], len(lengths) + len(layer["axes"]))):
        lengths.insert(axis, 1)
    return layer.build.reshape(x, (1, *lengths))
