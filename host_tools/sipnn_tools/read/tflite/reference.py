"""Runs the original file, as the measure of a converted model."""

import pickle
import subprocess
import sys
import weakref
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from importlib.util import find_spec

import numpy as np
from numpy.typing import ArrayLike

from sipnn_tools.errors import SipnnError
from sipnn_tools.graph.model import Graph
from sipnn_tools.graph.ops import Floats
from sipnn_tools.read.result import Original
from sipnn_tools.read.rounding import decode, encode, rounded_in_numpy
from sipnn_tools.read.tflite import runner
from sipnn_tools.read.tflite.schema import Subgraph, TensorInfo
from sipnn_tools.read.values import Array

RUNTIMES = {"ai_edge_litert": "LiteRT", "tflite_micro": "TFLite Micro"}  # by package


@dataclass(frozen=True)
class Reading:
    """A file, and how it was read."""

    content: bytes
    main: Subgraph
    operators: list[int] | None  # those of the file's that are left in `main`, if it was cut
    graph: Graph
    fixed: Mapping[str, ArrayLike]


def originals(reading: Reading, rounds: bool, holds_all_state: bool) -> list[Original]:
    """The runtimes that are installed. They carry the file's variables, but no state in its ports."""
    found = []
    for package in filter(find_spec, RUNTIMES):
        start = partial(_Process, package, reading)
        stream = partial(start, stream=True) if holds_all_state else None
        found.append(Original(RUNTIMES[package], start, rounds, stream))
    return [*found, rounded_in_numpy(reading.graph)] if reading.graph.quantisation else found


class _Process:
    """From one sample's real values to the outputs'. Unless it is a `stream`, each starts from a reset."""

    def __init__(self, package: str, reading: Reading, stream: bool = False) -> None:
        self._name, self._reading, graph = RUNTIMES[package], reading, reading.graph
        has_state = bool(graph.states) or any(info.variable for info in reading.main.tensors)
        self._resets, self._afresh = has_state and not stream, False
        # -P keeps the script's neighbours from hiding the packages that it imports.
        command, pipe = [sys.executable, "-P", runner.__file__], subprocess.PIPE
        self._process = subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=subprocess.DEVNULL)
        weakref.finalize(self, _end, self._process)
        self._setting = pickle.dumps((package, reading.content, reading.operators, reading.main.outputs))
        self([np.zeros(port.shape) for port in graph.inputs])  # most faults show only in a run
        self._afresh = has_state

    def __call__(self, sample: Sequence[ArrayLike]) -> list[Floats]:
        main, graph, process = self._reading.main, self._reading.graph, self._process
        given = {port.name: np.reshape(x, port.shape) for port, x in zip(graph.inputs, sample, strict=True)}
        assert process.stdin and process.stdout
        try:
            feeds = [self._feed(main.tensors[index], given) for index in main.inputs]
            process.stdin.write(self._setting + pickle.dumps((self._afresh, feeds)))
            process.stdin.flush()
            self._setting, self._afresh = b"", self._resets
            results = zip((main.tensors[at] for at in main.outputs), pickle.load(process.stdout), strict=True)
            values = {info.name: decode(y, info.encoding) for info, y in results}
            return [values[port.name].reshape(port.shape) for port in graph.outputs]
        except (OSError, EOFError, ValueError, pickle.UnpicklingError) as error:
            raise SipnnError(f"{self._name} cannot run the original model.") from error

    def _feed(self, info: TensorInfo, given: Mapping[str, Array]) -> Array:
        """An input that is no port is fixed, or is state after a reset, or is not used."""
        values = given.get(info.name)
        if values is None:
            values = np.resize(self._reading.fixed.get(info.name, 0.0), info.shape)
        return encode(values if info.shape else values.reshape(()), info.dtype, info.encoding)


def _end(process: subprocess.Popen[bytes]) -> None:
    with suppress(OSError), process:
        process.kill()
