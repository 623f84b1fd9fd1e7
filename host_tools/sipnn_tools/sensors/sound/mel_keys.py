"""Reads the TOML file of `--audio`: its keys by any library's names, and their values."""

import difflib
import math
import tomllib
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from sipnn_tools.errors import SipnnError
from sipnn_tools.graph.spectra import MOST_POINTS

CONVENTIONS = ("tensorflow", "librosa", "torchaudio", "waveform")
MOST_BANDS = 512


@dataclass(frozen=True)
class _Kind:
    wanted: str
    accepts: Callable[[Any], bool]

    def __or__(self, other: "_Kind") -> "_Kind":
        return _Kind(f"{self.wanted}, or {other.wanted}", lambda x: self.accepts(x) or other.accepts(x))


def _number(low: float, high: float) -> _Kind:
    return _Kind(f"a number from {low:g} to {high:g}", lambda x: type(x) in (int, float) and low <= x <= high)


def _whole(low: int, high: int) -> _Kind:
    return _Kind(f"a whole number from {low} to {high}", lambda x: type(x) is int and low <= x <= high)


def _one_of(*choices: str | int) -> _Kind:
    shown = [_shown(choice) for choice in choices]
    return _Kind("one of " * (len(shown) > 1) + ", ".join(shown), lambda x: _shown(x) in shown)


def _each(kind: _Kind) -> _Kind:
    return kind | _Kind("a list of such", lambda x: type(x) is list and bool(x) and all(map(kind.accepts, x)))


def _shown(value: Any) -> str:
    """As TOML has it."""
    if isinstance(value, str):
        return f'"{value}"'
    return str(value).lower()


_FLAG = _Kind("true or false", lambda x: type(x) is bool)
_NONE = _one_of("none")
_KEYS = {
    "convention": _one_of(*CONVENTIONS),
    "sample_rate": _whole(100, 384_000),
    "full_scale": _number(1e-3, 2**31),
    "clip_samples": _whole(2, 1 << 24),
    "preemphasis": _number(0, 1),
    "n_fft": _whole(4, MOST_POINTS) | _NONE,
    "win_length": _whole(2, MOST_POINTS) | _NONE,
    "hop_length": _whole(1, 1 << 16) | _NONE,
    "window": _one_of("hann", "hamming", "blackman", "bartlett", "boxcar"),
    "periodic": _FLAG,
    "center": _FLAG,
    "pad_mode": _one_of("constant", "reflect"),
    "pad_end": _FLAG,
    "power": _one_of(1, 2),
    "normalized": _FLAG | _one_of("window", "frame_length"),
    "n_mels": _whole(1, MOST_BANDS) | _NONE,
    "f_min": _number(0, 384_000),
    "f_max": _number(1, 384_000) | _NONE,
    "mel_scale": _one_of("htk", "slaney"),
    "htk": _FLAG,
    "norm": _one_of("slaney", "ortho", "none"),
    "mel_norm": _one_of("slaney", "none"),
    "log": _one_of("power_to_db", "amplitude_to_db", "log", "log10"),
    "log_mels": _FLAG,
    "stype": _one_of("power", "magnitude"),
    "amin": _number(1e-20, 1e6),
    "log_offset": _number(1e-20, 1e6),
    "ref": _number(1e-20, 1e20) | _one_of("max"),
    "top_db": _number(0, 300) | _NONE,
    "n_mfcc": _whole(1, MOST_BANDS),
    "dct_type": _one_of(2),
    "dct_norm": _one_of("ortho", "tensorflow", "none"),
    "lifter": _number(0, 1000),
    "mean": _each(_number(-1e6, 1e6)),
    "std": _each(_number(1e-6, 1e6)),
    "time_axis": _one_of("first", "last"),
}
_OTHER_NAMES = {
    "sr": "sample_rate",
    "fft_length": "n_fft",
    "frame_length": "win_length",
    "frame_step": "hop_length",
    "window_fn": "window",
    "num_mel_bins": "n_mels",
    "fmin": "f_min",
    "lower_edge_hertz": "f_min",
    "fmax": "f_max",
    "upper_edge_hertz": "f_max",
}
_OTHER_WORDS = {"hann_window": "hann", "hamming_window": "hamming", "rectangular": "boxcar"}
# Arguments of the libraries whose nearest key means something else.
_FIXED = ("dtype", "num_spectrogram_bins", "n_stft", "onesided", "pad")
_IN_SAMPLES = ("n_fft", "win_length", "hop_length", "clip_samples")


def refusal(problem: str) -> SipnnError:
    return SipnnError(f"in the file of --audio, {problem}")


def read_keys(text: str) -> dict[str, Any]:
    """Each value by its key's first name. Words are in lower case, and "none" is still a word."""
    try:
        table = tomllib.loads(text)
    except tomllib.TOMLDecodeError as error:
        raise SipnnError(
            f"the file of --audio is not TOML: {error}. Write a key = value on each line, with words in "
            'straight quotes, as "hann" and "none", and true and false in lower case.'
        ) from None
    found: dict[str, Any] = {}
    names: dict[str, str] = {}
    for name, value in table.items():
        if isinstance(value, dict):
            raise refusal(f"[{name}] is a table. Write all keys at the top, with no such heading.")
        key = _key(name)
        if key in names:
            raise refusal(f"{names[key]} and {name} are the same setting. Leave one of them out.")
        names[key], found[key] = name, _plain(value)
        if not _KEYS[key].accepts(found[key]):
            unit = " It counts samples." * (key in _IN_SAMPLES)
            raise refusal(f"{name} is {_shown(value)}, but must be {_KEYS[key].wanted}.{unit}")
    return found


def _key(name: str) -> str:
    key = _OTHER_NAMES.get(name.lower(), name.lower())
    if key in _KEYS:
        return key
    if key in _FIXED:
        raise refusal(f"{name} cannot be set. If you trained with its usual value, leave it out.")
    if near := difflib.get_close_matches(key, [*_KEYS, *_OTHER_NAMES], 3):
        raise refusal(f"{name!r} is no key. Did you mean {' or '.join(near)}?")
    raise refusal(f"{name!r} is no key. There are {', '.join(_KEYS)}.")


def _plain(value: Any) -> Any:
    if isinstance(value, str):
        word = value.strip().lower()
        return _OTHER_WORDS.get(word, word)
    return int(value) if type(value) is float and math.isfinite(value) and value.is_integer() else value
