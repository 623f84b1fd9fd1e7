"""Models that make their own spectrogram."""

import numpy as np
import pytest

from sipnn_tools import convert, run
from sipnn_tools.graph import ops
from sipnn_tools.passes import optimise
from sipnn_tools.read.onnx import read_onnx
from support import tflite_models
from support.onnx_models import Model, convert_and_compare, kinds
from support.spectrograms import CLIP, CLIPS, WITH_A_SPECTROGRAM, saved, stft_model

FLOAT_MODELS = [path for path in WITH_A_SPECTROGRAM if "quantised" not in path.name]
each_float_model = pytest.mark.parametrize("path", FLOAT_MODELS, ids=lambda path: path.stem)


def original(path, clips):
    samples = [[x[None] / np.float32(32768)] for x in clips]
    if path.suffix == ".tflite":
        return np.concatenate([y for (y,) in tflite_models.run_original(path, samples, tflite_models.LiteRT)])
    import onnxruntime

    session = onnxruntime.InferenceSession(path)
    return np.concatenate([session.run(None, {session.get_inputs()[0].name: x})[0] for (x,) in samples])


@each_float_model
def test_all_from_the_padding_to_the_bands_is_one_layer(path):
    graph = optimise(read_onnx(path) if path.suffix == ".onnx" else tflite_models.read(path).graph)
    (spectrum,) = (node.op for node in graph.nodes if isinstance(node.op, ops.Spectrum))
    assert kinds(graph)[0] == "Spectrum" and spectrum.power
    assert (spectrum.bank is not None) == ("mel" in path.name)


@each_float_model
def test_floats_and_pcm_give_what_the_original_does(tmp_path, path):
    expected = original(path, CLIPS)
    for audio, clips in ((None, CLIPS / np.float32(32768)), ("waveform", CLIPS)):
        convert(path, tmp_path / "m", dtype="fp32", audio=audio)
        found = run(tmp_path / "m.param", clips).values
        np.testing.assert_allclose(found, expected, atol=1e-3 * np.abs(expected).max())


@pytest.mark.parametrize("path", WITH_A_SPECTROGRAM, ids=lambda path: path.stem)
def test_int8_keeps_faint_sound(tmp_path, path):
    clips = np.concatenate([CLIPS, CLIPS // 300])
    convert(path, tmp_path / "m", audio="waveform", calibration=clips)
    expected = original(path, clips)
    found = run(tmp_path / "m.param", clips).values
    np.testing.assert_allclose(found, expected, atol=0.05 * np.abs(expected).max())


@pytest.mark.parametrize("size", [5, 16, 24, 61, 400, 512])
def test_an_stft_takes_few_weights_and_keeps_the_phase(tmp_path, size):
    stft_model(m := Model(), 2 * size, size, size)
    pair = convert(m.save(tmp_path), tmp_path / "m", dtype="fp32").pair
    x = CLIP[: 2 * size].astype(np.float32)
    expected = np.fft.rfft(x.reshape(2, size) * np.hanning(size + 1)[:-1]).view(float).ravel()
    found = run(tmp_path / "m.param", x.reshape(1, -1, 1)).values.ravel()
    np.testing.assert_allclose(found, expected, atol=2e-4 * np.abs(expected).max())
    assert len(pair.bin) < 6 * size + 1000


@pytest.mark.parametrize("full_scale", [32768, 1000])
def test_a_waveform_has_the_scale_of_its_file_and_may_slide(tmp_path, full_scale):
    stft_model(m := Model(), 32, 32, 32)
    audio = saved(tmp_path, f'convention = "waveform"\nfull_scale = {full_scale}')
    convert(m.save(tmp_path), tmp_path / "m", dtype="fp32", audio=audio, stride=8)
    expected = np.fft.rfft(CLIP[16:48] / 32768 * full_scale * np.hanning(33)[:-1]).view(float)
    found = run(tmp_path / "m.param", CLIP[:48]).values[-1].ravel()
    np.testing.assert_allclose(found, expected, atol=2e-4 * np.abs(expected).max())


def powers(m, x):
    return m.ReduceSumSquare(m.STFT(x, np.int64(8), np.hanning(16).astype(np.float32)), [-1], keepdims=0)


LOOK_ALIKES = {
    "a clipped signal": lambda m, x: powers(m, m.Clip(x, -0.5, 0.5)),
    "a faded signal": lambda m, x: powers(m, m.Mul(x, m.weights(1, 48, 1))),
    "an offset": lambda m, x: powers(m, m.Add(x, 0.25)),
    "edge padding": lambda m, x: powers(m, m.Pad(x, [0, 8, 0, 0, 8, 0], mode="edge")),
    "a limit": lambda m, x: m.Min(powers(m, x), 3.0),
    "negative bands": lambda m, x: m.MatMul(powers(m, x), m.weights(9, 3)),
    "bands with a bias": lambda m, x: m.Gemm(
        m.Reshape(powers(m, x), [5, 9]), np.abs(m.weights(9, 3)), m.weights(3)
    ),
    "learnt filters": lambda m, x: m.Conv(m.Reshape(x, [1, 1, 48]), m.weights(18, 1, 16), strides=[8]),
}


@pytest.mark.parametrize("name", LOOK_ALIKES)
def test_what_only_looks_like_a_spectrogram_keeps_its_meaning(tmp_path, name):
    m = Model()
    LOOK_ALIKES[name](m, m.input(1, 48, 1))
    convert_and_compare(m.save(tmp_path))
