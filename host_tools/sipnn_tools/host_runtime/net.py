"""A pair loaded on this computer, by the same runtime and kernels as on a board."""

import base64
import io
import json
import math
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from sipnn_tools.compiler.jit import runtime
from sipnn_tools.errors import SipnnError
from sipnn_tools.graph.model import Shape
from sipnn_tools.graph.ops import Floats
from sipnn_tools.host_runtime.loading import model_errors
from sipnn_tools.host_runtime.model_files import ModelFiles, on_disk, read_model
from sipnn_tools.host_runtime.ports import values_shape
from sipnn_tools.pair import Pair
from sipnn_tools.samples import Slot

# What `convert` adds to a model's metadata.
SAMPLE = "sipnn.sample"  # the start of each input's bytes for a real sample: base64, with commas between
SHAPES = "sipnn.shapes"  # JSON: the original model's input shapes
PIXELS = "sipnn.pixels"  # the mean and std that are folded into the model


class HostNet:
    """`net` is what `sipnn.load` returns."""

    def __init__(self, net: Any, files: ModelFiles) -> None:
        self.net = net
        self.files = files

    @property
    def has_state(self) -> bool:
        return len(self.net._state) > 0

    def stored_sample(self) -> list[bytes]:
        """The start of each input's bytes, as `convert` stored them. A stock pair has none."""
        stored = self.files.metadata.get(SAMPLE)
        return [base64.b64decode(each) for each in stored.split(",")] if stored else []

    def slots(self) -> list[Slot]:
        shapes = json.loads(self.files.metadata.get(SHAPES, "[]")) or map(values_shape, self.net.inputs)
        return [
            Slot(
                each.name,
                tuple(shape),
                each._planes > 1 or each.layout == "CHW" or None,
                each.layout == "features",
            )
            for each, shape in zip(self.net.inputs, shapes, strict=True)
        ]

    def encode(self, sample: Sequence[Floats]) -> list[bytes]:
        """Each input's bytes, from real values in the original model's order."""
        return [_encode(tensor, values) for tensor, values in zip(self.net.inputs, sample, strict=True)]

    def decode(self, data: bytes, output: int = 0) -> Floats:
        """An output's real values, in the original model's order."""
        return real_values(self.net.outputs[output], data)

    def run(self, inputs: Sequence[bytes]) -> list[bytes]:
        net = self.net
        if net.inputs[0].data is None:
            net.run(io.BytesIO(inputs[0]).readinto)
        else:
            for tensor, data in zip(net.inputs, inputs, strict=True):
                tensor.data[:] = data
            try:
                net.run()
            except ValueError as error:  # a lookup was given a bad index
                raise SipnnError(f"{error}.") from None
        return [bytes(tensor.data) for tensor in net.outputs]

    def predict(self, sample: Sequence[Floats]) -> list[Floats]:
        return [self.decode(data, index) for index, data in enumerate(self.run(self.encode(sample)))]


@contextmanager
def load_here(model: Path | Pair, input_shape: Shape | None = None) -> Iterator[HostNet]:
    if isinstance(model, Pair):
        with on_disk(model) as param, load_here(param, input_shape) as loaded:
            yield loaded
        return
    files = read_model(model, input_shape)
    with model_errors(), runtime().load(str(model), input_shape=input_shape) as net:
        yield HostNet(net, files)


def real_values(tensor: Any, data: bytes) -> Floats:
    """Those of a tensor's bytes, in the original model's order."""
    if tensor.dtype == "float32":
        values = np.frombuffer(data, "<f4")
    else:
        levels = np.frombuffer(data, np.uint8).reshape(-1, tensor.shape[-1]).astype(np.float64)
        values = ((levels - tensor.zero_point) * tensor.scale).astype(np.float32)
    return values.reshape(-1, tensor._planes).T.ravel()


def in_stored_order(tensor: Any, values: Floats) -> Floats:
    """Samples in the original model's order, as rows along the tensor's innermost axis."""
    planes = values.reshape(-1, tensor._planes, math.prod(tensor.shape) // tensor._planes)
    return planes.swapaxes(1, 2).reshape(-1, tensor.shape[-1])


def _encode(tensor: Any, values: Floats) -> bytes:
    stored = in_stored_order(tensor, values)
    if tensor.dtype == "float32":
        return stored.astype("<f4").tobytes()
    # As `Tensor.set` rounds: halves go up.
    levels = stored.astype(np.float64) / tensor.scale + tensor.zero_point
    return (levels.clip(0, 255) + 0.5).astype(np.uint8).tobytes()
