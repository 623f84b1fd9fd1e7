"""The runs that `sipnn run` made, to be made again; and made-up ones, which show the layers' scales."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from sipnn_tools.board.run import Results
from sipnn_tools.errors import SipnnError
from sipnn_tools.graph.model import Quantisation
from sipnn_tools.graph.ops import Floats
from sipnn_tools.host_runtime.net import HostNet, real_values
from sipnn_tools.int8.noise import varied_noise
from sipnn_tools.recordings.model_inputs import model_inputs
from sipnn_tools.sensors.front_end import Recording

_WHOLE_VALUES = 12  # bytes that hold whole values and pixels of any type


@dataclass(frozen=True)
class Run:
    data: Sequence[bytes]  # for each of the pair's inputs
    values: Sequence[Floats]  # for each of the original's
    resets: bool
    filling: bool = False  # its window is not yet full, so the answer does not count


def runs_of(results: Results, net: HostNet, reset: bool) -> list[Run]:
    if results.samples is not None:
        samples = (results.samples[index] for index in range(len(results.samples)))
        return [Run(net.encode(values), values, reset) for values in samples]
    alone = [Recording("", [data]) for each in results.recordings for data in each.runs]
    return _through_front_end(results, alone if reset else results.recordings)


def probes(results: Results, net: HostNet, runs: list[Run], count: int) -> list[Run]:
    """The user's runs shifted, and noise. A few real ones may leave most channels at rest."""
    rng = np.random.default_rng(0)
    made: list[list[bytes]] = [[] for _ in range(count)]
    for place, tensor in enumerate(net.net.inputs):
        size = len(runs[0].data[place])
        noise = varied_noise((size,), Quantisation(1, 0), count, place).astype(np.uint8)
        for index, inputs in enumerate(made):
            data = np.frombuffer(runs[rng.integers(len(runs))].data[place], np.uint8)
            if index % 2 and tensor.dtype == "float32":
                data = data.view("<f4") * rng.uniform(0.5, 1.5, size // 4).astype("<f4")
            elif index % 2:
                data = noise[index // 2]
            else:
                data = np.roll(data, _WHOLE_VALUES * rng.integers(size))
            inputs.append(data.tobytes())
    if results.front:
        return _through_front_end(results, [Recording("", [inputs[0] for inputs in made])])
    return [
        Run(inputs, [real_values(*each) for each in zip(net.net.inputs, inputs, strict=True)], False)
        for inputs in made
        if _is_taken(net, inputs)
    ]


def outputs_of(net: HostNet, runs: Sequence[Run]) -> Iterator[list[bytes]]:
    for run in runs:
        if run.resets:
            net.net.reset()
        yield net.run(run.data)


def _through_front_end(results: Results, recordings: list[Recording]) -> list[Run]:
    assert results.front
    return [
        Run([data], [values], index == 0, index < results.front.runs_to_fill - 1)
        for recording, rows in zip(recordings, model_inputs(results.front, recordings), strict=True)
        for index, (data, values) in enumerate(zip(recording.runs, rows, strict=True))
    ]


def _is_taken(net: HostNet, inputs: list[bytes]) -> bool:
    """A lookup refuses ids that its table lacks."""
    try:
        net.run(inputs)
    except SipnnError:
        return False
    return True
