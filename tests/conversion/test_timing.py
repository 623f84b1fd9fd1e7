"""The estimates of time in `convert` and `bench`. Counts of emulated instructions are exact, not timed."""

import json

import pytest

from sipnn_tools import SipnnError, convert
from sipnn_tools.board.clock import rough_time
from sipnn_tools.board.profiles import load_board
from support.command import DIGITS, refusal, sipnn
from support.interpreters import require
from support.onnx_models import Model
from support.sounds import sweep

MODEL, SAMPLES = DIGITS / "digits.onnx", DIGITS / "calibration.npy"


def profile(folder, last_line, cpu="cortex-m0"):
    path = folder / "mine.toml"
    path.write_text(f'description = "x"\ncpu = "{cpu}"\nheap = "200K"\nfilesystem = "1M"\n{last_line}\n')
    return path


def test_the_time_follows_the_clock_and_needs_one(tmp_path):
    slow, quick = (convert(MODEL, board=profile(tmp_path, f"mhz = {mhz}")).timing for mhz in (50, 200))
    assert slow.instructions == quick.instructions and slow.seconds == pytest.approx(4 * quick.seconds)
    printed = sipnn("convert", MODEL, "-o", tmp_path / "m", "--board", profile(tmp_path, "")).out
    assert "instructions a run. For a time, add mhz" in printed
    assert convert(MODEL, board="unix").timing is None


@pytest.mark.parametrize("value", ['"125"', "125_000_000", "0", "true", "nan"])
def test_a_clock_that_is_not_in_megahertz_is_refused(tmp_path, value):
    with pytest.raises(SipnnError, match="megahertz"):
        load_board(profile(tmp_path, f"mhz = {value}"))


@pytest.mark.parametrize(("seconds", "text"), [(0.1262, "130 ms"), (0.00034, "0.34 ms"), (0.999, "1 s")])
def test_a_time_has_two_digits(seconds, text):
    assert rough_time(seconds) == text


@pytest.mark.slow
@pytest.mark.parametrize("options", [["--calibration", SAMPLES], []], ids=["int8", "fp32"])
def test_convert_and_bench_roughly_agree(tmp_path, options):
    require("qemu-m0")
    printed = sipnn("convert", MODEL, "-o", tmp_path / "m", "--board", "pico", *options).out
    milliseconds = float(printed.split("an estimate: about ")[1].split(" ms a run at 125 MHz")[0])
    costs = json.loads(sipnn("bench", tmp_path / "m.param", "--board", "pico", "--json").out)
    assert (costs["on"], costs["board"]) == ("qemu-m0", "pico")
    assert milliseconds == pytest.approx(1000 * costs["estimated_seconds"], rel=0.35)


def test_a_listener_that_would_be_busy_keeps_its_weights_in_ram(tmp_path):
    m = Model()
    m.MatMul(m.Relu(m.MatMul(m.input(1, 40), m.weights(40, 900))), m.weights(900, 9))
    options = {"audio": "micro-wake-word", "calibration": sweep(), "prune": False}
    idle, busy = (
        convert(m.save(tmp_path), board=profile(tmp_path, f"mhz = {mhz}"), **options) for mhz in (600, 100)
    )
    assert busy.arena_size > 45000 > 2 * idle.arena_size and busy.heap_left >= 16000
    assert busy.timing.instructions < 0.8 * idle.timing.instructions
    assert f"--arena {idle.arena_size} spares heap" in "".join(busy.notes)


def test_bench_refuses_to_count_on_another_cpu(tmp_path):
    param = convert(MODEL, tmp_path / "m").paths[0]
    assert "counts on qemu-m0" in refusal("bench", param, "--board", "pico", "--on", "qemu-m4")
    assert "--on PORT" in refusal("bench", param, "--board", profile(tmp_path, "", "cortex-m3"))
