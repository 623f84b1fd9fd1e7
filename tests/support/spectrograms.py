"""Settings for log-mel and MFCC front ends, what the libraries make of them, and small models."""

import tempfile
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from sipnn_tools import convert
from sipnn_tools.sensors.sound.mel_keys import read_keys
from sipnn_tools.sensors.sound.mel_settings import mel_settings
from support.onnx_models import EXPORTS, Model
from support.sounds import speech

with np.load(Path(__file__).parents[1] / "sensors/mel/expected.npz") as _stored:
    _STORED = dict(_stored)
CLIP = _STORED["samples"]
WITH_A_SPECTROGRAM = sorted((EXPORTS / "spectrograms").iterdir())
CLIPS = CLIP[:3200].reshape(-1, 1600)  # of the length that those models take
_WORDS = ["down", "go", "left", "no", "off", "on", "right", "stop", "up", "yes"]


@dataclass(frozen=True)
class LibraryCase:
    text: str
    expected: np.ndarray  # [frames, values], for CLIP

    @property
    def settings(self):
        return mel_settings(read_keys(self.text))

    @property
    def whole_clip(self):
        return f"{self.text}clip_samples = {len(CLIP)}\n"


LIBRARY_CASES = [LibraryCase(str(text), _STORED[f"arr_{i}"]) for i, text in enumerate(_STORED["settings"])]


def spoken_words(models):
    """A second of each clip that holds one of the words of kws, and their classes."""
    names = [name for name in np.load(models / "speech/mfcc.npz") if name.split("_")[0] in _WORDS]
    clips = [speech(models, name) for name in names]
    seconds = np.array([x[21600:37600] if len(x) > 16000 else x for x in clips])
    return seconds, [_WORDS.index(name.split("_")[0]) for name in names]


def saved(folder, text):
    Path(folder, "audio.toml").write_text(text, "utf-8")
    return Path(folder, "audio.toml")


def passing_on(folder, *shape):
    """A model whose output is its input."""
    m = Model()
    m.Identity(m.input(*shape))
    return m.save(folder)


def stft_model(m, samples, size, hop):
    """The real and imaginary parts."""
    window = np.hanning(size + 1)[:-1].astype(np.float32)
    return m.STFT(m.input(1, samples, 1), np.int64(hop), window)


def random_settings(rng, frames):
    """The text of a file, and the shape of the input that suits it."""
    size = int(rng.choice([16, 32, 40, 45, 64, 96, 128]))
    keys = {
        "convention": str(rng.choice(["tensorflow", "librosa", "torchaudio"])),
        "sample_rate": 8000,
        "n_fft": size,
        "win_length": int(rng.integers(size // 2, size + 1)),
        "hop_length": int(rng.integers(size // 2, size + 9)),
        "power": int(rng.integers(1, 3)),
        "n_mels": int(rng.integers(4, 9)),
        "preemphasis": float(rng.choice([0, 0.97])),
        "time_axis": "first",
    } | ({"n_mfcc": 3} if rng.random() < 0.5 else {})
    settings = mel_settings(keys)
    keys["clip_samples"] = max(n for n in range(2000) if settings.frames_in(n) == frames)
    return "".join(f"{key} = {value!r}\n" for key, value in keys.items()), (1, frames, settings.values)


def random_spectrogram_pair(seed):
    """A small converted model: each third has the transform inside, and the others a front end."""
    rng, m = np.random.default_rng(seed), Model(seed=seed)
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        if seed % 3 == 0:
            size = int(rng.integers(4, 70))
            stft_model(m, 3 * size, size, int(rng.integers(size // 2, size)))
            return convert(m.save(folder), dtype="fp32").pair
        text, shape = random_settings(rng, 4)
        m.MatMul(m.Flatten(m.input(*shape)), m.weights(np.prod(shape), 3))
        stride = 2 if rng.random() < 0.3 else None
        return convert(m.save(folder), audio=saved(folder, text), stride=stride, calibration=CLIP).pair
