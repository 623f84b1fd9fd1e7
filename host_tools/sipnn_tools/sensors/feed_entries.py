"""value * slope + intercept in the integers of `ops/_feed.py`. Entries lie on a new last axis."""

import numpy as np
from numpy.typing import NDArray

from sipnn.kernels._feed import BIAS, HIGH, LOW, LOW_BITS, ORIGIN, SHIFT
from sipnn_tools.errors import SipnnError

Reals = NDArray[np.float64]
Entries = NDArray[np.int64]

_HIGH_BITS = 13
_MOST_BIAS = 1 << 29
_MOST_ORIGIN = 1 << 28


def byte_entries(dtype: str, slope: Reals, intercept: Reals) -> Entries:
    """For the nearest level. Halves go up."""
    intercept = intercept + 0.5
    # So steep a line has only one value on the grid, and a gentler one through that gives the same bytes.
    middle = np.round((128 - intercept) / slope)
    steep = slope > 512
    intercept = np.where(steep, np.clip(middle * slope + intercept, -1, 256) - middle * 512, intercept)
    slope = np.where(steep, 512, slope)
    more = []
    if dtype == "int32":
        lowest = np.clip(-intercept / slope, -(2.0**31), 2.0**31)
        spread = np.maximum(257 / slope / 0xFFF0, (np.abs(lowest) + 2) / _MOST_ORIGIN)
        drop = np.clip(np.ceil(np.log2(spread)), 0, 16)
        origin = np.maximum(np.floor(lowest / 2**drop) - 1, -(2 ** (31 - drop)))
        intercept = intercept + slope * (origin * 2**drop + (2**drop - 1) / 2)
        slope = slope * 2**drop
        more = [drop, origin]
    shift = np.clip(_HIGH_BITS - np.frexp(slope)[1], 0, 20)
    # The kernel's product rounds down, so the bias rounds up, and an exact half still goes up.
    bias = np.clip(np.ceil(intercept * 2.0**shift), -_MOST_BIAS, _MOST_BIAS - 1)
    return _entries(slope * 2.0**shift, bias, shift, *more)


def float_entries(dtype: str, slope: Reals, intercept: Reals) -> Entries:
    more = []
    if dtype == "int32":
        origin = np.clip(np.round(-intercept / slope), -(2.0**31), 2.0**31 - 1)
        intercept = intercept + origin * slope
        more = list(np.divmod(origin, 1 << 16))
    shift = _HIGH_BITS - np.frexp(np.maximum(slope, np.abs(intercept) / (_MOST_BIAS >> _HIGH_BITS)))[1]
    if np.abs(shift).max() > 90:
        raise SipnnError("the sensor's values, once scaled, are too large or too small for float32.")
    return _entries(slope * 2.0**shift, np.round(intercept * 2.0**shift), shift, *more)


def level_of_zero(entries: Entries) -> Entries:
    """The byte that `byte_entries` make of the value 0."""
    value = np.clip(-entries[..., ORIGIN], 0, 0xFFFF) if entries.shape[-1] > ORIGIN else 0
    total = value * entries[..., HIGH] + (value * entries[..., LOW] >> LOW_BITS) + entries[..., BIAS]
    return np.clip(total >> entries[..., SHIFT], 0, 255)


def _entries(multiplier: Reals, *rest: Reals) -> Entries:
    fine = np.minimum(np.round(multiplier * (1 << LOW_BITS)), (1 << _HIGH_BITS + LOW_BITS) - 1)
    return np.stack([*np.divmod(fine, 1 << LOW_BITS), *rest], axis=-1).astype(np.int64)
