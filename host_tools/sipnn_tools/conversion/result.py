"""What a conversion made, and what it found out."""

from dataclasses import dataclass, field
from pathlib import Path

from sipnn_tools.board.profiles import Board
from sipnn_tools.conversion.timing import Timing
from sipnn_tools.fit.needs import Needs
from sipnn_tools.host_runtime.ports import PortFacts
from sipnn_tools.int8 import LayerError
from sipnn_tools.pair import Pair


@dataclass(frozen=True)
class OutputError:
    name: str
    mean: float  # absolute
    largest: float
    relative: float  # the root mean square, as a share of the float result's standard deviation
    telling: bool = (
        True  # False where the results hardly vary on the samples, so that `relative` shows nothing
    )


@dataclass(frozen=True)
class TopOne:
    samples: int
    before: float
    after: float
    judged: list[tuple[int, int]] = field(default_factory=list, repr=False)  # true and best classes, after


@dataclass(frozen=True)
class Accuracy:
    reference: str  # the model that it was measured against, and what ran that
    samples: int
    origin: str  # of the samples: "calibration", "validation" or "random"
    outputs: list[OutputError]
    agreement: float | None  # for a classifier: how often its best class is the float model's
    top_one: TopOne | None


@dataclass
class Conversion:
    pair: Pair
    dtype: str
    board: Board
    inputs: list[PortFacts]
    outputs: list[PortFacts]
    arena_size: int
    peak: str  # the layer that needs most of the arena
    needs: Needs
    macs: int
    original_macs: int  # before pruning
    accuracy: Accuracy
    layer_errors: list[LayerError]
    notes: list[str]
    warnings: list[str]
    paths: list[Path] = field(default_factory=list)  # the .param and the .bin, if they were written
    labels: list[str] = field(default_factory=list)
    sensor: str | None = None  # what a run takes, in words, if there is a front end
    timing: Timing | None = None

    @property
    def heap_left(self) -> int:
        """For the application, in one piece, before load() or after. By estimate, erring low."""
        return max(0, self.needs.on(self.board).left)

    @property
    def runtime_size(self) -> int:
        """The heap that MicroPython and the runtime take beside the arena while loading, by estimate."""
        return self.board.heap - self.arena_size - self.needs.on(self.board).left
