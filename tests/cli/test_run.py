import shutil

import numpy as np
import onnxruntime
import pytest

import sipnn_tools
from sipnn_tools.board import running
from sipnn_tools.board.connection import Emulator
from support.command import DIGITS, refusal, sipnn
from support.interpreters import require
from support.onnx_models import EXPORTS, Model

SAMPLES = np.load(DIGITS / "calibration.npy")


def test_the_output_file_has_a_row_a_sample(tmp_path, digits):
    outcome = sipnn("run", digits, DIGITS / "test.csv", "-o", tmp_path / "out.npy")
    scores = np.load(tmp_path / "out.npy")
    classes = np.loadtxt(DIGITS / "test.csv", delimiter=",", skiprows=1)[:, -1]
    right = np.mean(scores.argmax(1) == classes)
    assert scores.dtype == np.float32 and scores.shape == (50, 10) and right >= 0.96
    assert f"top-1: {right:.1%} of 50" in outcome.out


def test_a_picture_gets_its_label(digits):
    outcome = sipnn("run", digits, DIGITS / "seven.png")
    assert outcome.out.splitlines()[1].split()[:3] == ["seven.png", "7", "seven"]
    assert "scaled to the input's range, 0 to 1" in outcome.err


@pytest.mark.parametrize(("factor", "note"), [(1, None), (255, "were clipped"), (1 / 255, "almost nothing")])
def test_samples_on_another_scale_are_pointed_out(digits, factor, note):
    notes = sipnn_tools.run(digits, SAMPLES[:3] * factor).notes
    assert [note in each for each in notes] == [True] * bool(note)


@pytest.mark.slow
@pytest.mark.parametrize("input_rows", [False, True])
def test_every_interpreter_gives_the_host_s_bits(tmp_path, interpreter, input_rows):
    model = sipnn_tools.convert(
        DIGITS / "digits.onnx", tmp_path / "d", calibration=SAMPLES, input_rows=input_rows
    )
    assert model.inputs[0].in_rows == input_rows
    here, there = (sipnn_tools.run(model.paths[0], SAMPLES[:9], on=on).values for on in ("host", interpreter))
    assert here.tobytes() == there.tobytes() and len({row.tobytes() for row in here}) > 3


@pytest.mark.slow
def test_a_serial_port_is_fed_in_batches_and_left_as_it_was(digits, monkeypatch):
    monkeypatch.setattr(running, "_SERIAL_BATCH", 3 * 64)
    with Emulator(require("qemu-m4"), {"main.txt": b"mine"}) as board:
        there = sipnn_tools.run(digits, SAMPLES[:7], on=board.port).values
        with board.connect() as device:
            assert device.exec("import os; print(os.listdir())").strip() == "['main.txt']"
    assert np.array_equal(there, sipnn_tools.run(digits, SAMPLES[:7]).values)


@pytest.mark.parametrize("on", ["host", pytest.param("unix", marks=pytest.mark.slow)])
def test_several_inputs_and_outputs(tmp_path, on):
    m = Model()
    a, b = m.input(1, 3, name="a"), m.input(1, 3, name="b")
    path = m.save(tmp_path, m.Sub(a, b, outputs=["file"]), m.ReduceSum(m.Mul(a, b), outputs=["é b"]))
    x, y = m.weights(2, 5, 3)
    np.save(tmp_path / "a.npy", x)
    np.savetxt(tmp_path / "b.csv", y, delimiter=";")
    sipnn("convert", path, "-o", tmp_path / "m")
    command = ("run", tmp_path / "m.param", tmp_path / "a.npy", tmp_path / "b.csv")
    sipnn(*command, "--on", on if on == "host" else require(on), "-o", tmp_path / "out.npz")
    with np.load(tmp_path / "out.npz") as saved:
        assert np.allclose(saved["file"], x - y) and np.allclose(
            saved["é b"][:, 0], (x * y).sum(1), atol=1e-6
        )
    assert "output é b" in sipnn(*command).out


@pytest.mark.parametrize("on", ["host", pytest.param("qemu-m4", marks=pytest.mark.slow)])
def test_state_carries_from_sample_to_sample(tmp_path, on):
    path = EXPORTS / "torch_script_step.onnx"
    steps = np.random.default_rng(0).normal(size=(6, 1, 1, 3)).astype(np.float32)
    session = onnxruntime.InferenceSession(path)
    names = [each.name for each in session.get_inputs()]
    hidden = cell = np.zeros((2, 1, 5), np.float32)
    expected = []
    for step in steps:
        y, cell, hidden = session.run(None, dict(zip(names, (step, hidden, cell), strict=True)))
        expected.append(y.ravel())
    sipnn("convert", path, "-o", tmp_path / "m", "--stateful")
    found = sipnn_tools.run(tmp_path / "m.param", steps, on=on if on == "host" else require(on)).values
    assert np.allclose(found, expected, atol=1e-5)


def test_a_stock_pair_runs_and_is_called_unverified(tmp_path, shared):
    stock = shared / "ncnn_stock"
    with np.load(stock / "ic_fp32.npz") as known:
        np.save(tmp_path / "x.npy", known["in0"][:2])
        command = ("run", stock / "ic_fp32.param", tmp_path / "x.npy", "-o", tmp_path / "y.npy")
        assert "unverified" in sipnn(*command, "--input-shape", "32,32,3").err
        assert np.allclose(np.load(tmp_path / "y.npy"), known["out0"][:2], atol=1e-4)


@pytest.mark.slow
def test_a_model_too_big_for_the_board_says_so(tmp_path):
    m = Model()
    m.Relu(m.input(1, 60_000))
    sipnn_tools.convert(m.save(tmp_path), tmp_path / "m", board="unix")
    with pytest.raises(sipnn_tools.SipnnError, match=r"qemu-m4 has no room .* 240\d{3} bytes"):
        sipnn_tools.run(tmp_path / "m.param", np.ones(60_000), on=require("qemu-m4"))


def test_a_failure_is_one_message_and_loses_nothing(tmp_path, digits):
    out, good = tmp_path / "out.npy", DIGITS / "test.csv"
    np.save(out, np.zeros((2, 63)))
    kept = out.read_bytes()
    shutil.copy(digits, tmp_path / "flipped.param")
    weights = bytearray(digits.with_suffix(".bin").read_bytes())
    weights[100] ^= 1
    (tmp_path / "flipped.bin").write_bytes(weights)
    for arguments, message in [
        ([tmp_path / "flipped.param", good], "damaged"),
        ([DIGITS / "digits.onnx", good], "not converted yet"),
        ([tmp_path / "absent.param", good], "there is no file"),
        ([digits, out], "overwrite an input"),
        ([digits, good, good], "come in 2 files"),
        ([digits, good, "--input-shape", "8,8"], "has its own"),
        ([digits, good, "--on", tmp_path / "no port"], "no port"),
    ]:
        assert message in refusal("run", *arguments, "-o", out)
        assert out.read_bytes() == kept


@pytest.mark.parametrize("name", ["7", "seven", "sept", "10"])
def test_a_class_that_the_model_lacks_is_named(tmp_path, digits, name):
    np.savez(tmp_path / "test.npz", x=SAMPLES[:2], y=["7" if name.isdigit() else "seven", name])
    results = sipnn_tools.run(digits, tmp_path / "test.npz")
    told = any(f"Top-1 is not measured, as the class {name!r}" in note for note in results.notes)
    assert told == (results.top_one is None) == (name in ("sept", "10"))
