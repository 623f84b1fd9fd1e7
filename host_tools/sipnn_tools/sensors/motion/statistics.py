"""What --features names, and the layers that compute it."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby

import numpy as np

from sipnn.kernels import qstatistics as codes
from sipnn.kernels._series import FRACTION
from sipnn.ops._series import MOST_CHANNELS, MOST_STEPS
from sipnn_tools.errors import SipnnError
from sipnn_tools.sensors.chain import Chain
from sipnn_tools.sensors.feed_entries import Reals
from sipnn_tools.sensors.feeding import kind_of
from sipnn_tools.sensors.fft import fft_table

_CODES = {
    "mean": codes.MEAN,
    "std": codes.DEVIATION,
    "min": codes.MINIMUM,
    "max": codes.MAXIMUM,
    "rms": codes.RMS,
    "ptp": codes.PEAK_TO_PEAK,
    "zero-crossings": codes.ZERO_CROSSINGS,
    "mean-crossings": codes.MEAN_CROSSINGS,
}
_BANDS = re.compile(r"bands([1-9]\d{0,5})", re.ASCII)
_SMALLEST_FFT, _LARGEST_FFT = 8, 4096
_MOST_ZERO = 65535  # for a sensor of up to 16 bits


def results_of(names: Sequence[str]) -> int:
    """How many numbers they make of each channel."""
    for name in names:
        if name not in _CODES and not _bands(name):
            raise SipnnError(
                f"--features has {name!r}, which is none of {', '.join(_CODES)}, or a number of frequency "
                "bands, as in bands8."
            )
        if names.count(name) > 1:
            raise SipnnError(f"--features has {name!r} twice. Name each feature once.")
    return sum(_bands(name) or 1 for name in names)


@dataclass(frozen=True)
class Statistics:
    """Those of (value - mean) / std, which has a number for each channel."""

    names: Sequence[str]
    dtype: str
    window: int
    mean: Reals
    std: Reals

    def __post_init__(self) -> None:
        bands = max(map(_bands, self.names))
        if self.window > (most := _LARGEST_FFT if bands else MOST_STEPS):
            raise SipnnError(f"--window is {self.window} steps, but these features take at most {most}.")
        if len(self.mean) > MOST_CHANNELS:
            raise SipnnError(f"--features takes at most {MOST_CHANNELS} channels, not {len(self.mean)}.")
        if bands > self._fft_size // 2:
            raise SipnnError(
                f"--features asks for {bands} bands, but a window of {self.window} steps has only "
                f"{self._fft_size // 2} frequencies. Ask for fewer, or use a longer --window."
            )
        most = 2**31 - 1 if self.dtype == "int32" else _MOST_ZERO
        if _need_zero(self.names) and (furthest := np.abs(self.mean).max()) > most:
            raise SipnnError(
                f"--mean is in the sensor's own units, and {furthest:g} is beyond any {self.dtype} value."
            )

    def add_layers(self, chain: Chain, window: str) -> str:
        """Return a blob of int32 [results, channels]."""
        blob, size = "", 0
        for bands, group in groupby(self.names, _bands):
            names = list(group)
            more = 4 * len(self.mean) * (bands or len(names))
            ids = [kind_of(self.dtype), len(self.mean)]
            if bands:
                ids += [self._fft_size, bands]
                work = len(self.mean) * (
                    self._fft_size * (60 + 8 * self._fft_size.bit_length()) + 500 * bands
                )
                part = chain.add(
                    "QBands", "bands", [window], (more,), ids, fft_table(self._fft_size), work=work
                )
            else:
                zeros = np.round(self.mean / self._step) * _need_zero(names)
                weights = zeros.astype("<i4").tobytes() if zeros.any() else b""
                ids += [bool(weights), *(_CODES[name] for name in names)]
                work = len(self.mean) * self.window * (20 + 3 * len(names))
                part = chain.add("QStatistics", "statistics", [window], (more,), ids, weights, work=work)
            size += more
            blob = chain.add("QConcat", "features", [blob, part], (size,)) if blob else part
        return blob

    def scaling(self) -> tuple[Reals, Reals]:
        """The scale and the offset of each of those integers."""
        scales, offsets = [], []
        for name in self.names:
            scale = np.ones_like(self.std) if name.endswith("crossings") else self._step / self.std
            if name in ("rms", "ptp") and self.dtype == "int32":
                scale = scale * 2
            elif _bands(name):  # so that the bands' squares add up to the variance
                scale = scale * np.sqrt(2 * self._fft_size / self.window)
            scales += [scale] * (_bands(name) or 1)
            offsets += [-self.mean / self.std * (name in ("mean", "min", "max"))] * (_bands(name) or 1)
        return np.ravel(scales), np.ravel(offsets)

    @property
    def _step(self) -> float:
        return 1.0 if self.dtype == "int32" else 2.0**-FRACTION

    @property
    def _fft_size(self) -> int:
        return max(_SMALLEST_FFT, 1 << (self.window - 1).bit_length())


def _bands(name: str) -> int:
    return int(found[1]) if (found := _BANDS.fullmatch(name)) else 0


def _need_zero(names: Sequence[str]) -> bool:
    return "rms" in names or "zero-crossings" in names
