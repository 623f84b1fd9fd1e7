"""Stores what TensorFlow, librosa and torchaudio make of a synthetic clip, beside settings that should match.

It needs those three libraries, which the tests do not.
"""

from pathlib import Path

import librosa
import numpy as np
import tensorflow as tf
import torch
from torchaudio import transforms

signal = tf.signal


def clip():
    """A gliding vowel that swells and fades, a whistle, and hiss that is 60 dB fainter."""
    time = np.arange(4000) / 16000
    phase = 2 * np.pi * (140 * time + 150 * time**2)
    vowel = sum(np.sin(harmonic * phase + harmonic) / harmonic**1.5 for harmonic in range(1, 30))
    sound = 0.3 * vowel * (0.02 + np.cos(2 * np.pi * 2.4 * time) ** 4) + 0.02 * np.sin(
        2 * np.pi * 5100 * time
    )
    return np.rint(32768 * (sound + np.random.default_rng(0).normal(0, 3e-4, len(time)))).astype(np.int16)


def tf_bands(x, stft, *bank, power=1):
    bins = tf.abs(signal.stft(x, **stft)) ** power
    return bins @ signal.linear_to_mel_weight_matrix(bank[0], bins.shape[-1], *bank[1:])


def tensorflow_cases(x):
    yield (
        "frame_length = 256\nframe_step = 200",
        tf.math.log(tf_bands(x, {"frame_length": 256, "frame_step": 200}, 20) + 1e-6),
    )
    logs = tf.math.log(tf_bands(x, {"frame_length": 480, "frame_step": 320}, 40, 16000, 20, 4000) + 1e-6)
    yield (
        "sample_rate = 16000\nframe_length = 480\nframe_step = 320\nnum_mel_bins = 40\n"
        "lower_edge_hertz = 20\nupper_edge_hertz = 4000\nn_mfcc = 10",
        signal.mfccs_from_log_mel_spectrograms(logs)[:, :10],
    )
    odd = {"frame_length": 255, "frame_step": 300, "fft_length": 255, "pad_end": True}
    yield (
        'frame_length = 255\nframe_step = 300\nfft_length = 255\npad_end = true\nwindow_fn = "hamming"\n'
        "power = 2\namin = 0.001",
        tf.math.log(tf.maximum(tf_bands(x, odd | {"window_fn": signal.hamming_window}, 20, power=2), 1e-3)),
    )
    yield (
        'frame_length = 63\nframe_step = 400\nnum_mel_bins = "none"\nlog_offset = 1\nfull_scale = 32768',
        tf.math.log(tf.abs(signal.stft(x * 32768, 63, 400)) + 1),
    )


def librosa_cases(x):
    mel, mfcc = librosa.feature.melspectrogram, librosa.feature.mfcc
    yield "", librosa.power_to_db(mel(y=x))
    yield "n_mfcc = 20", mfcc(y=x)
    yield (
        'sr = 16000\nn_fft = 512\nwin_length = 401\nhop_length = 250\nn_mels = 24\nref = "max"\ntop_db = 50',
        librosa.power_to_db(
            mel(y=x, sr=16000, n_fft=512, win_length=401, hop_length=250, n_mels=24), ref=np.max, top_db=50
        ),
    )
    htk = {"n_fft": 480, "win_length": 300, "center": False, "n_mels": 20, "htk": True, "norm": None}
    yield (
        'n_fft = 480\nwin_length = 300\ncenter = false\nn_mels = 20\nhtk = true\nnorm = "none"\npower = 1\n'
        'fmin = 100\nfmax = 9000\nwindow = "blackman"\nlog = "amplitude_to_db"\nref = 3\ntop_db = "none"',
        librosa.amplitude_to_db(
            mel(y=x, power=1, fmin=100, fmax=9000, window="blackman", **htk), ref=3, top_db=None
        ),
    )
    yield (
        'n_fft = 441\nn_mels = 26\nn_mfcc = 13\nlifter = 22\npreemphasis = 0.97\npad_mode = "reflect"',
        mfcc(
            y=librosa.effects.preemphasis(x), n_fft=441, n_mels=26, n_mfcc=13, lifter=22, pad_mode="reflect"
        ),
    )


def torchaudio_cases(x):
    decibels = transforms.AmplitudeToDB()
    yield "", decibels(transforms.MelSpectrogram()(x))
    yield "n_mfcc = 40", transforms.MFCC()(x)
    yield (
        'n_fft = 256\nn_mels = 12\npower = 1\nstype = "magnitude"\ntop_db = 40',
        transforms.AmplitudeToDB("magnitude", 40)(
            transforms.MelSpectrogram(n_fft=256, n_mels=12, power=1)(x)
        ),
    )
    bands = {"n_fft": 1000, "win_length": 600, "n_mels": 23, "norm": "slaney", "mel_scale": "slaney"}
    yield (
        'n_fft = 1000\nwin_length = 600\nn_mels = 23\nnorm = "slaney"\nmel_scale = "slaney"\nn_mfcc = 12\n'
        'log_mels = true\ndct_norm = "none"\nnormalized = true',
        transforms.MFCC(n_mfcc=12, norm=None, log_mels=True, melkwargs=bands | {"normalized": True})(x),
    )
    window = {"window_fn": torch.hamming_window, "wkwargs": {"periodic": False}, "center": False}
    yield (
        'n_fft = 300\nn_mels = 16\nwindow_fn = "hamming_window"\nperiodic = false\ncenter = false\n'
        'normalized = "frame_length"\npreemphasis = 0.97\nlog = "log10"\namin = 1e-10\nmean = -4\nstd = 2',
        transforms.MelSpectrogram(n_fft=300, n_mels=16, normalized="frame_length", **window)(
            transforms.Preemphasis()(x)
        ).log10()
        / 2
        + 2,
    )


def main():
    samples = clip()
    x = samples.astype(np.float32) / 32768
    cases = [("tensorflow", text, np.asarray(y)) for text, y in tensorflow_cases(x)]
    cases += [("librosa", text, y.T) for text, y in librosa_cases(x)]
    cases += [("torchaudio", text, y.numpy().T) for text, y in torchaudio_cases(torch.from_numpy(x))]
    np.savez_compressed(
        Path(__file__).with_name("expected.npz"),
        *(y.astype(np.float32) for _, _, y in cases),
        settings=[f'convention = "{library}"\n{text}\n' for library, text, _ in cases],
        samples=samples,
    )


if __name__ == "__main__":
    main()
