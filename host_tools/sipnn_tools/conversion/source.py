"""The model that is to be converted, in any format."""

from contextlib import suppress
from dataclasses import dataclass
from functools import partial

import numpy as np

from sipnn_tools.conversion.limits import check_counts
from sipnn_tools.errors import SipnnError
from sipnn_tools.graph.edit import sources
from sipnn_tools.graph.evaluate import macs, predict
from sipnn_tools.graph.model import Graph
from sipnn_tools.graph.ops import Floats
from sipnn_tools.int8.noise import varied_noise
from sipnn_tools.passes import optimise
from sipnn_tools.passes.ranges import spread_quantisation
from sipnn_tools.read.result import ModelFile, ReadModel, ReadOptions, Reference
from sipnn_tools.samples import Pixels, Samples, Slot

_RANDOM_SAMPLES, _VARIED_SAMPLES = 4, 16
_RANDOM_STEPS = 200  # long enough for rounding to pile up in a state


@dataclass
class Source:
    model: ReadModel
    graph: Graph  # optimised
    options: ReadOptions

    @property
    def as_read(self) -> Graph:
        return self.model.graph

    @property
    def quantised(self) -> bool:
        """Whether it brings its activations' scales."""
        return any(node.outputs[0] in self.graph.quantisation for node in self.graph.nodes)

    @property
    def macs(self) -> int:
        return sum(macs(node, self.graph) for node in self.graph.nodes)

    @property
    def slots(self) -> list[Slot]:
        first = {"CHW": True, "HWC": False}
        return [
            Slot(port.name, port.shape, first.get(port.layout), port.layout == "features", port.layout)
            for port in self.graph.inputs
        ]

    @property
    def streams(self) -> bool:
        """Whether its samples are the steps of one stream."""
        return bool(self.graph.states) and not self.model.whole_sequences

    def reference(self, dequantised: bool, stream: bool = False) -> tuple[str, Reference]:
        """What the converted model is measured against, and its name.

        With `stream`, each call goes on from the state that the last one left.
        """
        carried = ", with state carried" * stream
        for original in self.model.originals:
            rounds, start = self.quantised or original.rounds, original.stream if stream else original.start
            if start and not (dequantised and rounds):
                with suppress(SipnnError):  # a runtime may lack some operators and types
                    name = "the quantised original" if rounds else "the float model"
                    return f"{name} in {original.runtime}{carried}", start()
        return f"the float model in NumPy{carried}", partial(
            predict, self.as_read, states={} if stream else None
        )

    @property
    def unused_inputs(self) -> list[str]:
        used = {port.name for port in self.as_read.inputs} | set(sources(self.as_read))
        return [name for name in self.model.input_types if name not in used]

    @property
    def signed_ports(self) -> dict[int, list[float]]:
        """Those declared int8, by their place among inputs and outputs, with any scale and zero point."""
        graph, types = self.as_read, self.model.output_types | self.model.input_types
        return {
            index: [known.scale, known.zero_point] if (known := graph.quantisation.get(port.tensor)) else []
            for index, port in enumerate(graph.inputs + graph.outputs)
            if types.get(port.name) == "int8"
        }

    @property
    def pixel_scale(self) -> Pixels | None:
        """How pictures become the first input, if the model's own types show that."""
        port = self.graph.inputs[0]
        if known := self.graph.quantisation.get(port.tensor):
            return Pixels.filling(known.scale, known.zero_point)
        return Pixels() if self.model.input_types.get(port.name) == "uint8" else None

    def random_samples(self, pixels: bool) -> Samples:
        """Seeded noise that each input can take."""
        rng = np.random.default_rng(0)
        whole = {name for name, dtype in self.model.input_types.items() if "int" in dtype or dtype == "bool"}
        varied = self.quantised and not self.streams
        count = _RANDOM_STEPS if self.streams else _VARIED_SAMPLES if varied else _RANDOM_SAMPLES
        scales = spread_quantisation(self.graph, to_inputs=True).quantisation
        inputs: list[Floats] = []
        for port in self.graph.inputs:
            shape = (count, *port.shape)
            if pixels and not inputs:
                values = rng.integers(0, 256, shape).astype(float)
            elif varied and (port.tensor in scales or port.name not in whole):
                values = varied_noise(port.shape, scales.get(port.tensor), count, seed=len(inputs))
            elif known := self.graph.quantisation.get(port.tensor):
                values = (rng.integers(0, 256, shape) - known.zero_point) * known.scale
            else:
                values = rng.random(shape).round() if port.name in whole else rng.random(shape)
            inputs.append(values.astype(np.float32))
        return Samples(inputs)


def read_source(file: ModelFile, options: ReadOptions) -> Source:
    model = file.read(options)
    check_counts(model.graph)
    return Source(model, optimise(model.graph), options)
