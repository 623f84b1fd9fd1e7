import base64

import numpy as np
import onnx
import onnxruntime
import pytest
from PIL import Image

import sipnn_tools
from sipnn_tools.board.connection import connect
from sipnn_tools.host_runtime.net import SAMPLE, load_here
from sipnn_tools.packaging.packs import model_runtime
from sipnn_tools.packaging.variant import Variant
from support.command import DIGITS
from support.interpreters import require
from support.onnx_models import EXPORTS, Model

ONNX = DIGITS / "digits.onnx"
SAMPLES = np.load(DIGITS / "calibration.npy")
MEAN, STD = [120.0, 110.0, 100.0], [60.0, 50.0, 70.0]


def reference(path, samples):
    session = onnxruntime.InferenceSession(path)
    name = session.get_inputs()[0].name
    return np.array([session.run(None, {name: np.float32(x[None])})[0].ravel() for x in samples])


def test_the_same_input_gives_the_same_bytes():
    assert (
        sipnn_tools.convert(ONNX, calibration=SAMPLES).pair
        == sipnn_tools.convert(ONNX, calibration=SAMPLES).pair
    )


def test_the_reported_error_is_the_real_one(tmp_path):
    made = sipnn_tools.convert(ONNX, tmp_path / "d", calibration=SAMPLES)
    misses = np.abs(sipnn_tools.run(made.paths[0], SAMPLES).values - reference(ONNX, SAMPLES))
    (error,) = made.accuracy.outputs
    assert (error.mean, error.largest) == pytest.approx((misses.mean(), misses.max()), rel=1e-3)
    assert error.largest > 0 and len(made.layer_errors) >= 3


def test_labelled_calibration_samples_give_top_one():
    top_one = sipnn_tools.convert(ONNX, calibration=DIGITS / "test.csv").accuracy.top_one
    assert top_one.samples == 50 and top_one.before == 1 and top_one.after >= 0.96


def test_labels_of_another_model_are_noticed_by_the_calibration_samples(tmp_path):
    labels = list("abcdefghij")
    np.savez(tmp_path / "named.npz", x=SAMPLES, y=["clap", "a"] * 50)
    (warning,) = sipnn_tools.convert(ONNX, calibration=tmp_path / "named.npz", labels=labels).warnings
    assert "the class 'clap' is neither" in warning and "Its labels are 'a', 'b'" in warning
    assert not sipnn_tools.convert(ONNX, calibration=tmp_path / "named.npz").warnings
    assert not sipnn_tools.convert(ONNX, calibration=SAMPLES, labels=labels).warnings


def test_unlabelled_validation_samples_give_the_error_alone():
    made = sipnn_tools.convert(ONNX, calibration=SAMPLES[:70], validation=SAMPLES[70:])
    assert (made.accuracy.samples, made.accuracy.top_one) == (30, None)
    assert "top-1 is not measured" in made.warnings[0]


@pytest.mark.parametrize("chance", [False, True])
def test_top_one_of_a_lone_logit_or_chance(tmp_path, chance):
    m = Model()
    logit = m.MatMul(m.input(1, 2), np.float32([[9], [-9]]))
    x = m.weights(40, 2)
    np.savez(tmp_path / "v.npz", x=x, y=x[:, 0] > x[:, 1])
    made = sipnn_tools.convert(
        m.save(tmp_path, m.Sigmoid(logit) if chance else logit), validation=tmp_path / "v.npz"
    )
    assert made.accuracy.top_one.before == made.accuracy.top_one.after == 1


def test_a_poor_result_names_the_layer_that_float_mends(tmp_path):
    """The difference of two large values that are nearly equal drowns in 8 bits."""
    m = Model()
    x = m.input(1, 4)
    large = m.Gemm(x, np.float32([[100, 100.2], [1, 1], [1, 1.3], [1, 1]]), name="near twins")
    m.Gemm(m.LeakyRelu(large, alpha=0.9, name="near bend"), np.float32([[1], [-1]]), name="near difference")
    path, samples = m.save(tmp_path), m.weights(200, 4)
    poor = sipnn_tools.convert(path, calibration=samples[:20], validation=samples[20:])
    assert any(f"The worst layer is 'near {name}'" in poor.warnings[0] for name in ("twins", "bend"))
    kept = sipnn_tools.convert(path, calibration=samples, keep_float=["near *"], board="pico")
    assert (
        kept.accuracy.outputs[0].relative < 0.05 and len(kept.warnings) == 1 and "no FPU" in kept.warnings[0]
    )


