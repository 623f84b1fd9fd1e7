"""`sipnn run --against` finds a changed layer behind each front end, beside state, and in a .tflite file."""

import numpy as np
import pytest
from PIL import Image

import sipnn_tools
from support import sounds, tflite_models
from support.command import sipnn
from support.onnx_models import Model

NOISE = np.random.default_rng(0).normal(size=(640, 3))
RECORDING = (NOISE * 1000).astype(np.int16)
SPEECH = sounds.pcm(sounds.sweep(1) * np.abs(np.sin(np.arange(sounds.RATE) / 900)))
DENSE_LAYERS = ("first", "middle", "last")


def weights(m, name, faulty, *shape):
    own = m.weights(*shape) / np.float32(np.sqrt(shape[-1]))
    return own[::-1].copy() if name == faulty else own


def dense_layers(m, x, width, faulty):
    for name in DENSE_LAYERS:
        x = m.Gemm(x, weights(m, name, faulty, 12, width), transB=1, name=name)
        x, width = x if name == "last" else m.Relu(x), 12


def taking(*shape):
    def save(folder, faulty):
        m = Model()
        dense_layers(m, m.Flatten(m.input(1, *shape)), int(np.prod(shape)), faulty)
        return m.save(folder)

    return save


def recurrent(folder, faulty):
    m = Model()
    _, last = m.GRU(m.input(1, 1, 3), m.weights(1, 24, 3), m.weights(1, 24, 8), hidden_size=8, outputs=2)
    dense_layers(m, m.Flatten(last), 8, faulty)
    return m.save(folder)


def quantised_tflite(folder, faulty):
    m = tflite_models.Model()
    x = m.input(1, 3, dtype="int8", scale=1 / 32)
    for name, width in zip(DENSE_LAYERS, (3, 12, 12), strict=True):
        levels = m.rng.integers(-127, 128, (12, width)).astype(np.int8)
        kernel = m.constant(levels[::-1].copy() if name == faulty else levels, scale=1 / 127 / np.sqrt(width))
        result = m.tensor(1, 12, dtype="int8", scale=1 / 40, name=name)
        x = m.FULLY_CONNECTED(x, kernel, m.bias(12, x, kernel), out=result)
    return m.save(folder)


def photos(folder):
    (folder / "photos").mkdir()
    for index, pixels in enumerate(np.random.default_rng(0).integers(0, 256, (40, 3, 4, 3), np.uint8)):
        Image.fromarray(pixels).resize((32, 24)).save(folder / f"photos/{index}.png")
    return folder / "photos"


CASES = {
    "sound": (taking(3, 40), SPEECH, {"audio": "micro-wake-word", "stride": 1}),
    "motion": (taking(8, 3), RECORDING, {"raw": "int16", "std": 1000, "stride": 4}),
    "statistics": (taking(6), RECORDING, {"raw": "int16", "std": 1000, "features": "mean,std", "window": 8}),
    "camera": (taking(3, 6, 6), photos, {"camera": "32x24:rgb565", "std": 255}),
    "state": (recurrent, NOISE, {"stateful": True}),
    "state behind a sensor": (recurrent, RECORDING[:200], {"stateful": True, "raw": "int16", "std": 1000}),
    "tflite": (quantised_tflite, NOISE[:100], {}),
}


@pytest.mark.parametrize("case", CASES)
def test_the_changed_layer_is_the_first_to_go_wrong(case, tmp_path):
    save, data, options = CASES[case]
    if callable(data):
        samples = data(tmp_path)
    else:
        np.save(samples := tmp_path / "samples.npy", data)
    sipnn_tools.convert(save(tmp_path, None), tmp_path / "pair", calibration=samples, **options)
    for faulty in (None, "middle", "last"):
        printed = sipnn("run", tmp_path / "pair.param", samples, "--against", save(tmp_path, faulty)).out
        assert (f"first to go wrong is layer {faulty!r}" if faulty else "No layer goes wrong") in printed
