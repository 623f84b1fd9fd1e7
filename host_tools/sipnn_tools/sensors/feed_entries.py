"""value * slope + intercept in the integers of `QFeed` and `QFeedFloat`. Entries lie on a new last axis."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from sipnn.kernels._feed_float import HIGH_BITS, LOW_BITS, MOST_BIAS, MOST_SHIFT, bias_of, shift_of
from sipnn.kernels._float_bits import store_float
from sipnn.kernels.qfeed import BIAS, FRACTION, MOST_ORIGIN, MULTIPLIER, ORIGIN, SPAN
from sipnn.kernels.qfeedfloat import store_scaled_word
from sipnn_tools.errors import SipnnError

Reals = NDArray[np.float64]
Entries = NDArray[np.int64]

_ONE = 1 << FRACTION
_TOP = 256 * _ONE - 1
_MOST_SPAN = 0xFFFF


def byte_entries(dtype: str, slope: Reals, intercept: Reals) -> Entries:
    """For the nearest level. Halves go up."""
    intercept = intercept + 0.5
    least, most, more = (0.0 if dtype.startswith("u") else -(2.0**15)), 2.0**16, []
    if dtype == "int32":
        lowest = np.clip(-intercept / slope, -(2.0**31), 2.0**31)
        spread = np.maximum(257 / slope / _MOST_SPAN, (np.abs(lowest) + 2) / MOST_ORIGIN)
        drop = np.clip(np.ceil(np.log2(spread)), 0, 16)
        slope, intercept = slope * 2**drop, intercept + slope * (2**drop - 1) / 2
        least, most, more = -(2 ** (31 - drop)), 2 ** (31 - drop), [drop, 0 * drop]
    origin = np.clip(np.ceil(-intercept / slope), least, most)
    start = origin * slope + intercept
    span = np.clip(np.floor((256 - start) / slope), 0, _MOST_SPAN)
    multiplier = np.minimum(np.round(slope * _ONE), _TOP)
    # What the multiplier loses over the span goes into the bias, so that an exact half still goes up.
    bias = np.clip(np.ceil(start * _ONE + span * np.maximum(slope * _ONE - multiplier, 0)), 0, _TOP)
    span = np.minimum(span, (_TOP - bias) // np.maximum(multiplier, 1))
    return np.stack([multiplier, bias, origin, span, *more], axis=-1).astype(np.int64)


def float_entries(dtype: str, slope: Reals, intercept: Reals) -> Entries:
    more = []
    if dtype == "int32":
        origin = np.clip(np.round(-intercept / slope), -(2.0**31), 2.0**31 - 1)
        intercept = intercept + origin * slope
        more = list(np.divmod(origin, 1 << 16))
    shift = HIGH_BITS - np.frexp(np.maximum(slope, np.abs(intercept) / (MOST_BIAS >> HIGH_BITS)))[1]
    if np.abs(shift).max() > MOST_SHIFT:
        raise SipnnError("the sensor's values, once scaled, are too large or too small for float32.")
    fine = np.minimum(np.round(slope * 2.0 ** (shift + LOW_BITS)), (1 << HIGH_BITS + LOW_BITS) - 1)
    columns = [*np.divmod(fine, 1 << LOW_BITS), np.round(intercept * 2.0**shift), shift, *more]
    return np.stack(columns, axis=-1).astype(np.int64)


def fed_zeros(dtype: str, entries: Entries, in_bytes: bool) -> bytes:
    """What each entry makes of the value 0."""
    if in_bytes:
        value = -entries[..., ORIGIN]
        level = value * entries[..., MULTIPLIER] + entries[..., BIAS] >> FRACTION
        return bytes(np.where(value < 0, 0, np.where(value > entries[..., SPAN], 255, level)).tolist())
    floats: Any = bytearray(4 * len(entries))
    for index, entry in enumerate(entries.tolist()):
        if dtype == "int32":
            store_scaled_word(floats, 4 * index, 4 * index, entry, 0)
        else:
            store_float(floats, 4 * index, bias_of(entry, 0), shift_of(entry, 0))
    return bytes(floats)