def test_a_regression_s_output_can_stay_float():
    made = sipnn_tools.convert(ONNX, calibration=SAMPLES, float_output=True)
    assert (made.inputs[0].dtype, made.outputs[0].dtype) == ("uint8", "float32")


def test_dead_channels_are_pruned_unless_they_are_asked_for(tmp_path):
    m = Model()
    weights = m.weights(6, 32)
    weights[:, 8:] = 0
    m.MatMul(m.Relu(m.MatMul(m.input(1, 6), weights)), m.weights(32, 4))
    path, samples = m.save(tmp_path), m.weights(50, 6)
    pruned, whole = (sipnn_tools.convert(path, calibration=samples, prune=prune) for prune in (True, False))
    assert (pruned.macs, whole.macs, pruned.original_macs) == (8 * 10, 32 * 10, 32 * 10)


def test_the_graph_is_cut_and_its_shape_settled(tmp_path):
    m = Model()
    features = m.Relu(m.Conv(m.input("n", 2, "h", "w"), m.weights(3, 2, 3, 3)))
    m.NonZero(features)
    made = sipnn_tools.convert(m.save(tmp_path), outputs=[features], input_shape=(1, 2, 5, 7))
    assert [(port.name, port.shape) for port in made.outputs] == [(features, (3, 3, 5))]


@pytest.mark.parametrize("name", ["quantised_tflite_mobile", "quantised_ort_uint8"])
def test_a_quantised_model_needs_no_samples(name):
    made = sipnn_tools.convert(EXPORTS / f"{name}.onnx")
    assert (made.dtype, made.inputs[0].dtype, made.warnings) == ("int8", "uint8", [])
    assert sipnn_tools.convert(EXPORTS / f"{name}.onnx", dtype="fp32").inputs[0].dtype == "float32"


@pytest.mark.parametrize(("dtype", "tolerance"), [("int8", 0.05), ("fp32", 1e-4)])
def test_a_camera_s_frame_goes_in_untouched(tmp_path, dtype, tolerance):
    m = Model()
    m.Conv(m.input(1, 3, 6, 8), m.weights(4, 3, 3, 3), pads=[1] * 4)
    path = m.save(tmp_path)
    frames = m.rng.integers(0, 256, (12, 6, 8, 3), np.uint8)
    (tmp_path / "photos").mkdir()
    for index, frame in enumerate(frames):
        Image.fromarray(frame).save(tmp_path / "photos" / f"{index:02}.png")
    options = {"calibration": tmp_path / "photos", "mean": MEAN, "std": STD, "dtype": dtype}
    made = sipnn_tools.convert(path, tmp_path / "m", **options)
    expected = reference(path, ((frames - MEAN) / STD).transpose(0, 3, 1, 2))
    with load_here(made.paths[0]) as net:
        data = frames[3].astype(np.uint8 if dtype == "int8" else np.float32).tobytes()
        found = net.decode(net.run([data])[0])
    assert (made.inputs[0].shape, made.inputs[0].layout) == ((6, 8, 3), "HWC")
    assert np.abs(found - expected[3]).max() < tolerance * np.abs(expected).max()
    assert np.array_equal(sipnn_tools.run(made.paths[0], tmp_path / "photos").values[3], found)


def test_pictures_need_no_scale_for_a_model_that_takes_bytes(tmp_path):
    m = Model()
    pixels = m.Cast(m.input(1, 1, 8, 8, dtype=np.uint8), to=onnx.TensorProto.FLOAT)
    m.Conv(pixels, m.weights(2, 1, 3, 3))
    (port,) = sipnn_tools.convert(m.save(tmp_path), calibration=DIGITS / "seven.png").inputs
    assert (port.scale, port.zero_point) == (1, 0)


