"""A tensor seen through any chain of reshapes and transposes, with no data moved yet."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple, TypeVar

import numpy as np

from sipnn_tools.graph.model import Shape
from sipnn_tools.graph.ops import Floats

Order = tuple[int, ...]
Item = TypeVar("Item")


def permuted(items: Sequence[Item], order: Order) -> tuple[Item, ...]:
    return tuple(items[axis] for axis in order)


def ranking(keys: Sequence[int]) -> Order:
    """The order that sorts the keys. Of an order, that is its inverse."""
    return tuple(sorted(range(len(keys)), key=keys.__getitem__))


class Run(NamedTuple):
    """Evenly spaced elements of the stored tensor."""

    length: int
    stride: int


def _joined(runs: Sequence[Run]) -> tuple[Run, ...]:
    joined: list[Run] = []
    for run in runs:
        if joined and joined[-1].stride == run.length * run.stride:
            joined[-1] = Run(joined[-1].length * run.length, run.stride)
        elif run.length > 1:
            joined.append(run)
    return tuple(joined)


@dataclass(frozen=True)
class View:
    """Nested loops over `runs`, outermost first, visit `tensor` in the order of the seen `shape`."""

    tensor: str
    runs: tuple[Run, ...]
    shape: Shape

    @staticmethod
    def of(tensor: str, shape: Shape) -> "View":
        return View(tensor, _joined([Run(math.prod(shape), 1)]), shape)

    @property
    def in_order(self) -> bool:
        return len(self.runs) <= 1

    def reshaped(self, shape: Shape) -> "View":
        return View(self.tensor, self.runs, shape)

    def with_axes(self, axes: Sequence[Sequence[Run]]) -> "View":
        shape = tuple(math.prod(run.length for run in axis) for axis in axes)
        return View(self.tensor, _joined([run for axis in axes for run in axis]), shape)

    def axes(self) -> list[list[Run]] | None:
        """The runs of each axis, or None where an axis ends in the middle of a run."""
        pending = list(reversed(self.runs))
        axes: list[list[Run]] = []
        for length in self.shape:
            axes.append([])
            while length > 1:
                run = pending.pop()
                if length % run.length:
                    if run.length % length:
                        return None
                    pending.append(Run(run.length // length, run.stride))
                    run = Run(length, run.stride * pending[-1].length)
                axes[-1].append(run)
                length //= run.length
        return axes

    def transposed(self, order: Order) -> "View | None":
        long = [axis for axis in order if self.shape[axis] > 1]
        if long == sorted(long):
            return self.reshaped(permuted(self.shape, order))
        axes = self.axes()
        return None if axes is None else self.with_axes(permuted(axes, order))

    def stored_order(self, stored: Shape) -> Order:
        """The seen axes, in the order nearest to how they lie in the tensor, whose shape is `stored`."""
        axes = self.axes()
        if axes is None:
            return tuple(range(len(self.shape)))
        long = [axis for axis, runs in enumerate(axes) if runs]
        long.sort(key=lambda axis: -max(run.stride for run in axes[axis]))
        short = [axis for axis, runs in enumerate(axes) if not runs]
        # Axes of length 1 may go anywhere: where the tensor has them saves a Reshape.
        pattern = stored if len(stored) == len(axes) and stored.count(1) == len(short) else self.shape
        return tuple((short if length == 1 else long).pop(0) for length in pattern)

    def move(self) -> tuple[Shape, Order]:
        """The shape to give the tensor, and the transposition of it that puts the view in order."""
        stored = ranking([-run.stride for run in self.runs])
        return tuple(run.length for run in permuted(self.runs, stored)), ranking(stored)

    def as_stored(self, values: Floats) -> Floats:
        """Values for each seen element, flat and in the tensor's order."""
        seen = np.broadcast_to(values, self.shape).reshape([run.length for run in self.runs])
        return seen.transpose(ranking(self.move()[1])).ravel()
