"""`convert` and `run` with --raw, --stride, --features and --window."""

from functools import reduce

import numpy as np
import pytest
from onnx import helper

import sipnn_tools
from sipnn_tools.board.connection import connect
from sipnn_tools.compiler.jit import runtime
from sipnn_tools.host_runtime.net import load_here
from sipnn_tools.sensors.motion.series import NUMPY_TYPES
from support.boards import ask
from support.command import refusal, sipnn
from support.device import library, run_here
from support.interpreters import require
from support.movements import FORMS, identity_model, noise, random_motion_pair, save_model, series_model
from support.tflite_cases import int8_lstm, lstm
from support.tflite_models import Model

STEPS, STRIDE, CHANNELS = 40, 10, 3
RUNS = """
import micropython, sipnn, sipnn.loading

sipnn.loading.under_way.append(None)  # keeps the loader, as importing it for each case is slow

def outputs(stem):
    found = []
    with sipnn.load(stem + ".param") as net, open(stem + ".raw", "rb") as file:
        while file.readinto(net.inputs[0].data):
            micropython.heap_lock()
            net.run()
            micropython.heap_unlock()
            found.append(bytes(net.outputs[0].data))
    return found
"""


@pytest.fixture(autouse=True)
def in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def windows(data):
    """What the net holds after each run."""
    padded = np.concatenate([np.zeros((STEPS - STRIDE, CHANNELS)), data])
    return [padded[at : at + STEPS] for at in range(0, len(data), STRIDE)]


def extremes(dtype, steps, channels):
    """Noise, silence, full scale at both ends, and full scale to and fro."""
    limits = np.iinfo(NUMPY_TYPES[dtype])
    levels = np.r_[np.repeat([0, limits.min, limits.max], steps), np.resize([limits.min, limits.max], steps)]
    return np.concatenate([noise(dtype, steps, channels, 1), np.tile(levels[:, None], channels)])


def commas(values):
    return ",".join(map(str, values))


@pytest.mark.parametrize("dtype", ["int8", "fp32"])
@pytest.mark.parametrize(("form", "raw"), [*zip(FORMS, NUMPY_TYPES, strict=False), ("conv", "int32")])
def test_each_run_is_the_original_on_the_last_window(form, raw, dtype):
    original = series_model("model.onnx", form, STEPS, CHANNELS)
    data = extremes(raw, 2 * STEPS, CHANNELS)
    mean, std = data.mean(0) + data.std(0) * (0.1, -0.2, 0.3), data.std(0) * (1, 1.2, 0.9)
    np.save("data.npy", data)
    options = ["--raw", raw, "--stride", STRIDE, "--mean", commas(mean), "--std", commas(std)]
    sipnn("convert", "model.onnx", "-o", "m", "--dtype", dtype, "--calibration", "data.npy", *options)
    sipnn("run", "m.param", "data.npy", "-o", "out.npy")
    wanted = np.array([original((window - mean) / std) for window in windows(data)])
    # The windows that begin with zeros are not calibrated on.
    first, share = (STEPS // STRIDE - 1, 0.02) if dtype == "int8" else (0, 1e-5)
    np.testing.assert_allclose(np.load("out.npy")[first:], wanted[first:], 0, share * np.ptp(wanted))


@pytest.mark.parametrize(("dtype", "share"), [("int8", 0.02), ("fp32", 1e-5)])
def test_a_model_of_features_gets_those_of_the_last_window(dtype, share):
    original = series_model("model.onnx", "flat", 1, 3 * CHANNELS)
    np.save("data.npy", data := extremes("int16", 2 * STEPS, CHANNELS))
    options = ["--features", "mean,std,ptp", "--window", STEPS, "--stride", STRIDE, "--std", 4096]
    sipnn("convert", "model.onnx", "-o", "m", "--dtype", dtype, "--calibration", "data.npy", *options)
    wanted = np.array([original(np.r_[x.mean(0), x.std(0), np.ptp(x, 0)] / 4096) for x in windows(data)])
    found = sipnn_tools.run("m.param", "data.npy").values
    np.testing.assert_allclose(found, wanted, 0, share * np.ptp(wanted))


def test_a_recording_is_the_same_in_every_form_and_starts_afresh():
    original = series_model("model.onnx", "conv", STEPS, CHANNELS)
    sipnn("convert", "model.onnx", "-o", "m", "--dtype", "fp32", "--raw", "int16be", "--stride", STRIDE)
    data = noise("int16", 60, CHANNELS)
    np.save("plain.npy", data)
    np.save("turned.npy", data.T.astype(float))
    np.savez("named.npz", x=data[None], y=[1])
    np.savetxt("bare.txt", data, "%d")
    np.savetxt("timed.csv", np.c_[np.arange(60) / 100, data], "%g", ";", "\r\n", "time;x;y;z", comments="")
    data.astype(">i2").tofile("saved.raw")
    names = ["plain.npy", "turned.npy", "named.npz", "bare.txt", "timed.csv", "saved.raw"]
    wanted = [original(window) for window in windows(data)]
    np.testing.assert_allclose(sipnn_tools.run("m.param", names).values, wanted * len(names), 0, 0.1)


def test_axes_out_of_order_are_noted_and_can_be_put_in_order():
    original = series_model("model.onnx", "conv", STEPS, CHANNELS)
    sipnn("convert", "model.onnx", "-o", "m", "--dtype", "fp32", "--raw", "int8")
    data = noise("int8", STEPS, CHANNELS)
    np.savetxt("turned.csv", data[:, ::-1], "%d", ",", header="acc_z,acc_y,acc_x", comments="")
    assert "are taken in that order" in sipnn("run", "m.param", "turned.csv").err
    found = sipnn_tools.run("m.param", "turned.csv", columns="acc_x,acc_y,acc_z")
    np.testing.assert_allclose(found.values[0], original(data), 1e-4)
    assert not found.notes


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ("--raw int16 --stride 15", "--stride 15 does not divide the window of 40 steps"),
        ("--raw int16 --stride 80", "--stride 80 does not divide the window of 40 steps"),
        ("--raw int16 --window 50", "--window is 50 steps, but input 'x' has the shape [1, 3, 40]"),
        ("--raw int16 --std 1,2", "--std has 2 values, but input 'x' has the shape [1, 3, 40]"),
        ("--raw int16 --window 40 --channels-last", "does not suit --channels-last"),
        ("--features mean --window 40 --channels-first", "not for --features"),
        ("--stride 10", "Add --raw with one of int8"),
        ("--features bands7 --window 40", "takes 120 values, but --features gives 7 for each channel"),
        ("--features mean", "--features needs --window"),
        ("--raw int16 --validation four.npy", "its shape is [100, 4], but the model has 3 channels"),
        ("--raw int16 --validation four.csv", "4 values"),
        ("--raw int8 --validation loud.npy", "from 0 to 299, which int8 cannot hold"),
        (
            "--raw int16 --stride 10 --validation short.npy",
            "fills in 4 runs, but the longest recording lasts",
        ),
    ],
)
def test_what_does_not_suit_the_model_is_refused(options, words):
    series_model("model.onnx", "conv", STEPS, CHANNELS)
    np.save("four.npy", noise("int8", 100, 4))
    np.savetxt("four.csv", noise("int8", 100, 4), "%d", ",")
    np.save("loud.npy", np.arange(300).reshape(100, 3))
    np.save("short.npy", noise("int8", 30, 3))
    assert words in refusal("convert", "model.onnx", "-o", "m", "--dtype", "fp32", *options.split())


