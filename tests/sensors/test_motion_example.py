"""examples/motion, on an emulated board with a software model of the accelerometer."""

import runpy
from contextlib import chdir
from pathlib import Path

import numpy as np
import pytest

import sipnn_tools
from sipnn_tools.board.connection import DeviceError, connect
from support.boards import ROOT
from support.device import deployed
from support.interpreters import require

pytestmark = pytest.mark.slow

EXAMPLES = ROOT / "examples" / "motion"
MACHINE = {"lib/accelerometer.py": (ROOT / "tests/support/peripherals/accelerometer.py").read_bytes()}
COMMON = {"raw": "int16", "stride": 20, "board": "pico"}


def printed_by(example, steps, files):
    files = files | MACHINE | {"steps.raw": steps.astype("<i2").tobytes()}
    with connect(require("qemu-m0"), files) as device:
        device.exec("import sys, accelerometer; sys.modules['machine'] = accelerometer")
        try:
            return device.exec((EXAMPLES / example).read_text("utf-8")).split()
        except DeviceError as error:
            assert error.cause.startswith("EOFError"), error
            return error.output.split()


def trained(folder):
    with chdir(folder):
        runpy.run_path(str(EXAMPLES / "train.py"), run_name="__main__")
        network = {"calibration": "recordings", "std": 8192, "labels": Path("labels.txt")}
        return [
            sipnn_tools.convert("forest.onnx", features="mean,std,bands4", window=100, **COMMON).pair,
            sipnn_tools.convert("network.onnx", **network, **COMMON).pair,
        ]


def named(pair, steps):
    return printed_by("accelerometer.py", steps, deployed("qemu-m0", {"moves": pair}))


def test_both_models_name_each_synthetic_movement_once(tmp_path):
    for pair in trained(tmp_path):
        steps = np.loadtxt(tmp_path / "session.csv", delimiter=",", skiprows=1)
        assert named(pair, steps) == ["shake", "circle"]


def test_both_models_name_real_exercises(tmp_path, shared):
    with np.load(shared / "exercises" / "recordings.npz") as data:
        x, y = data["x"], data["y"]
    played = np.unique(y, return_index=True)[1]
    for index in set(range(len(x))) - set(played):
        (folder := tmp_path / "recordings" / str(y[index])).mkdir(parents=True, exist_ok=True)
        np.savetxt(folder / f"{index}.csv", x[index], "%d", ",", header="x,y,z", comments="")
    for pair in trained(tmp_path):
        found = named(pair, np.concatenate(x[played]))
        # Each lasts ten seconds. A window at the start, or across two of them, may be taken for another.
        assert list(dict.fromkeys(found[1:])) == y[played].tolist()


def test_the_recorder_prints_a_table_of_every_step():
    steps = np.random.default_rng(0).integers(-2048, 2048, (1010, 3)) * 16
    header, *rows = printed_by("record.py", steps, {})
    assert header == "x,y,z" and np.array_equal(np.loadtxt(rows, delimiter=","), steps[:1000])


@pytest.mark.parametrize("example", ["accelerometer.py", "record.py"])
def test_it_is_short(example):
    assert len((EXAMPLES / example).read_text("utf-8").splitlines()) <= 20
