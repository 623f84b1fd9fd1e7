"""An `ops.Spectrum` as the ids and weights that `firmware/sipnn/ops/_spectrum.py` describes."""

import math
from dataclasses import dataclass

import numpy as np

from sipnn.kernels._bins import TAP_BITS
from sipnn.kernels._spectrum import WINDOW_BITS, WINDOW_ZERO
from sipnn_tools.graph import ops
from sipnn_tools.graph.ops import Floats
from sipnn_tools.sensors.fft import fft_table, twiddles

_SHORTEST_FFT = 8
_MOST_SHIFT = 63


@dataclass(frozen=True)
class PackedSpectrum:
    ids: list[int]
    weights: bytes
    work: int  # for a frame


def pack_spectrum(op: ops.Spectrum) -> PackedSpectrum:
    size = op.size
    base = size & -size if size % _SHORTEST_FFT == 0 else 1
    exponent = _exponent(op.window)
    window = np.rint(np.ldexp(op.window.astype(np.float64), WINDOW_BITS - exponent)).clip(-WINDOW_ZERO)
    first, end = _span(window)
    first = first if op.power else 0  # only the phase tells where in the transform a frame lies
    headers, taps, bins = ([], [], size // 2 + 1) if op.bank is None else _bands(op.bank)
    parts = [
        fft_table(base) if base > 1 else b"",
        twiddles(np.arange(size // 2 + 1) / size) if base < size else b"",
        np.array(headers, "<i4").tobytes(),
        (window[first:end] + WINDOW_ZERO).astype("<u2").tobytes(),
        np.array(taps, "<u2").tobytes(),
    ]
    ids = [size, base, end - first, op.hop, op.start + first, op.reflect, exponent, op.power, bins, len(taps)]
    stored = len(headers) or bins * (1 if op.power else 2)
    work = 36 * (end - first) + size * (6 * math.log2(base) + 25 * _factors_beyond_one(size // base))
    work += 50 * bins * bool(op.power) + 22 * len(taps) + 70 * stored
    return PackedSpectrum(ids, b"".join(part + bytes(-len(part) % 4) for part in parts), round(work))


def _exponent(values: Floats) -> int:
    """Of the least power of two that they do not pass."""
    return math.ceil(math.log2(np.abs(values).max() or 1))


def _span(values: np.ndarray) -> tuple[int, int]:
    """From the first that is not zero to the last. It is never empty."""
    places = np.flatnonzero(values)
    return (int(places[0]), int(places[-1]) + 1) if places.size else (0, 1)


def _bands(bank: Floats) -> tuple[list[int], list[int], int]:
    """Their headers, their taps, and how many bins they reach."""
    headers, taps, bins = [], [], 0
    for row in bank:
        shift = min(-_exponent(row), _MOST_SHIFT)
        weights = np.rint(np.ldexp(row.astype(np.float64), TAP_BITS + shift)).astype(int)
        first, end = _span(weights)
        headers.append(first | end - first << 12 | shift << 24)
        taps += weights[first:end].tolist()
        bins = max(bins, end)
    return headers, taps, bins


def _factors_beyond_one(count: int) -> int:
    """The sum of its prime factors, each less 1."""
    factor = next((each for each in range(2, count + 1) if count % each == 0), 0)
    return factor and factor - 1 + _factors_beyond_one(count // factor)