def run_as_fp32(data, **options):
    notes = sipnn_tools.convert("model.onnx", "m", dtype="fp32", raw="int16", **options).notes
    return sipnn_tools.run("m.param", data).values[-1], " ".join(notes)


@pytest.mark.parametrize(
    ("form", "steps", "options", "noted"),
    [
        ("channels first", 3, {"channels_first": True}, ""),
        ("channels last", 3, {}, "give --channels-first"),
        ("channels last", 40, {}, "give --window 3"),
        ("flat", 40, {"stride": 10, "validation": noise("int8", 50, 3)}, "40 steps of 3 channels"),
        ("flat", 40, {"stride": 10, "window": 40, "channels_first": False}, ""),
        ("flat, channels first", 40, {"stride": 10, "window": 40, "channels_first": True}, ""),
        ("flat, then conv", 40, {"stride": 10}, ""),
        ("conv", 3, {}, ""),
    ],
)
def test_the_axes_are_shown_or_given_or_else_noted(form, steps, options, noted):
    original, data = series_model("model.onnx", form, steps, CHANNELS), noise("int8", steps, CHANNELS)
    found, notes = run_as_fp32(data, **options)
    np.testing.assert_allclose(found, original(data), 0, 1e-3)
    assert noted in notes and bool(notes) == bool(noted)


def test_window_overrules_a_convolution_whose_channels_are_the_steps():
    original, data = series_model("model.onnx", "conv", CHANNELS, STEPS), noise("int8", STEPS, CHANNELS)
    np.testing.assert_allclose(run_as_fp32(data, window=STEPS)[0], original(data.T), 0, 1e-3)


@pytest.mark.parametrize(("shape", "order"), [((1, 10, 40), (1, 0, 2)), ((1, 3, 20), (2, 0, 1))])
def test_a_recurrent_layer_shows_the_steps(shape, order):
    steps, channels = shape[order[0]], shape[order[2]]
    nodes = [
        helper.make_node("Transpose", ["x"], ["t"], perm=order),
        helper.make_node("RNN", ["t", "w", "u"], ["", "y"], hidden_size=1),
    ]
    weight, data = np.float32(np.linspace(-1, 2, channels) / 3000), noise("int8", steps, channels)
    save_model("model.onnx", shape, nodes, w=weight[None, None], u=np.float32([[[0.5]]]))
    wanted = reduce(lambda state, step: np.tanh(step @ weight + state / 2), data, 0)
    np.testing.assert_allclose(run_as_fp32(data, stride=5)[0].ravel(), [wanted], 0, 1e-5)