def test_weights_beyond_the_filesystem_need_a_flash_budget(tmp_path):
    m = Model()
    m.MatMul(m.input(1, 200), m.weights(200, 200))
    with pytest.raises(sipnn_tools.SipnnError, match=r"filesystem of board pyboard.*--flash 16\d{4}"):
        sipnn_tools.convert(m.save(tmp_path), board="pyboard")
    (warning,) = sipnn_tools.convert(m.save(tmp_path), board="pyboard", flash="1M").warnings
    assert "flash chip" in warning


@pytest.mark.slow
@pytest.mark.parametrize("dtype", ["int8", "fp32"])
def test_a_model_loads_in_the_heap_that_the_report_states(dtype):
    made = sipnn_tools.convert(ONNX, calibration=SAMPLES, dtype=dtype)
    with load_here(made.pair) as net:
        package = model_runtime(Variant("cortex-m4f"), net.files, "model.param")
    files = {f"lib/{path}": data for path, data in package.items()}
    files |= {"d.param": made.pair.param, "d.bin": made.pair.bin}
    with connect(require("qemu-m4"), files, heap=made.arena_size + made.runtime_size) as board:
        assert int(board.exec("import sipnn; print(sipnn.load('d.param').arena_size)")) == made.arena_size


def test_a_real_sample_is_stored_for_deploy():
    with load_here(sipnn_tools.convert(ONNX, calibration=SAMPLES).pair) as net:
        assert base64.b64decode(net.files.metadata[SAMPLE]) == net.encode([SAMPLES[0]])[0]


def test_layers_that_ncnn_cannot_read_are_named(tmp_path):
    m = Model()
    m.GRU(m.input(2, 1, 3), m.weights(1, 6, 3), m.weights(1, 6, 2), hidden_size=2, linear_before_reset=0)
    notes = sipnn_tools.convert(m.save(tmp_path), dtype="fp32").notes
    assert len([note for note in notes if "ncnn" in note and "GRU" in note]) == 1
    assert sipnn_tools.convert(ONNX, dtype="fp32").notes == []


def test_a_float_model_that_comes_out_wrong_is_not_written(tmp_path):
    m = Model()
    m.MatMul(m.input(1, 1), np.float32([[1000.2, 1000]]))
    m.Sub(*m.Split(m.Relu(m.nodes[-1].output[0]), axis=1, num_outputs=2, outputs=2))
    with pytest.raises(sipnn_tools.SipnnError, match="use --dtype fp32"):
        sipnn_tools.convert(m.save(tmp_path), tmp_path / "m", dtype="fp16")
    assert not (tmp_path / "m.bin").exists()


def test_long_work_tells_of_its_progress():
    heard = []
    sipnn_tools.convert(ONNX, calibration=SAMPLES, progress=lambda *step: heard.append(step))
    assert len({task for task, _, _ in heard}) >= 4 and all(0 <= done <= total for _, done, total in heard)


def test_an_input_that_nothing_reads_is_named(tmp_path):
    m = Model()
    m.input(1, 2, name="spare")
    m.Relu(m.input(1, 3))
    made = sipnn_tools.convert(m.save(tmp_path))
    assert len(made.inputs) == 1 and sum("'spare'" in note for note in made.notes) == 1


@pytest.mark.parametrize(("width", "advised"), [(4, False), (2048, True)])
@pytest.mark.parametrize("budget", ["arena", "flash"])
def test_int8_is_advised_only_where_it_saves_room(tmp_path, budget, width, advised):
    m = Model()
    m.MatMul(m.input(1, width), m.weights(width, 2))
    with pytest.raises(sipnn_tools.SipnnError, match="smallest budget") as refusal:
        sipnn_tools.convert(m.save(tmp_path), **{budget: 16})
    assert ("int8" in str(refusal.value)) == advised


def test_new_labels_leave_the_fitted_classes_known(tmp_path):
    model, x = EXPORTS / "sklearn_logistic_classes.onnx", np.random.default_rng(0).normal(size=(30, 5)) * 9
    fitted = onnxruntime.InferenceSession(model).run(None, {"X": np.float32(x)})[0]
    np.savez(tmp_path / "test.npz", x=x, y=np.array(fitted, str))
    made = sipnn_tools.convert(model, validation=tmp_path / "test.npz", labels=["a", "b", "c"])
    assert made.accuracy.top_one.before == 1
