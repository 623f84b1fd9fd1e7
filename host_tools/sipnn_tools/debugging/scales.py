"""What an inner layer's bytes stand for. A pair does not store that, so it is worked out.

The original's layer is given what the pair's layer was given. Its results then lie on a line against the
bytes, but for rounding, and that line is the scale. Arrays here have a column for each channel.
"""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from sipnn_tools.graph.model import Quantisation
from sipnn_tools.graph.ops import Floats
from sipnn_tools.int8.grid import Reals

_MOST_VALUES = 1 << 20
_SATURATED_WEIGHT = 1e-7  # they only count in a channel that has nothing else
_LEAST_CORRELATION = 0.5
_ROUNDING = 1.5  # in steps: what the rounding of weights and results may add up to
_NEAR_ZERO = 2.5  # in steps


@dataclass(frozen=True)
class Meaning:
    """real = stored * scale + offset, in the original's `channels`. `convert` removed the others."""

    stored: NDArray[np.intp]  # the channels of the line that hold those
    channels: NDArray[np.intp]
    scale: Reals
    offset: Reals
    usual: Floats  # the mean of each of the original's channels
    misfit: float  # the share of the stored values' variation that the original does not explain

    def real(self, stored: NDArray[Any], others: Floats | None = None) -> Floats:
        values = np.tile(self.usual, (len(stored), 1)) if others is None else others.copy()
        values[:, self.channels] = stored[:, self.stored] * np.float32(self.scale) + np.float32(self.offset)
        return values


def find_meaning(
    stored: NDArray[Any], wanted: Floats, one_scale: bool, known: Quantisation | None
) -> Meaning:
    """`known` is a scale that a file states for the tensor. It counts if it fits."""
    count = max(_MOST_VALUES // wanted.shape[1], 256)
    rows = np.random.default_rng(0).integers(0, len(wanted), count) if len(wanted) > count else slice(None)
    x, y = (np.nan_to_num(each[rows], posinf=0, neginf=0).astype(np.float64) for each in (stored, wanted))
    own, channels = _matched_channels(x, y)
    usual, variation = y.mean(0).astype(np.float32), x.var(0)
    unmatched = variation.sum() - variation[own].sum()
    x, y = x[:, own], y[:, channels]
    if stored.dtype != np.uint8:
        misfit = np.sqrt((np.square(x - y).mean(0).sum() + unmatched) / (variation.sum() or 1))
        return Meaning(own, channels, np.ones(1), np.zeros(1), usual, float(misfit))
    if one_scale:
        x, y = x.reshape(-1, 1), y.reshape(-1, 1)
    # What a ReLU made 0 is exact.
    weights = np.where(((x > 0) & (x < 255)) | ((x == 0) & (y == 0)), 1, _SATURATED_WEIGHT)
    meaning = Meaning(own, channels, *_line(x, y, weights), usual, 0)
    if known:
        stated = replace(
            meaning, scale=np.array([known.scale]), offset=np.array([-known.zero_point * known.scale])
        )
        if np.average(np.square(x - (y - stated.offset) / known.scale), weights=weights) < _ROUNDING**2:
            return stated
    return replace(meaning, misfit=_misfit(x, y, weights, unmatched / (variation.sum() or 1)))


def _matched_channels(x: Reals, y: Reals) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    if x.shape[1] == y.shape[1]:
        return np.arange(x.shape[1]), np.arange(y.shape[1])
    a, b = ((each - each.mean(0)) / np.maximum(each.std(0), 1e-30) for each in (x, y))
    alike = a.T @ b / len(x)
    # The channels that stay keep their order, so these are the best that do.
    best = np.zeros((len(alike) + 1, y.shape[1] + 1))
    for row, scores in enumerate(alike):
        taking = np.where(scores > _LEAST_CORRELATION, best[row, :-1] + scores, 0)
        best[row + 1, 1:] = np.maximum.accumulate(np.maximum(taking, best[row, 1:]))
    pairs, (row, column) = [], alike.shape
    while row and column:
        if best[row, column] == best[row - 1, column]:
            row -= 1
        elif best[row, column] == best[row, column - 1]:
            column -= 1
        else:
            pairs.append((row := row - 1, column := column - 1))
    own, channels = np.array(pairs[::-1], np.intp).reshape(-1, 2).T
    return own, channels


def _line(x: Reals, y: Reals, weights: Reals) -> tuple[Reals, Reals]:
    mean_x, mean_y, spread, _, shared = _moments(x, y, weights)
    scale = shared / np.maximum(spread, 1e-20)
    offset = mean_y - scale * mean_x
    # After a ReLU, the byte 0 is exactly 0.
    from_zero = (y.min(0) >= 0) & (np.abs(offset) < _NEAR_ZERO * scale)
    through_zero = (weights * x * y).sum(0) / np.maximum((weights * x * x).sum(0), 1e-20)
    return np.where(from_zero, through_zero, scale), np.where(from_zero, 0, offset)


def _misfit(x: Reals, y: Reals, weights: Reals, unmatched: float) -> float:
    _, _, spread, spread_y, shared = _moments(x, y, weights)
    left = spread - np.maximum(shared, 0) ** 2 / np.maximum(spread_y, 1e-60)
    counts = weights.sum(0)
    beyond_rounding = max(0, (counts * (left - _ROUNDING**2)).sum()) / ((counts * spread).sum() or 1)
    return float(np.sqrt(unmatched + (1 - unmatched) * beyond_rounding))


def _moments(x: Reals, y: Reals, weights: Reals) -> tuple[Reals, Reals, Reals, Reals, Reals]:
    """The means, the variances and the covariance."""

    def mean(values: Reals) -> Reals:
        return np.asarray((values * weights).sum(0) / weights.sum(0))

    mean_x, mean_y = mean(x), mean(y)
    x, y = x - mean_x, y - mean_y
    return mean_x, mean_y, mean(x * x), mean(y * y), mean(x * y)
