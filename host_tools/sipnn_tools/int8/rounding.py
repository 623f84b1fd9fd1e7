"""Rounds a layer's weights so that its outputs, not its weights, stay closest to the float model's.

Each column's rounding error is made up for by the columns that are still to be rounded, as in GPTQ
(Frantar et al., 2022). Weights are in output steps per input step, and inputs are in steps.
"""

import math
from dataclasses import dataclass

import numpy as np

from sipnn_tools.graph.ops import Floats
from sipnn_tools.int8 import filters
from sipnn_tools.int8.filters import ONE, Rounded
from sipnn_tools.int8.grid import Grid, Reals
from sipnn_tools.int8.linear import Linear
from sipnn_tools.int8.packing import Integers

_MOST_PATCHES, _MOST_VALUES = 8192, 1 << 23
_MOST_COLUMNS = 1024  # that make up for each other's errors; the work grows with the cube of it
_BLOCK = 32
_REACHES = np.linspace(1, 0.4, 13)  # of a row's largest weight, tried as the top of the 4-bit range


@dataclass
class Evidence:
    """[group, patch, column]: what the layer reads in the float model, and in the int8 one."""

    exact: Floats
    rough: Floats

    @staticmethod
    def gather(linear: Linear, grid: Grid, exact: Floats, rough: Floats) -> "Evidence":
        pixels = len(exact) * math.prod(linear.result[1:3])
        count = min(pixels, _MOST_PATCHES, max(16, _MOST_VALUES // (linear.weight.shape[1] * linear.groups)))
        picks = np.random.default_rng(0).choice(pixels, count, replace=False)

        def patches(values: Floats) -> Floats:
            taps, outside = linear.patches(values, picks)
            taps[outside] = 0
            # Far beyond the grid there is nothing that weights could make up for.
            places = np.nan_to_num(grid.places(taps)).clip(-255, 510)
            grouped = places.reshape(count, -1, linear.groups, linear.depth).transpose(2, 0, 1, 3)
            return grouped.reshape(linear.groups, count, -1)

        return Evidence(patches(exact), patches(rough))

    def shortfall(self, weight: Reals, rounded: Rounded) -> Reals:
        """How much lower each output is on average than in the float model, as far as samples can tell."""
        groups, _, columns = self.exact.shape
        wanted, found = (
            (each.reshape(groups, -1, columns) @ inputs.mean(1, np.float64)[..., None]).ravel()
            for each, inputs in ((weight, self.exact), (rounded.real, self.rough))
        )
        return wanted - found


def round_weights(weight: Reals, four_bits: bool, evidence: Evidence | None) -> Rounded:
    if evidence is None:
        return filters.nearest(weight, _multipliers(weight, four_bits, np.ones(weight.shape)), four_bits)
    groups, count, columns = evidence.rough.shape
    rough = evidence.rough - evidence.rough.mean(1, keepdims=True)  # the bias will see to the means
    variance = np.square(rough).mean(1, np.float64)
    # The fewer the patches, the less their correlations are to be trusted.
    damping = (variance.mean(1) + 1) * (0.01 + 0.1 * min(columns, _MOST_COLUMNS) / count)
    importance = np.repeat(variance + damping[:, None], len(weight) // groups, axis=0)
    multiplier = _multipliers(weight, four_bits, importance)
    step = 16 if four_bits else 1
    wanted = (weight * ONE / (step * multiplier[:, None])).reshape(groups, -1, columns)
    levels = np.empty(wanted.shape, np.int64)
    for part in np.array_split(np.arange(columns), math.ceil(columns / _MOST_COLUMNS)):
        part = part[np.argsort(-variance[:, part].sum(0), kind="stable")]
        inputs = rough[..., part]
        covariance = (inputs.swapaxes(1, 2) @ inputs).astype(np.float64) / count
        covariance = (covariance + covariance.swapaxes(1, 2)) / 2  # inverting magnifies float32's asymmetry
        covariance += damping[:, None, None] * np.eye(len(part))
        levels[..., part] = _compensating(wanted[..., part], covariance, 128 // step)
    rounded = Rounded(step * levels.reshape(weight.shape), multiplier)
    # The proof against overflow allows for twice a row's size, which rounding to the nearest keeps to.
    grown = np.abs(rounded.real).sum(1) > 2 * np.abs(weight).sum(1)
    rounded.weight[grown] = filters.nearest(weight[grown], multiplier[grown], four_bits).weight
    return rounded


def _multipliers(weight: Reals, four_bits: bool, importance: Reals) -> Integers:
    """With only 16 levels, it pays to clip a row's few largest weights."""
    largest = np.abs(weight).max(1)
    if not four_bits:
        return filters.multipliers(weight, largest)
    choices = np.stack([filters.multipliers(weight, largest * share * 127 / 112) for share in _REACHES])
    errors = [
        (np.square(filters.nearest(weight, each, True).real - weight) * importance).sum(1) for each in choices
    ]
    return choices[np.argmin(errors, axis=0), np.arange(len(weight))]


def _compensating(wanted: Reals, covariance: Reals, limit: int) -> Reals:
    """`wanted` is [group, row, column], and the result lies from -limit to limit - 1."""
    factor = np.linalg.cholesky(np.linalg.inv(covariance)).swapaxes(1, 2)
    factor = factor / np.diagonal(factor, axis1=1, axis2=2)[..., None]
    left = wanted.swapaxes(1, 2).copy()
    for start in range(0, left.shape[1], _BLOCK):
        end = min(start + _BLOCK, left.shape[1])
        errors = np.empty_like(left[:, start:end])
        for done, column in enumerate(range(start, end)):
            value = left[:, column] - (factor[:, None, start:column, column] @ errors[:, :done])[:, 0]
            left[:, column] = np.rint(value).clip(-limit, limit - 1)
            errors[:, done] = value - left[:, column]
        left[:, end:] -= factor[:, start:end, end:].swapaxes(1, 2) @ errors
    return left.swapaxes(1, 2)
