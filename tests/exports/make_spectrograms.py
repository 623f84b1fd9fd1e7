"""Exports small untrained models that begin with a spectrogram.

It needs torch, torchaudio, onnxscript and tensorflow, which the tests do not.
"""

from pathlib import Path

import numpy as np
import onnx
import tensorflow as tf
import torch
import torchaudio
from torch import nn

FOLDER = Path(__file__).with_name("spectrograms")
SAMPLES = 1600


class Head(nn.Module):
    """After a front end that gives [1, values, frames]."""

    def __init__(self, front, values):
        super().__init__()
        self.front, self.conv, self.dense = front, nn.Conv1d(values, 6, 3), nn.Linear(6, 4)

    def forward(self, x):
        return self.dense(self.conv(self.front(x)).relu().mean(-1))


class Basis(nn.Module):
    """The transform as convolutions: one for both parts, or one for each."""

    def __init__(self, apart):
        super().__init__()
        turns = np.outer(np.arange(17), np.arange(32)) / 32
        basis = torch.from_numpy(np.exp(-2j * np.pi * turns) * np.hanning(33)[:-1])[:, None]
        self.apart, self.real, self.imaginary = apart, basis.real.float(), basis.imag.float()

    def forward(self, x):
        x = nn.functional.pad(x[:, None], (16, 16), "reflect")
        if self.apart:
            real, imaginary = (nn.functional.conv1d(x, w, stride=24) for w in (self.real, -self.imaginary))
        else:
            both = nn.functional.conv1d(x, torch.cat([self.real, self.imaginary]), stride=24)
            real, imaginary = both[:, :17], both[:, 17:]
        return torch.log(torch.sqrt(real**2 + imaginary**2) + 1e-3)


def stft(x):
    window = torch.from_numpy(np.hanning(121)[:-1]).float()
    pairs = torch.stft(x, 128, 80, 120, window, return_complex=False)
    return torch.log(pairs.pow(2).sum(-1) + 1e-6)


def rfft(x):
    return torch.fft.rfft(x.reshape(1, 16, 100)).abs().transpose(1, 2)


def from_torch():
    transforms = torchaudio.transforms
    mel = nn.Sequential(transforms.MelSpectrogram(hop_length=160, n_mels=16), transforms.AmplitudeToDB())
    for name, front, values, dynamo in (
        ("torch_dynamo_mel", mel, 16, True),
        ("torch_dynamo_rfft", rfft, 51, True),
        ("torch_script_stft", stft, 65, False),
        ("torch_script_basis", Basis(apart=False), 17, False),
        ("torch_script_two_bases", Basis(apart=True), 17, False),
    ):
        torch.manual_seed(0)
        path, example = FOLDER / f"{name}.onnx", (torch.zeros(1, SAMPLES),)
        torch.onnx.export(Head(front, values).eval(), example, path, dynamo=dynamo, external_data=False)
        model = onnx.load(path)
        for node in model.graph.node:
            del node.metadata_props[:]  # they hold this computer's paths
        onnx.save(model, path)


def tf_mel(x):
    bank = tf.signal.linear_to_mel_weight_matrix(16, 129, 16000, 20, 7000)
    return tf.math.log(tf.abs(tf.signal.stft(x, 240, 160)) @ bank + 1e-6)


def tf_odd_frames(x):
    return tf.abs(tf.signal.stft(x, 63, 128, pad_end=True))


def tf_parts(x):
    bins = tf.signal.stft(x, 64, 128)
    return tf.math.log(tf.math.real(bins) ** 2 + tf.math.imag(bins) ** 2 + 1e-6)


def tf_model(front, values, rng):
    kernel, dense = (rng.normal(0, 0.2, shape).astype(np.float32) for shape in ((3, values, 6), (6, 4)))

    @tf.function
    def model(x):
        return tf.reduce_mean(tf.nn.relu(tf.nn.conv1d(front(x), kernel, 1, "VALID")), 1) @ dense

    return model


def from_tensorflow():
    rng = np.random.default_rng(0)
    for name, front, values, quantised in (
        ("tf_mel", tf_mel, 16, False),
        ("tf_odd_frames", tf_odd_frames, 33, False),
        ("tf_parts", tf_parts, 33, False),
        ("quantised_tf_odd_frames", tf_odd_frames, 33, True),
    ):
        function = tf_model(front, values, rng).get_concrete_function(tf.TensorSpec((1, SAMPLES)))
        converter = tf.lite.TFLiteConverter.from_concrete_functions([function], tf.Module())
        if quantised:
            converter.optimizations = [tf.lite.Optimize.DEFAULT]
            noise = rng.uniform(-1, 1, (20, 1, 1, SAMPLES)).astype(np.float32)
            converter.representative_dataset = lambda noise=noise: map(list, noise)
        (FOLDER / f"{name}.tflite").write_bytes(converter.convert())


if __name__ == "__main__":
    FOLDER.mkdir(exist_ok=True)
    from_tensorflow()
    from_torch()
