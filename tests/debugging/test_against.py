"""`sipnn run --against` and `--layer`, on a small network whose faults are known."""

import re

import numpy as np
import onnx
import onnxruntime
import pytest

import sipnn_tools
from support.command import refusal, sipnn
from support.onnx_models import EXPORTS, Model

LONG = "a/very/long/name/that/the/pair/cannot/hold/whole/second"
IMAGES = np.random.default_rng(0).normal(size=(140, 3, 8, 6)).astype(np.float32)


def network(folder, seed=0, changed=None, width=12):
    """The first layer's even channels are dead, so that `convert` removes some."""
    m = Model(seed=seed)

    def weights(name, *shape):
        own = m.weights(*shape) / np.float32(np.sqrt(np.prod(shape[1:])))
        return own[::-1].copy() if name == changed else own

    first = weights("first", 16, 3, 3, 3)
    first[::2] = 0
    x = m.Relu(m.Conv(m.input(1, 3, 8, 6), first, name="first", pads=[1] * 4), outputs=["after first"])
    x = m.Relu(m.Conv(x, weights("second", width, 16, 3, 3), name=LONG), name="act", outputs=["inner"])
    m.Gemm(m.Flatten(x), weights("last", 5, width * 24), transB=1, name="last", outputs=["y"])
    folder.mkdir(exist_ok=True)
    return m.save(folder)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("against")
    notes = sipnn_tools.convert(network(folder), folder / "int8", calibration=IMAGES[:100]).notes
    assert any("Pruning" in note for note in notes)
    sipnn_tools.convert(folder / "model.onnx", folder / "fp32")
    return folder


def run(folder, samples, *options, pair="int8", command=sipnn):
    np.save(folder / "samples.npy", samples)
    return command("run", folder / f"{pair}.param", folder / "samples.npy", *options)


def inner_tensor(path, name, samples):
    model = onnx.load(path)
    model.graph.output.append(onnx.ValueInfoProto(name=name))
    session = onnxruntime.InferenceSession(model.SerializeToString())
    return np.concatenate([session.run([name], {"x0": each[None]})[0] for each in samples])


def output_error(printed):
    return float(re.search(r"outputs are off by ([\d.]+)%", printed)[1]) / 100


@pytest.mark.parametrize("pair", ["int8", "fp32"])
@pytest.mark.parametrize("count", [1, 40])
def test_a_sound_conversion_has_no_wrong_layer(folder, pair, count):
    printed = run(folder, IMAGES[-count:], "--against", folder / "model.onnx", pair=pair).out
    assert "No layer goes wrong" in printed and LONG in printed and f"on {count} of {count} runs" in printed


@pytest.mark.parametrize(("gain", "cause"), [(6, "beyond the range"), (0.01, "too small")])
def test_inputs_of_another_scale_go_wrong_at_once(folder, gain, cause):
    samples = IMAGES[100:] * gain
    printed = run(folder, samples, "--against", folder / "model.onnx").out
    assert re.search(f"first to go wrong is input 'x0': .*{cause}", printed)
    wanted = inner_tensor(folder / "model.onnx", "y", samples)
    misses = sipnn_tools.run(folder / "int8.param", samples).values - wanted
    assert output_error(printed) == pytest.approx(np.sqrt(np.mean(misses**2)) / wanted.std(), abs=1e-3)


def test_an_inner_layer_that_clips_is_named(folder):
    """Each value is within the input's range, but together they excite a filter as noise never did."""
    (first, *_) = (
        onnx.numpy_helper.to_array(each) for each in onnx.load(folder / "model.onnx").graph.initializer
    )
    samples = np.tile(np.sign(first[1::2]), (1, 1, 3, 2))[:, :, :8] * 3
    printed = run(folder, samples, "--against", folder / "model.onnx").out
    assert re.search("first to go wrong is layer 'first': .*beyond the range", printed)


@pytest.mark.parametrize("pair", ["int8", "fp32"])
@pytest.mark.parametrize(("changed", "name"), [("second", LONG), ("last", "last")])
def test_a_layer_with_other_weights_is_named(folder, tmp_path, pair, changed, name):
    printed = run(folder, IMAGES[100:], "--against", network(tmp_path, changed=changed), pair=pair).out
    assert f"first to go wrong is layer {name!r}: it computes something else" in printed


