"""The windows, mel bands and scales of TensorFlow, librosa and torchaudio."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from sipnn_tools.sensors.sound.mel_settings import MelSettings

Reals = NDArray[np.float64]

_WINDOWS: dict[str, Callable[[int], NDArray[Any]]] = {
    "hann": np.hanning,
    "hamming": np.hamming,
    "blackman": np.blackman,
    "bartlett": np.bartlett,
    "boxcar": np.ones,
}
# What each logarithm makes of 2.
_OF_TWO = {
    "power_to_db": 10 * math.log10(2),
    "amplitude_to_db": 20 * math.log10(2),
    "log": math.log(2),
    "log10": math.log10(2),
}
# Slaney's scale is straight up to 1,000 Hz, which is 15 mels. From there, 27 mels are a factor of 6.4.
_KNEE, _KNEE_MELS, _GROWTH = 1000, 15, math.log(6.4) / 27


def window_of(settings: MelSettings) -> Reals:
    length = settings.win_length
    # TensorFlow's windows of odd length are symmetric, whatever is asked for.
    periodic = settings.periodic and not (settings.convention == "tensorflow" and length % 2)
    window = _WINDOWS[settings.window](length + periodic)[:length]
    if settings.normalized == "frame_length":
        return window / math.sqrt(settings.n_fft)
    return window / (np.linalg.norm(window) or 1) if settings.normalized else window


def bank_of(settings: MelSettings) -> Reals | None:
    """[bands, bins]: triangles that each reach from one neighbour's peak to the other's."""
    if not settings.n_mels:
        return None
    scale, rate, bins = settings.mel_scale, settings.sample_rate, settings.n_fft // 2 + 1
    highest = {"tensorflow": rate / 2, "torchaudio": rate // 2, "librosa": (bins - 1) * rate / settings.n_fft}
    places = np.linspace(0, highest[settings.convention], bins)
    mels = np.linspace(_mels(settings.f_min, scale), _mels(settings.f_max, scale), settings.n_mels + 2)
    peaks = hertz = _hertz(mels, scale)
    if settings.convention == "tensorflow":  # its sides are straight in mels
        places, peaks = _mels(places, scale), mels
    bank = np.array([np.interp(places, peaks[band : band + 3], (0, 1, 0)) for band in range(settings.n_mels)])
    return bank * 2 / (hertz[2:] - hertz[:-2])[:, None] if settings.mel_norm else bank


def doubling(settings: MelSettings) -> float:
    """By how much the logarithm rises when a band doubles."""
    return _OF_TWO[settings.log]


def cepstral_gains(settings: MelSettings) -> Reals:
    """What each coefficient's plain sum of cosines is multiplied by."""
    gains = np.full(settings.values, math.sqrt(2 / settings.bands) if settings.dct_norm else 2.0)
    if settings.dct_norm == "ortho":
        gains[0] /= math.sqrt(2)
    if lifter := settings.lifter:
        gains *= 1 + lifter / 2 * np.sin(np.pi * np.arange(1, len(gains) + 1) / lifter)
    return gains


def _mels(hertz: ArrayLike, scale: str) -> Reals:
    hertz = np.asarray(hertz, np.float64)
    if scale == "htk":
        return np.log1p(hertz / 700)  # its factor changes no band
    return hertz.clip(None, _KNEE) * _KNEE_MELS / _KNEE + np.log(hertz.clip(_KNEE) / _KNEE) / _GROWTH


def _hertz(mels: Reals, scale: str) -> Reals:
    if scale == "htk":
        return 700 * np.expm1(mels)
    return mels.clip(None, _KNEE_MELS) * _KNEE / _KNEE_MELS * np.exp(_GROWTH * (mels - _KNEE_MELS).clip(0))
