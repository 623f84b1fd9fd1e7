"""A model as the device sees it, before its memory is planned: `.param` lines and their weights."""

from collections.abc import Iterable
from dataclasses import dataclass, field

from sipnn.layers import is_int8_layer
from sipnn_tools.graph.model import Shape

Value = int | float | str | list[int] | list[float]


@dataclass
class Layer:
    kind: str
    name: str
    inputs: list[str]
    outputs: list[str]
    params: dict[int, Value] = field(default_factory=dict)
    weights: bytes = b""  # as stored, tags and padding included
    macs: int = 0
    work: int = 0  # its kernel's Cortex-M4 instructions in a run, roughly, where `plan.cost` cannot tell

    @property
    def is_int8(self) -> bool:
        return is_int8_layer(self.kind.encode())


def uses_floats(kinds: Iterable[str]) -> bool:
    """Whether any of these types of layer computes with floats."""
    computing = set(kinds) - {"Input", "Noop", "Split"}
    return any(kind in ("QQuantize", "QDequantize") or not is_int8_layer(kind.encode()) for kind in computing)


@dataclass
class Port:
    """An input or output. The writer adds its `Input` or `Noop` line."""

    name: str
    blob: str
    shape: Shape  # of the data in the arena, outermost axis first: one to four axes, and no batch
    layout: str = ""
    planes: int = 1  # as in `graph.model.Port`
    # Empty for float32 data. Otherwise one value, or one for each place on the innermost axis.
    scales: tuple[float, ...] = ()
    zero_points: tuple[int, ...] = ()
    raw_type: str = ""  # of a sensor's values, whose bytes these are


@dataclass
class State:
    """A float32 blob that starts each run with what the previous run left in another."""

    read: str
    written: str
    shape: Shape


@dataclass
class Program:
    layers: list[Layer]
    inputs: list[Port]
    outputs: list[Port]
    states: list[State] = field(default_factory=list)
    labels: list[str] = field(default_factory=list)
    metadata: dict[str, str] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)  # what `convert` tells the user about this model
    rounding: float = 0.0  # the most that a float model's trees can be off by, as their leaves are integers