@pytest.mark.parametrize("pair", ["int8", "fp32"])
def test_a_wrong_original_is_refused(folder, tmp_path, pair):
    for original, difference in [
        (network(tmp_path / "retrained", seed=1), "other weights"),
        (network(tmp_path / "narrow", width=4), "another size"),
        (EXPORTS / "keras_perceptron.onnx", "it takes 'x0' [1, 3, 8, 6]"),
    ]:
        message = run(folder, IMAGES[100:], "--against", original, pair=pair, command=refusal)
        assert "was not converted from" in message and difference in message


@pytest.mark.parametrize(("pair", "tolerance"), [("int8", 0.04), ("fp32", 1e-5)])
@pytest.mark.parametrize(
    ("name", "tensor"), [("first", "after first"), (LONG, "inner"), ("act", "inner"), ("inner", "inner")]
)
def test_a_layer_is_saved_as_the_original_has_it(folder, pair, tolerance, name, tensor):
    options = "--against", folder / "model.onnx", "--layer", name, "-o", folder / "out.npy"
    run(folder, IMAGES[100:103], *options, pair=pair)
    saved, wanted = np.load(folder / "out.npy"), inner_tensor(folder / "model.onnx", tensor, IMAGES[100:103])
    assert saved.shape == wanted.shape and np.sqrt(np.mean((saved - wanted) ** 2)) < tolerance * wanted.std()


def test_a_saved_layer_shows_the_pairs_clipping_and_not_the_originals_values(folder):
    samples = IMAGES[100:103] * 6
    run(folder, samples, "--against", folder / "model.onnx", "--layer", "last", "-o", folder / "out.npy")
    assert np.allclose(
        np.load(folder / "out.npy"), sipnn_tools.run(folder / "int8.param", samples).values, 0, 0.02
    )


def test_without_the_original_a_layer_is_saved_as_it_is_stored(folder):
    options = "--layer", "first", "-o", folder / "out.npy"
    assert "add --against" in run(folder, IMAGES[:2], *options).err
    assert np.load(folder / "out.npy").dtype == np.uint8
    assert not run(folder, IMAGES[:2], *options, pair="fp32").err
    wanted = inner_tensor(folder / "model.onnx", "after first", IMAGES[:2])
    assert np.allclose(np.load(folder / "out.npy"), wanted, atol=1e-5)


def test_an_unknown_layer_lists_near_ones(folder):
    for more in ((), ("--against", folder / "model.onnx")):
        message = run(folder, IMAGES[:2], "--layer", "Frist", "-o", folder / "no.npy", *more, command=refusal)
        assert "Near that are 'first'" in message and not (folder / "no.npy").exists()
    assert "Add -o" in run(folder, IMAGES[:2], "--layer", "first", command=refusal)


def test_options_that_shaped_the_model_are_not_asked_for_again(tmp_path):
    m = Model()
    x, gain, before = m.input(1, "n"), m.input(1, name="gain"), m.input(1, 4, name="a")
    after = m.Tanh(m.Add(m.MatMul(m.Mul(x, gain), m.weights(6, 4)), before), outputs=["b"])
    m.Neg(m.MatMul(after, m.weights(4, 3), outputs=["cut"]), outputs=["y"])
    original, steps = m.save(tmp_path, "y", "b"), IMAGES[:, 0, 0]
    options = {"input_shape": {"x0": (1, 6)}, "fix": {"gain": 0.5}, "state": {"a": "b"}}
    sipnn_tools.convert(original, tmp_path / "int8", calibration=steps, **options)
    for more in ((), ("--reset",)):
        printed = run(tmp_path, steps, "--against", original, *more).out
        assert "No layer goes wrong" in printed and output_error(printed) < 0.05


def test_pixels_are_scaled_for_the_original(folder):
    pixels = np.rint(IMAGES * 30 + 128).clip(0, 255)
    sipnn_tools.convert(
        folder / "model.onnx", folder / "pixels", calibration=pixels, mean=128, std=(30, 31, 32)
    )
    options = "--against", folder / "model.onnx", "--layer", "inner", "-o", folder / "out.npy"
    assert "No layer goes wrong" in run(folder, pixels[:3], *options, pair="pixels").out
    scaled = (pixels[:3] - 128) / np.float32([30, 31, 32])[:, None, None]
    wanted = inner_tensor(folder / "model.onnx", "inner", scaled)
    assert np.abs(np.load(folder / "out.npy") - wanted).mean() < 0.03 * wanted.std()


