import subprocess
import sys

import pytest

from sipnn_tools import SipnnError, inspection
from sipnn_tools.cli.values import parse_numbers, parse_shapes
from support.command import DIGITS, attempt, sipnn
from support.interpreters import require


def test_help_imports_nothing_heavy():
    code = "import sys, sipnn_tools.cli; print(*{'numpy', 'onnx', 'llvmlite', 'mpremote'} & {*sys.modules})"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == ""


@pytest.mark.parametrize(
    ("command", "flags"),
    [
        ("inspect", "--json"),
        ("convert", "-o --calibration --dtype --board --arena --flash --input-rows --no-prune --outputs"),
        ("run", "-o --on"),
        ("build", "--board -o --kernels"),
        ("deploy", "--port --drive"),
        ("bench", "--on --json"),
    ],
)
def test_the_fixed_interface(command, flags):
    assert set(flags.split()) <= set(sipnn(command, "--help").out.replace(",", " ").split())


def test_boards_are_listed():
    names = [line.split()[0] for line in sipnn("boards").out.splitlines()]
    assert {"generic", "pico", "unix", "qemu-m4", "qemu-m0", "qemu-rv32"} <= set(names)


def test_an_unforeseen_failure_is_one_line_too(monkeypatch):
    monkeypatch.setattr(inspection, "inspect", lambda *_, **__: 1 / 0)
    outcome = attempt("inspect", "model.onnx")
    assert outcome.status == 1 and outcome.err.count("\n") == 1 and "ZeroDivisionError" in outcome.err
    monkeypatch.setenv("SIPNN_TRACEBACK", "1")
    with pytest.raises(ZeroDivisionError):
        attempt("inspect", "model.onnx")


@pytest.mark.parametrize("text", ["1,3,96", "1x3x96", "[1, 3, 96]", "(1, 3, 96,)", "1 3 96"])
def test_shapes_as_people_type_them(text):
    assert parse_shapes([text, f"a=b:0={text}"]) == {"": (1, 3, 96), "a=b:0": (1, 3, 96)}


@pytest.mark.parametrize("texts", [["1,-1"], ["1,0"], ["N,3"], [""], ["1.5"], ["1", "2"]])
def test_bad_shapes_are_refused(texts):
    with pytest.raises(SipnnError, match="--input-shape"):
        parse_shapes(texts)


def test_numbers_as_people_type_them():
    assert parse_numbers("--mean", "[123.5, 116, 1e2]") == [123.5, 116, 100]
    with pytest.raises(SipnnError, match="--mean '1/255'"):
        parse_numbers("--mean", "1/255")


@pytest.mark.slow
def test_the_demo_reads_digits():
    require("unix")
    last = subprocess.check_output([sys.executable, DIGITS / "demo.py"], text=True).splitlines()[-1]
    assert int(last.split()[0]) >= 48 and "of 50" in last
