import json

import numpy as np
import pytest

import sipnn_tools
from sipnn_tools.board.connection import Emulator
from support.command import refusal, sipnn
from support.device import make_pair, save
from support.interpreters import require
from support.onnx_models import Model
from support.sounds import features_program

MACS = [32 * 32 * 8 * 27, 32 * 32 * 8 * 9, 16 * 16 * 12 * 4 * 9, 12 * 5]


def converted(folder, **options):
    m = Model()
    x = m.Relu(m.Conv(m.input(1, 3, 32, 32), m.weights(8, 3, 3, 3), pads=[1] * 4, name="première"))
    x = m.Conv(x, m.weights(8, 1, 3, 3), pads=[1] * 4, group=8)
    x = m.Conv(x, m.weights(12, 4, 3, 3), pads=[1] * 4, strides=[2, 2], group=2)
    m.MatMul(m.Flatten(m.GlobalAveragePool(x)), m.weights(12, 5))
    samples = np.random.default_rng(0).normal(size=(4, 3, 32, 32)).astype(np.float32)
    return sipnn_tools.convert(m.save(folder), folder / "m", calibration=samples, prune=False, **options)


@pytest.fixture(scope="module")
def plain(tmp_path_factory):
    return converted(tmp_path_factory.mktemp("bench")).paths[0]


def bench(*arguments):
    return json.loads(sipnn("bench", *arguments, "--json").out)


def macs(report):
    return [layer["macs"] for layer in report["layers"] if layer["macs"]]


def test_the_table_names_each_layer_and_totals_them(plain):
    lines = sipnn("bench", plain).out.splitlines()
    assert "microseconds" in lines[1] and "première" in lines[2] and f"{MACS[0]:,}" in lines[2]
    assert lines[-1].split()[0] == "total" and f"{sum(MACS):,}" in lines[-1]


def test_a_float_model_counts_the_same_macs(tmp_path):
    assert macs(bench(converted(tmp_path, dtype="fp32").paths[0])) == MACS


def test_the_host_refuses_other_kernels(plain):
    assert "--on" in refusal("bench", plain, "--kernels", "viper")


@pytest.mark.slow
def test_layers_add_up_to_an_undisturbed_run(plain):
    report = bench(plain, "--on", require("qemu-m4"))
    assert (report["unit"], report["kernels"], macs(report)) == ("instructions", "compiled", MACS)
    assert sum(layer["cost"] for layer in report["layers"]) == pytest.approx(report["cost"], abs=10)
    # No instruction does more than two MACs.
    assert all(layer["cost"] > max(layer["macs"] / 2, 1000) for layer in report["layers"])
    dense = report["layers"][-1]
    assert dense["streamed_bytes"] == 2 * (32 + 4 * 12)

    viper = bench(plain, "--on", "qemu-m4", "--kernels", "viper")
    assert viper["kernels"] == "viper" and viper["cost"] > 3 * report["cost"]


@pytest.mark.slow
def test_a_fused_model_that_takes_rows(tmp_path):
    result = converted(tmp_path, input_rows=True, arena="6K")
    report = bench(result.paths[0], "--on", require("unix"))
    assert (report["unit"], macs(report)) == ("microseconds", MACS)
    assert report["arena_bytes"] == result.arena_size < 32 * 32 * 8


@pytest.mark.slow
def test_a_board_on_a_port_is_timed_and_left_as_it_was(plain):
    counted = bench(plain, "--on", require("qemu-m4"))
    with Emulator("qemu-m4") as board:
        timed = bench(plain, "--on", board.port)
        with board.connect() as device:
            assert device.exec("import os; print(os.listdir())").strip() == "[]"
    # The emulator's clock takes a nanosecond an instruction.
    assert timed["unit"] == "microseconds"
    assert timed["cost"] == pytest.approx(counted["cost"] / 1000, rel=0.05)


@pytest.mark.slow
def test_a_listener_is_counted_once_it_has_a_whole_frame_of_sound(tmp_path):
    """It skips its first two frames, so a first run of one frame would cost next to nothing."""
    one, three = (
        bench(save(make_pair(features_program(frames=frames)), tmp_path), "--on", require("qemu-m4"))
        for frames in (1, 3)
    )
    assert one["cost"] < three["cost"] < 3 * one["cost"]
    assert all(layer["cost"] > 0 for layer in three["layers"])


def test_a_float_input_in_rows_is_not_taken_for_a_cameras_frame(tmp_path):
    m = Model()
    m.Conv(m.Relu(m.Conv(m.input(1, 2, 6, 5, name="x"), m.weights(4, 2, 3, 3))), m.weights(3, 4, 3, 3))
    options = {"calibration": m.weights(20, 2, 6, 5), "keep_float": "x", "input_rows": True}
    made = sipnn_tools.convert(m.save(tmp_path), tmp_path / "m", **options)
    assert made.inputs[0].dtype == "float32" and bench(made.paths[0])["macs"] == made.macs
