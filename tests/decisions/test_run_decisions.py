"""`sipnn run` on recordings: its firings, its pictures, and the replay of what a board saved."""

import numpy as np
import pytest
import soundfile
from PIL import Image

import sipnn_tools
from sipnn_tools.board.connection import connect
from sipnn_tools.decisions.deciding import decide, net_of
from sipnn_tools.decisions.drawing.figure import draw
from sipnn_tools.decisions.timing import Clock
from support.command import refusal, sipnn
from support.detectors import giving, made_up
from support.device import deployed, save
from support.echoes import echo_pair
from support.interpreters import require
from support.onnx_models import Model
from support.sounds import sweep


@pytest.fixture(scope="module")
def shake(tmp_path_factory):
    """It says "shake" once the mean of channel 0 over 8 steps is above 100. A run takes 4 steps."""
    folder, m = tmp_path_factory.mktemp("shake"), Model()
    mean = m.ReduceMean(m.input(1, 8, 2), [1], keepdims=0)
    m.Softmax(m.Gemm(mean, [[0.0, 1.0], [0.0, 0.0]], [0.0, -100.0]))
    made = sipnn_tools.convert(m.save(folder), folder / "m", raw="int16", stride=4, labels=["idle", "shake"])
    steps = np.zeros((60, 2), np.int16)
    np.save(folder / "still.npy", steps)
    steps[12:20, 0] = steps[40:48, 0] = 150
    np.save(folder / "twice.npy", steps)
    return folder, made.pair


@pytest.fixture(scope="module")
def loud(tmp_path_factory):
    """One score, from 4 frames of sound. A run takes 20 ms."""
    folder, m = tmp_path_factory.mktemp("loud"), Model()
    soundfile.write(folder / "a.wav", np.concatenate([np.zeros(8000), sweep(0.2)]), 16000)
    m.Sigmoid(m.Gemm(m.Flatten(m.input(1, 4, 40)), np.full((160, 1), 0.1, np.float32), [-8.0]))
    made = sipnn_tools.convert(
        m.save(folder),
        folder / "m",
        audio="micro-wake-word",
        stride=2,
        calibration=folder / "a.wav",
        labels=["loud"],
    )
    return folder, made.pair


def rows(*arguments):
    return [line.split() for line in sipnn("run", *arguments).out.splitlines()]


def test_each_firing_is_listed_and_a_quiet_recording_says_so(shake, monkeypatch):
    monkeypatch.chdir(shake[0])
    printed = rows("m.param", "twice.npy", "still.npy")
    assert printed[:4] == [
        ["recording", "fires", "steps", "label", "score"],
        ["twice.npy", "yes", "20", "shake", "1.00"],
        ["twice.npy", "yes", "48", "shake", "1.00"],
        ["still.npy", "no", "8", "shake", "0.00"],
    ]
    assert " ".join(printed[4]) == "With the threshold at 0.8, it fires in 1 of 2 recordings."


@pytest.mark.parametrize(
    "options, times",
    [
        (["--rate", 50], ["0.40", "0.96"]),
        (["--pause", 7], ["20"]),
        (["--smoothing", 2], []),
        (["--ignore", "1", "--pause", 99], ["8"]),
    ],
)
def test_options_are_the_triggers(options, times, shake):
    printed = rows(shake[0] / "m.param", shake[0] / "twice.npy", *options)
    assert [row[2] for row in printed if row[1] == "yes"] == times


@pytest.mark.parametrize(
    "options, cause",
    [
        (["--ignore", "wave"], "the classes are idle, shake"),
        (["--smoothing", 0], "from 1 up"),
        (["--threshold", "nan"], "finite"),
        (["--rate", 0], "above 0"),
        (["--overlap", 0.5], "--detector"),
        (["--show", "a.pdf"], "should end in .png"),
        (["--draw", "a.png"], "takes one photo"),
    ],
)
def test_bad_options_are_refused(options, cause, shake):
    assert cause in refusal("run", shake[0] / "m.param", shake[0] / "twice.npy", *options)


def test_sound_fires_in_seconds_and_a_lone_score_is_named(loud, monkeypatch):
    monkeypatch.chdir(loud[0])
    _, (name, fires, seconds, label, _), *_ = rows("m.param", "a.wav")
    assert (name, fires, label) == ("a.wav", "yes", "loud") and 0.5 < float(seconds) < 0.6
    each = rows("m.param", "a.wav", "--each-run")
    assert len(each) == 36 and each[1][:5] == ["a.wav,", "0.02", "s", "not", "loud"]
    assert [row[3] for row in each if row[1] == seconds] == ["loud"]


def test_a_plain_models_samples_are_one_recording_only_when_asked(tmp_path):
    param = save(echo_pair((1,), labels=["on"]), tmp_path)
    np.save(tmp_path / "x.npy", [[0.0], [0.75], [0.25]])
    assert rows(param, tmp_path / "x.npy")[1:3] == [["0", "not", "on", "0"], ["1", "on", "0.75"]]
    assert rows(param, tmp_path / "x.npy", "--threshold", 0.5)[1] == ["0", "yes", "2", "on", "0.75"]


def test_values_that_are_no_probabilities_are_listed_with_the_reason(tmp_path):
    m = Model()
    m.ReduceMean(m.input(1, 8, 2), [1], keepdims=0)
    sipnn_tools.convert(m.save(tmp_path), tmp_path / "m", raw="int16", stride=4)
    np.save(tmp_path / "x.npy", np.full((16, 2), 50, np.int16))
    outcome = sipnn("run", tmp_path / "m.param", tmp_path / "x.npy", "--show", tmp_path / "x.png")
    assert "give a threshold" in outcome.err and "x.npy, step 16" in outcome.out


