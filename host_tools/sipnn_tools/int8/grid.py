"""The real values that a tensor's bytes stand for."""

from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from sipnn_tools.graph.model import Quantisation
from sipnn_tools.graph.ops import Bounds, Floats

Reals = NDArray[np.float64]

_FINEST_SHARE = 2.0**-22  # of a value's size: float32 tells no finer steps apart
_FINEST = 1e-30


@dataclass(frozen=True, eq=False)
class Grid:
    """real = (byte - zero) * scale. Several scales repeat along the tensor, innermost axis first."""

    scale: Reals
    zero: Reals  # as many as scales

    @staticmethod
    def of(scale: ArrayLike, zero: ArrayLike) -> "Grid":
        return Grid(*(np.array(each, np.float64, ndmin=1) for each in np.broadcast_arrays(scale, zero)))

    @staticmethod
    def known(quantisation: Quantisation) -> "Grid":
        return Grid.of(quantisation.scale, quantisation.zero_point)

    @staticmethod
    def spanning(low: ArrayLike, high: ArrayLike) -> "Grid":
        """To within half a step, as the zero point is whole. Zero itself may lie outside."""
        low, high = np.asarray(low, np.float64), np.asarray(high, np.float64)
        finest = np.maximum(np.maximum(np.abs(low), np.abs(high)) * _FINEST_SHARE, _FINEST)
        scale = np.maximum((high - low) / 255, finest).astype(np.float32)  # as a port stores it
        return Grid.of(scale, np.rint(-low / scale))

    @property
    def uniform(self) -> bool:
        return len(self.scale) == 1

    @property
    def quantisation(self) -> Quantisation:
        return Quantisation(self.scale.item(), int(self.zero.item()))

    @property
    def span(self) -> Bounds:
        return float((-self.zero * self.scale).min()), float(((255 - self.zero) * self.scale).max())

    def same(self, other: "Grid") -> bool:
        return np.array_equal(self.scale, other.scale) and np.array_equal(self.zero, other.zero)

    def over(self, channels: int) -> "Grid":
        return Grid(np.resize(self.scale, channels), np.resize(self.zero, channels))

    def absorbs(self, clip: Bounds) -> bool:
        """Whether saturating to a byte does all that the clip would."""
        low, high = clip[0] / self.scale + self.zero, clip[1] / self.scale + self.zero
        return bool((low <= 0.501).all() and (high >= 254.499).all())

    def places(self, values: NDArray[Any]) -> Floats:
        """Where the values lie among the bytes, before rounding and saturation."""
        with np.errstate(over="ignore"):
            places = values.reshape(-1, len(self.scale)) / self.scale.astype(np.float32)
        places += self.zero.astype(np.float32)
        return places.reshape(values.shape)

    def levels(self, values: NDArray[Any]) -> Floats:
        places = self.places(values)
        places += 0.5
        return np.clip(np.floor(places, out=places), 0, 255, out=places)

    def values(self, levels: NDArray[Any]) -> Floats:
        values = levels.reshape(-1, len(self.scale)) - self.zero.astype(np.float32)
        values *= self.scale.astype(np.float32)
        return values.reshape(levels.shape)

    def snap(self, values: NDArray[Any]) -> Floats:
        return self.values(self.levels(values))
