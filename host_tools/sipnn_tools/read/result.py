"""What every reader is asked, and what it gives back."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Protocol

from numpy.typing import ArrayLike

from sipnn_tools.graph.model import Graph, Shape
from sipnn_tools.graph.ops import Floats
from sipnn_tools.read.shapes import Dimensions

# From one sample, real values for each of a graph's inputs, to those of its outputs.
Reference = Callable[[Sequence[ArrayLike]], list[Floats]]


@dataclass(frozen=True)
class ReadOptions:
    shapes: Mapping[str, Shape] = field(default_factory=dict)  # the key may be "" for a model's only input
    outputs: Sequence[str] = ()  # the tensors to cut the model at
    stateful: bool = False  # recurrent state outlives a run
    states: Mapping[str, str] = field(default_factory=dict)  # inputs, and the outputs that follow them
    fixed: Mapping[str, ArrayLike] = field(default_factory=dict)  # inputs that are to be constants
    afresh: bool = False  # whole sequences start from zeros by themselves: a reset would clear a window too


@dataclass(frozen=True)
class ValueFacts:
    name: str
    dtype: str
    shape: Dimensions | None  # a symbolic length is its name, or "?"


@dataclass(frozen=True)
class Original:
    """The file itself, run by its format's own runtime."""

    runtime: str
    start: Callable[[], Reference]  # raises SipnnError if that runtime cannot run it
    rounds: bool = False  # whether it quantises activations that have no scale in the graph
    stream: Callable[[], Reference] | None = None  # like `start`, but each call goes on from the last


@dataclass(frozen=True)
class WakeWord:
    """When a microWakeWord manifest says that its model has fired."""

    cutoff: float
    sliding_window: int  # runs
    frames_a_run: int


@dataclass
class ReadModel:
    graph: Graph
    files: list[Path]
    input_types: dict[str, str] = field(default_factory=dict)  # as declared, for unused inputs too
    originals: list[Original] = field(default_factory=list)  # to be tried in turn
    notes: list[str] = field(default_factory=list)
    output_types: dict[str, str] = field(default_factory=dict)
    whole_sequences: bool = False  # it has state, but each sample is likely to start from a reset
    wake_word: WakeWord | None = None


class ModelFile(Protocol):
    """A file that has been parsed, and can be read in more than one way."""

    def read(self, options: ReadOptions) -> ReadModel: ...
