"""What every front end is: the layers between a sensor's bytes and a model's first input."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, field

from sipnn_tools.graph.model import Shape
from sipnn_tools.program import Program
from sipnn_tools.progress import Progress
from sipnn_tools.samples import Data, Slot, TableLayout
from sipnn_tools.sensors.chain import Chain, Feed


@dataclass(frozen=True)
class SensorOptions:
    """`convert`'s options for a sensor. They travel in the pair's metadata, and rebuild its front end."""

    audio: str | None = None  # a preset's name, or the text of a TOML file
    raw: str | None = None
    features: tuple[str, ...] = ()
    window: int | None = None
    stride: int | None = None
    camera: str | None = None
    mean: tuple[float, ...] = (0.0,)
    std: tuple[float, ...] = (1.0,)
    continuous: bool = False  # the model keeps state, so each run goes on where the last one ended
    channels_first: bool | None = None  # in the original model's input, where that is known


@dataclass
class Recording:
    """A sound, a movement or a photo, as the sensor would give it to a net that has just been reset."""

    name: str  # of its file, or empty
    runs: list[bytes]  # the input's bytes for each run
    answer: str | int | float | None = None  # its class, as the file or its folder gives it


@dataclass
class Recordings:
    each: list[Recording]
    notes: list[str] = field(default_factory=list)  # what the reader converted, left out or decided


class FrontEnd(ABC):
    """A subclass is made from the options and the model's input, and refuses a pair of them that disagree."""

    options: SensorOptions
    slot: Slot  # the original model's input
    dtype: str  # of the sensor's values: a name in `sipnn.raw_types.SIZES`
    shape: Shape  # of the values that one run takes, outermost axis first
    layout = ""
    in_rows = False  # the input never lies whole in the arena
    runs_to_fill = 1  # after a reset, until the model's input holds nothing but the sensor's data
    seconds_a_run: float | None = None  # where the sensor's rate is known
    notes: tuple[str, ...] = ()  # what it had to guess

    def adapted(self, program: Program) -> Program:
        """The lowered model, whose first layer may take the sensor's values as they are."""
        return program

    @abstractmethod
    def add_layers(self, chain: Chain, feed: Feed) -> None:
        """From the blob `chain.source` to the one that `feed` describes."""

    @abstractmethod
    def read(
        self, data: Data, layout: TableLayout, progress: Progress, most: int | None = None
    ) -> Recordings:
        """Users' files or arrays. Of a folder, it may take only `most` recordings, evenly spread."""

    @abstractmethod
    def describe(self) -> str:
        """What a run takes, for the reports: "30 ms of sound: 480 samples at 16,000 Hz"."""
