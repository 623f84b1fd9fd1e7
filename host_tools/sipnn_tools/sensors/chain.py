"""Collects a front end's layers, which stand ahead of a lowered model's own."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from sipnn.record import SHAPE
from sipnn_tools.graph.model import Shape
from sipnn_tools.program import Layer, Port, Value

# The model's first input once it is lowered: the blob that a front end must make, its shape in the arena and
# its planes. It holds bytes on the grid of its scales and zero points or, if it has none, float32.
Feed = Port


@dataclass
class Chain:
    source: str  # the sensor's bytes: the front end's shape, with the last axis counted in bytes
    state_size: int  # bytes of the net's state that are taken
    first: list[Layer] = field(default_factory=list)  # ahead of the model
    last: list[Layer] = field(default_factory=list)  # after it

    def add(
        self,
        kind: str,
        name: str,
        inputs: Sequence[str],
        shape: Shape,
        ids: Sequence[int] = (),
        weights: bytes = b"",
        output: str | None = None,
        work: int = 0,
    ) -> str:
        """An operation of `firmware/sipnn/ops`. Return its output's blob."""
        params: dict[int, Value] = {**dict(enumerate(map(int, ids))), SHAPE: list(shape)}
        padded = weights + bytes(-len(weights) % 4)
        self.first.append(
            Layer(kind, name, list(inputs), [output or self._blob()], params, padded, work=work)
        )
        return self.first[-1].outputs[0]

    def new_state(self, size: int) -> list[int]:
        """So many bytes that last from run to run, and are zero after a reset."""
        state = [self.state_size, size, 0]
        self.state_size += size + -size % 4
        return state

    def recall(self, name: str, state: list[int], followed_by: str | None = None) -> str:
        """A flat blob of bytes: the state, then those of the other blob."""
        inputs = [followed_by] if followed_by else []
        self.first.append(Layer("QState", name, inputs, [self._blob()], {0: [*state, 0]}))
        return self.first[-1].outputs[0]

    def keep(self, name: str, state: list[int], blob: str, start: int) -> None:
        """The next run's state is the blob's bytes from `start` on."""
        self.last.append(Layer("QState", name, [blob], [], {0: [*state, start]}))

    def window(self, blob: str, lanes: int, kept: int, zeros: bytes, feed: Feed) -> None:
        """The feed is each lane's `kept` bytes of earlier runs, then its part of the blob."""
        params: dict[int, Value] = {0: [self.new_state(4 + lanes * kept)[0], lanes, kept], 1: list(zeros)}
        self.first.append(Layer("QWindow", "window", [blob], [feed.blob], params | {SHAPE: list(feed.shape)}))
        self.last.append(Layer("QWindow", "window kept", [blob], [], params))

    def _blob(self) -> str:
        return f"\0sensor {len(self.first)}"
