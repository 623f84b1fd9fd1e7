"""Real weights as integers, with multipliers and biases that are exact and cannot overflow."""

from dataclasses import dataclass

import numpy as np

from sipnn_tools.int8.grid import Reals
from sipnn_tools.int8.packing import MAX_MULTIPLIER, MULTIPLIER_BITS, SMALL_INTEGER, Filters, Integers

ONE = 2**MULTIPLIER_BITS
_MIN_MULTIPLIER = 8  # keeps a near-dead channel's bias, which is levels * ONE / multiplier, within 31 bits
_MIN_KEPT_MULTIPLIER = 256  # rounding this moves an output by at most half a step
_MAX_SWING = 0.4 * SMALL_INTEGER * 1024 / ONE  # in output steps; the rest is left for rounding


@dataclass
class Rounded:
    """A row for each output channel: a weight is `weight * multiplier / ONE` output steps per input step."""

    weight: Integers
    multiplier: Integers

    @property
    def real(self) -> Reals:
        return self.weight * (self.multiplier / ONE)[:, None]


def excess(weight: Reals) -> Reals:
    """For each row, by what factor the output's step must grow for the arithmetic to hold it."""
    size = np.abs(weight)
    steepest = 112 * (MAX_MULTIPLIER - 1) / ONE  # 112 is the largest 4-bit weight
    return np.maximum(1, np.maximum(size.max(1) / steepest, 255 * size.sum(1) / _MAX_SWING))


def multipliers(weight: Reals, reach: Reals) -> Integers:
    """The smallest with which 127 stands for `reach`, and with which the sums stay small."""
    for_sums = 255 * np.abs(weight).sum(1) / (0.4 * SMALL_INTEGER)
    wanted = np.ceil(np.maximum(reach / 127, for_sums) * ONE)
    return np.clip(wanted, _MIN_MULTIPLIER, MAX_MULTIPLIER).astype(np.int64)


def nearest(weight: Reals, multiplier: Integers, four_bits: bool) -> Rounded:
    step = 16 if four_bits else 1
    levels = np.clip(np.rint(weight * ONE / (step * multiplier[:, None])), -128 // step, 127 // step)
    return Rounded(step * levels.astype(np.int64), multiplier)


def kept(weight: Reals, steps: Reals) -> Rounded:
    """A quantised model's own integers, given each row's step, wherever the arithmetic can hold them."""
    rounded = nearest(weight, multipliers(weight, np.abs(weight).max(1)), False)
    own, multiplier = np.rint(weight / steps[:, None]), np.rint(steps * ONE)
    fits = (own.min(1) >= -128) & (own.max(1) <= 127) & (multiplier <= MAX_MULTIPLIER)
    fits &= multiplier >= np.maximum(_MIN_KEPT_MULTIPLIER, multipliers(weight, np.zeros(len(weight))))
    fits &= np.abs(weight / steps[:, None] - own).max(1) < 0.01
    rounded.weight[fits], rounded.multiplier[fits] = own[fits], multiplier[fits]
    return rounded


def with_bias(rounded: Rounded, bias: Reals, offset: int, four_bits: bool) -> Filters:
    """For a kernel that takes `offset` from its inputs. `bias` is the output's level for inputs of 0."""
    weight, per_level = rounded.weight, ONE / rounded.multiplier
    low, high = (255 * part.sum(1) for part in (np.minimum(weight, 0), np.maximum(weight, 0)))
    # Beyond these the output is saturated whatever comes in, so a larger bias would change nothing.
    total = np.clip((bias + 0.5) * per_level, -high, 255.5 * per_level - low)
    return Filters(
        weight, np.rint(total).astype(np.int64) + offset * weight.sum(1), rounded.multiplier, four_bits
    )