@pytest.mark.parametrize(("build", "steps", "error"), [(lstm, 6, 1e-5), (int8_lstm, 5, 0.05)])
def test_tflites_lstm_starts_each_window_from_zeros(build, steps, error, tmp_path):
    build(model := Model())
    path, data = model.save(tmp_path), noise("int8", 4 * steps, CHANNELS)
    sipnn("convert", path, "-o", "slid", "--raw", "int8", "--std", 128, "--stride", 1)
    sipnn("convert", path, "-o", "plain")
    alone = [data[None, at : at + steps] / 128 for at in range(3 * steps + 1)]
    wanted = sipnn_tools.run("plain.param", np.array(alone), reset=True).values
    np.testing.assert_allclose(sipnn_tools.run("slid.param", data).values[steps - 1 :], wanted, 0, error)


def test_a_run_that_is_given_up_leaves_the_window_as_it_was():
    series_model("model.onnx", "conv", STEPS, CHANNELS)
    sipnn(
        "convert",
        "model.onnx",
        "-o",
        "m",
        "--dtype",
        "fp32",
        "--raw",
        "int8",
        "--stride",
        STRIDE,
        "--mean",
        5,
    )
    strides = noise("int8", 6 * STRIDE, CHANNELS).reshape(6, -1).tolist()
    with runtime().load("m.param") as net:
        wanted = list(map(net.predict, strides))
        net.reset()
        for stride, scores in zip(strides, wanted, strict=True):
            net.inputs[0].set(strides[0])
            assert all(net.step() for _ in range(3))
            assert net.predict(stride) == scores


def test_a_log_in_the_models_units_gives_what_its_integers_do():
    original, data = series_model("model.onnx", "conv", STEPS, CHANNELS), noise("int16", STEPS, CHANNELS)
    np.savetxt("g.csv", (data - 100) / 8192, "%.5f", ",")
    np.savetxt("other.csv", data / 8192 * 9.81, "%.5f", ",")
    found, _ = run_as_fp32("g.csv", mean=100, std=8192)
    np.testing.assert_allclose(found, original(data - 100) / 8192, 0, 1e-5)
    assert "in the model's units" in sipnn("run", "m.param", "g.csv").err
    assert "the sensor's own integers" in refusal("run", "m.param", "other.csv")


def test_files_named_after_labels_have_those_classes_and_short_ones_are_noted(tmp_path):
    original, labels = series_model("model.onnx", "conv", STEPS, CHANNELS), ["idle", "Walk", "run"]
    (tmp_path / "logs").mkdir()
    for seed in range(6):
        data = noise("int8", STEPS if seed else STRIDE, CHANNELS, seed)
        best = original(data).argmax() if seed else 0
        np.save(f"logs/{labels[(best + (seed == 1)) % 3].lower()}_{seed}.npy", data)
    _, notes = run_as_fp32("logs", stride=STRIDE, labels=labels, validation="logs")
    assert "Too short to fill the model's window: idle_0.npy" in notes
    assert sipnn_tools.run("m.param", "logs").top_one == 0.8


@pytest.fixture(scope="module")
def cases():
    """For each stem: the pair, the bytes of its runs, and this computer's outputs."""
    found = {}
    # Each raw type as int8, as float, and as the features of one or the other.
    for seed in (seed for seed in range(24) if seed % 8 not in (3, 6)):
        with load_here(pair := random_motion_pair(seed)) as net:
            tensor = net.net.inputs[0]
            data = extremes(tensor.dtype, 3 * tensor.shape[0], tensor.shape[1]).astype(
                NUMPY_TYPES[tensor.dtype]
            )
            runs = [run.tobytes() for run in data.reshape(-1, *tensor.shape)]
            found[str(seed)] = pair, b"".join(runs), [net.run([run])[0] for run in runs]
    return found


def test_the_sources_give_the_same_bits(cases):
    for pair, data, wanted in list(cases.values())[:4]:
        assert run_here(pair, [data[: len(data) // len(wanted)]], compiled=False) == wanted[:1]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("on", "kind"),
    [
        *((on, None) for on in ("unix", "qemu-m0", "qemu-m4", "qemu-rv32", "qemu-xtensa")),
        ("qemu-m4", "viper"),
        ("qemu-m4", "bytecode"),
    ],
)
def test_every_core_hands_the_model_the_same_bits(on, kind, cases):
    if on == "unix" or kind:  # the emulated cores' own code gets every case
        cases = dict(list(cases.items())[::2])
    files = library(on, kind)
    for stem, (pair, data, _) in cases.items():
        files |= {f"{stem}.param": pair.param, f"{stem}.bin": pair.bin, f"{stem}.raw": data}
    with connect(require(on), files) as device:
        device.exec(RUNS)
        for stem, (_, _, wanted) in cases.items():
            assert ask(device, f"outputs({stem!r})") == wanted, stem


def test_argmax_of_a_sensors_input_goes_by_its_integers(tmp_path):
    identity_model(tmp_path / "m.onnx", (2, 2))
    pair = sipnn_tools.convert(tmp_path / "m.onnx", raw="int16", channels_first=False).pair
    with load_here(pair) as loaded:
        loaded.net.inputs[0].set([255, -1, 256, 3])
        assert loaded.net.inputs[0].argmax() == 2
