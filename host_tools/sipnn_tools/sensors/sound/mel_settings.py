"""The settings of a log-mel or MFCC front end: a file's keys over its library's defaults."""

from dataclasses import dataclass, fields
from typing import Any

from sipnn_tools.sensors.sound.mel_keys import CONVENTIONS, MOST_BANDS, refusal

Keys = dict[str, Any]

_DECIBELS = ("power_to_db", "amplitude_to_db")
_NONE_IS_DEFAULT = ("n_fft", "win_length", "hop_length", "f_max")


@dataclass(frozen=True)
class MelSettings:
    """`docs/spectrograms.md` describes them."""

    convention: str
    sample_rate: int
    n_fft: int
    win_length: int
    hop_length: int
    center: bool
    power: int
    n_mels: int | None
    f_max: float
    log: str
    f_min: float = 0
    full_scale: float = 1
    clip_samples: int | None = None
    preemphasis: float = 0
    window: str = "hann"
    periodic: bool = True
    pad_mode: str = "constant"
    pad_end: bool = False
    normalized: bool | str = False
    mel_scale: str = "htk"
    mel_norm: str | None = None
    amin: float | None = None
    log_offset: float | None = None
    ref: float | str = 1
    top_db: float | None = None
    n_mfcc: int | None = None
    dct_norm: str | None = "ortho"
    lifter: float = 0
    mean: float | list[float] = 0
    std: float | list[float] = 1
    time_axis: str | None = None

    @property
    def bands(self) -> int:
        return self.n_mels or self.n_fft // 2 + 1

    @property
    def values(self) -> int:
        """That a frame gives the model."""
        return self.n_mfcc or self.bands

    @property
    def follows_peak(self) -> bool:
        """Whether each value depends on the greatest of the whole clip."""
        return self.top_db is not None or self.ref == "max"

    @property
    def lead(self) -> int:
        """The padding ahead of a clip."""
        return self.n_fft // 2 * self.center

    @property
    def reflects(self) -> bool:
        return self.center and self.pad_mode == "reflect"

    @property
    def span(self) -> int:
        """Of a frame. TensorFlow adds zeros after the window, and the others take samples round it."""
        return self.win_length if self.convention == "tensorflow" else self.n_fft

    def frames_in(self, samples: int) -> int:
        if self.pad_end:
            return -(-samples // self.hop_length)
        return max((samples + 2 * self.lead - self.span) // self.hop_length + 1, 0)


def mel_settings(given: Keys) -> MelSettings:
    if "convention" not in given:
        names = ", ".join(f'"{name}"' for name in CONVENTIONS)
        raise refusal(
            f"convention is missing. Set it to the library that made the training features: {names}."
        )
    given = _by_first_names(given)
    stated = {key: value for key, value in given.items() if value != "none"}
    defaults = _DEFAULTS[given["convention"]](stated)
    if given["convention"] == "librosa" and given.get("hop_length") == "none":
        defaults["hop_length"] = max(stated.get("win_length", defaults["n_fft"]) // 4, 1)  # as its stft
    given = {key: value for key, value in given.items() if key in stated or key not in _NONE_IS_DEFAULT}
    keys = defaults | _log_defaults(defaults | given) | given
    names_known = {field.name for field in fields(MelSettings)}
    values: Keys = {key: None if keys[key] == "none" else keys[key] for key in names_known & keys.keys()}
    settings = MelSettings(**values)
    _check_use(settings, stated)
    _check_sizes(settings)
    return settings


def _tensorflow(keys: Keys) -> Keys:
    if "win_length" not in keys or "hop_length" not in keys:
        raise refusal("frame_length and frame_step are needed, as tf.signal.stft has no defaults for them.")
    spectrum = {"n_fft": max(1 << (keys["win_length"] - 1).bit_length(), 4), "center": False, "power": 1}
    bands = {"sample_rate": 8000, "n_mels": 20, "f_min": 125, "f_max": 3800}
    return spectrum | bands | {"log": "log", "dct_norm": "tensorflow"}


def _librosa(keys: Keys) -> Keys:
    size, rate = keys.get("n_fft", 2048), keys.get("sample_rate", 22050)
    spectrum = {"n_fft": size, "win_length": size, "hop_length": 512, "center": True, "power": 2}
    bands = {
        "sample_rate": rate,
        "n_mels": 128,
        "f_max": rate / 2,
        "mel_scale": "slaney",
        "mel_norm": "slaney",
    }
    return spectrum | bands | {"log": "power_to_db"}


def _torchaudio(keys: Keys) -> Keys:
    size, rate = keys.get("n_fft", 400), keys.get("sample_rate", 16000)
    window = keys.get("win_length") or size
    frames = {"n_fft": size, "win_length": window, "hop_length": window // 2}
    spectrum = {"center": True, "pad_mode": "reflect", "power": 2}
    return frames | spectrum | {"sample_rate": rate, "n_mels": 128, "f_max": rate // 2, "log": "power_to_db"}


_DEFAULTS = {"tensorflow": _tensorflow, "librosa": _librosa, "torchaudio": _torchaudio}


def _log_defaults(keys: Keys) -> Keys:
    library, log, found = keys["convention"], keys["log"], Keys()
    if log in _DECIBELS and (library == "librosa" or (library == "torchaudio" and "n_mfcc" in keys)):
        found["top_db"] = 80
    if "amin" in keys or "log_offset" in keys:
        return found
    if log in _DECIBELS:
        return found | {"amin": 1e-5 if (library, log) == ("librosa", "amplitude_to_db") else 1e-10}
    if log == "log" and (library == "tensorflow" or keys.get("log_mels")):
        return {"log_offset": 1e-6}
    raise refusal(
        f'log = "{log}" needs log_offset, for {log}(x + log_offset), or amin, for {log}(max(x, amin)).'
    )


def _by_first_names(given: Keys) -> Keys:
    """Some keys are a library's way to set another."""
    if (given["convention"], given.get("log")) == ("torchaudio", "amplitude_to_db"):
        raise refusal(
            'log = "amplitude_to_db" may mean 10 or 20 times log10, as torchaudio\'s AmplitudeToDB does '
            'either. Write stype = "power", which is its default, or stype = "magnitude".'
        )
    meant = {}
    if "stype" in given:
        meant["stype"] = "log", "power_to_db" if given["stype"] == "power" else "amplitude_to_db"
    if "htk" in given:
        meant["htk"] = "mel_scale", "htk" if given["htk"] else "slaney"
    if "log_mels" in given:
        meant["log_mels"] = "log", "log" if given["log_mels"] else "power_to_db"
    if norm := given.get("norm"):
        if norm == "none" and "n_mfcc" in given:
            raise refusal('norm = "none" may mean the bands or the DCT. Write mel_norm or dct_norm.')
        meant["norm"] = "dct_norm" if norm == "ortho" else "mel_norm", norm
    given = dict(given)
    for name, (key, value) in meant.items():
        if given.setdefault(key, value) != value:
            raise refusal(f'{name} stands for {key} = "{value}", but that is "{given[key]}". Leave one out.')
    return given


def _check_use(settings: MelSettings, stated: Keys) -> None:
    """A key that would change nothing is a sign that another is missing."""
    idle = {
        "n_mfcc is not set": ("dct_norm", "dct_type", "lifter") * (not settings.n_mfcc),
        'n_mels is "none"': ("f_min", "f_max", "mel_scale", "mel_norm") * (not settings.n_mels),
        f'log = "{settings.log}" gives no decibels': ("top_db", "ref") * (settings.log not in _DECIBELS),
        "log_offset is set too": ("amin",) * bool(settings.log_offset),
        "center is true": ("pad_end",) * (settings.center and settings.pad_end),
    }
    for reason, keys in idle.items():
        if key := next((key for key in keys if key in stated), None):
            raise refusal(f"{key} is set, but {reason}. Change one of them.")


def _check_sizes(settings: MelSettings) -> None:
    if settings.win_length > settings.n_fft:
        raise refusal(f"the window has {settings.win_length} samples, but n_fft is only {settings.n_fft}.")
    if settings.n_mels and settings.f_min >= settings.f_max:
        raise refusal(f"the bands start at {settings.f_min:g} Hz, but end at {settings.f_max:g} Hz.")
    if settings.n_mels and settings.convention == "tensorflow" and settings.f_max > settings.sample_rate / 2:
        raise refusal(
            f"the bands end at {settings.f_max:g} Hz, above half the sample_rate of {settings.sample_rate}. "
            "Set both as in training."
        )
    if settings.n_mfcc and not settings.n_mfcc <= settings.bands <= MOST_BANDS:
        raise refusal(
            f"n_mfcc is {settings.n_mfcc}, but there are {settings.bands} bands. "
            f"Set n_mels, from {settings.n_mfcc} to {MOST_BANDS}."
        )
    if settings.n_mfcc and 0 < settings.lifter < settings.n_mfcc:
        raise refusal(
            f"lifter is {settings.lifter:g}, below the n_mfcc of {settings.n_mfcc}, and so could turn "
            "coefficients over. Leave it out, and make it a part of the model."
        )
    for name, values in (("mean", settings.mean), ("std", settings.std)):
        if isinstance(values, list) and len(values) not in (1, settings.values):
            raise refusal(f"{name} has {len(values)} numbers, but a frame has {settings.values} values.")