def test_a_sensor_that_is_too_strong_goes_wrong_at_the_models_input(tmp_path):
    m = Model()
    m.Flatten(m.Relu(m.Conv(m.input(1, 3, 16), m.weights(4, 3, 5), name="conv")))
    original = m.save(tmp_path)
    recording = np.random.default_rng(0).normal(0, 1000, (600, 3)).astype(np.int16)
    sipnn_tools.convert(original, tmp_path / "int8", calibration=recording, raw="int16", std=1000, stride=4)
    assert "No layer goes wrong" in run(tmp_path, recording, "--against", original).out
    assert "first to go wrong is input 'x0'" in run(tmp_path, recording * 5, "--against", original).out


def test_a_window_that_is_still_filling_is_not_judged(tmp_path):
    """It starts as zeros, which this sensor never reads."""
    m = Model()
    m.Flatten(m.Conv(m.input(1, 3, 16), m.weights(4, 3, 5)))
    original = m.save(tmp_path)
    recording = np.random.default_rng(0).normal(9000, 500, (400, 3)).astype(np.int16)
    options = {"raw": "int16", "mean": 9000, "std": 500, "stride": 4}
    sipnn_tools.convert(original, tmp_path / "int8", calibration=recording, **options)
    printed = run(tmp_path, recording, "--against", original).out
    assert "No layer goes wrong" in printed and "on 97 of 100 runs" in printed


def test_the_original_may_be_a_stock_pair_that_states_no_shape(tmp_path):
    original = tmp_path / "stock.param"
    original.write_text("7767517\n2 2\nInput x 0 1 x\nSigmoid squash 1 1 x y\n")
    original.with_suffix(".bin").touch()
    sipnn_tools.convert(original, tmp_path / "fp32", input_shape=(3, 8, 6))
    printed = run(tmp_path, IMAGES[:4], "--against", original, pair="fp32").out
    assert "No layer goes wrong" in printed and "squash" in printed


@pytest.mark.parametrize("name", ["keras_elman", "torch_dynamo_attention", "torch_dynamo_generator"])
def test_an_exporters_numbered_names_are_told_from_the_pairs(name, tmp_path):
    original = EXPORTS / f"{name}.onnx"
    sipnn_tools.convert(original, tmp_path / "fp32")
    (shape,) = (each.shape for each in onnxruntime.InferenceSession(original).get_inputs())
    samples = np.random.default_rng(0).normal(size=(8, *shape[1:]))
    printed = run(tmp_path, samples, "--against", original, pair="fp32").out
    assert set(re.findall(r"[\d.]+%", printed)) == {"0.0%"}


@pytest.mark.slow
@pytest.mark.parametrize(
    ("dtype", "verdict"), [("fp32", "No layer goes wrong"), ("int8", "first to go wrong is input")]
)
def test_only_an_int8_pair_saturates_at_a_quantised_originals_range(shared, tmp_path, dtype, verdict):
    original = shared / "tflite/dtln.tflite"
    sipnn_tools.convert(original, tmp_path / dtype, dtype=dtype, board="unix")
    samples = np.random.default_rng(0).normal(size=(40, 257))
    assert verdict in run(tmp_path, samples, "--against", original, pair=dtype).out


@pytest.mark.slow
def test_a_wake_word_and_its_tflite_file_agree(shared, tmp_path):
    sipnn_tools.convert(shared / "wake_word/hey_jarvis.json", tmp_path / "wake")
    arguments = "run", tmp_path / "wake.param", shared / "speech/hey_jarvis_john_0.wav", "--against"
    for original in ("hey_jarvis.json", "hey_jarvis.tflite"):
        printed = sipnn(*arguments, shared / "wake_word" / original).out
        assert "No layer goes wrong" in printed and " Input " in printed
    assert "was not converted from" in refusal(*arguments, shared / "wake_word/okay_nabu.tflite")