def panels(param, data):
    results = sipnn_tools.run(param, data)
    with net_of(results) as net:
        return draw(net, results, decide(results, False), Clock.of(results, None))[0].axes


def test_the_picture_of_sound_has_the_front_ends_features_and_the_scores(loud):
    param, clip = loud[0] / "m.param", loud[0] / "a.wav"
    _, features, scores = panels(param, clip)
    expected = sipnn_tools.features(clip, audio="micro-wake-word")
    assert np.allclose(features.images[0].get_array().T[-len(expected) :], expected)
    assert np.allclose(scores.lines[0].get_ydata(), sipnn_tools.run(param, clip).values[:, 0], atol=1e-3)


def test_the_picture_of_motion_has_each_step_once_and_marks_the_firings(shake):
    _, seen, scores = panels(shake[0] / "m.param", shake[0] / "twice.npy")
    assert np.array_equal([line.get_ydata() for line in seen.lines], np.load(shake[0] / "twice.npy").T)
    assert list(scores.lines[-1].get_xdata()) == [20, 48]


def test_the_picture_of_a_frame_is_the_crop_in_its_colours(tmp_path):
    model = giving(np.array([0.2, 0.8]), tmp_path)
    sipnn_tools.convert(model, tmp_path / "m", camera="60x32:rgb888", mean=[10, 20, 30], std=64)
    frame = np.random.default_rng(0).integers(0, 256, (32, 60, 3), np.uint8)
    (tmp_path / "a.raw").write_bytes(frame.tobytes())
    whole, seen = (
        each.images[0].get_array() for each in panels(tmp_path / "m.param", tmp_path / "a.raw")[:2]
    )
    assert np.array_equal(whole, frame) and np.allclose(seen * 255, frame[:, 10:50], atol=0.01)


@pytest.mark.parametrize("shape", [(1,), (5,), (40, 3), (6, 6), (20, 70), (5, 4, 3), (2, 3, 4, 5)], ids=str)
def test_any_plain_input_and_any_label_can_be_drawn(shape, tmp_path):
    labels = ["$a^$", "_b", "\u732b", "d" * 99, "e"] * (shape == (5,))
    np.save(tmp_path / "x.npy", np.random.default_rng(0).random((1, *shape)))
    param = save(echo_pair(shape, labels=labels), tmp_path)
    outcome = sipnn("run", param, tmp_path / "x.npy", "--show", tmp_path / "x.png")
    assert ("font lacks" in outcome.err) == bool(labels)
    assert np.asarray(Image.open(tmp_path / "x.png").convert("L")).std() > 10


_RECORD = """
import binascii, sipnn

with sipnn.load("m.param") as net, open("sensor", "rb") as sensor, open("fed.raw", "wb") as file:
    data = net.inputs[0].data or bytearray(%d)
    decide = sipnn.%s(net)
    while sensor.readinto(data):
        file.write(data)
        net.run() if net.inputs[0].data else net.run(data)
        found = decide()
        found = found if isinstance(found, bool) else [(box.x, box.y) for box in found]
        print((binascii.hexlify(net.outputs[0].data).decode(), found))
"""


def saved_by_a_board(pair, sensor, path, decision="Trigger", frame=0):
    """The board's outputs and decisions. What it saved is copied to `path`."""
    on = require("qemu-m0")
    with connect(on, deployed(on, {"m": pair}) | {"sensor": sensor}) as device:
        printed = device.exec(_RECORD % (frame, decision))
        path.write_bytes(bytes.fromhex(device.exec("print(open('fed.raw', 'rb').read().hex())")))
    return zip(*map(eval, printed.splitlines()), strict=True)


@pytest.mark.slow
def test_a_recording_that_a_board_saved_replays_with_its_outputs_and_firings(loud, tmp_path):
    param, raw = loud[0] / "m.param", tmp_path / "fed.raw"
    sound = soundfile.read(loud[0] / "a.wav", dtype="int16")[0]
    outputs, fired = saved_by_a_board(loud[1], sound.tobytes(), raw)
    assert tuple(each[0].hex() for each in sipnn_tools.run(param, raw).output_bytes) == outputs
    times = [f"{0.02 * (run + 1):.2f}" for run in np.flatnonzero(fired)]
    assert [row[2] for row in rows(param, raw) if row[1] == "yes"] == times != []


@pytest.mark.slow
def test_frames_that_a_board_saved_replay_with_its_outputs_and_peaks(tmp_path):
    rng, param, raw = np.random.default_rng(0), tmp_path / "m.param", tmp_path / "fed.raw"
    model = giving(made_up("fomo", rng, None).reshape(4, 5, 3) ** 0.5, tmp_path)
    options = {"camera": "48x32:rgb565", "std": 255, "calibration": rng.integers(0, 256, (4, 32, 48, 3))}
    made = sipnn_tools.convert(model, tmp_path / "m", detector="fomo", **options)
    outputs, peaks = saved_by_a_board(made.pair, rng.bytes(2 * 3072), raw, "Detector", 3072)
    assert tuple(each[0].hex() for each in sipnn_tools.run(param, raw).output_bytes) == outputs
    assert [(int(row[-2]), int(row[-1])) for row in rows(param, raw)[1:]] == [*peaks[0], *peaks[1]] != []
