"""From an original model to a board: `sipnn deploy MODEL`, and `sipnn build MODEL` with a copy by hand."""

import wave

import pytest

from sipnn_tools.board.connection import Emulator
from sipnn_tools.board.emulators.flash_image import unpack_image
from sipnn_tools.deploy.room import board_on_port
from sipnn_tools.host_runtime.net import load_here
from support.boards import answer_of, ask, conv_pair, dense_pair, expected
from support.command import DIGITS, refusal, sipnn
from support.device import save
from support.interpreters import require

ORIGINAL = DIGITS / "digits.onnx"
INT8 = "--calibration", DIGITS / "calibration.npy", "--labels", DIGITS / "labels.txt"
LISTEN = """
import sipnn
net = sipnn.load("hey_jarvis.param")
heard = sipnn.Trigger(net)
for name in "hey_jarvis", "alexa":
    net.reset()
    heard.reset()
    with open(name + ".pcm", "rb") as microphone:
        while microphone.readinto(net.inputs[0].data):
            net.run()
            if heard():
                print(name, heard.label, net.kernels)
"""


def files_in(folder):
    return {
        path.relative_to(folder).as_posix(): path.read_bytes() for path in folder.rglob("*") if path.is_file()
    }


@pytest.mark.parametrize("board", [(), ("--board", "pico")])
def test_a_build_for_no_named_board_says_which_cannot_load_it(tmp_path, board):
    done = sipnn("build", save(dense_pair(1), tmp_path), *board, "-o", tmp_path / "out")
    assert ("Give --board" in done.err) == (not board)


@pytest.mark.slow
def test_deploy_converts_for_the_board_that_it_finds(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with Emulator(require("qemu-m4"), {"notes.txt": bytes(100_000)}, 96 << 10, filesystem=512 << 10) as board:
        before = board_on_port(board.port, "digits", None, None)
        assert 88 << 10 < before.heap <= 96 << 10 and before.filesystem == (512 - 100) << 10
        done = sipnn("deploy", ORIGINAL, *INT8, "--port", board.port)
        assert "int8" in done.out and "agree" in done.out and "load('digits.param')" in done.out
        assert f"for board {board.port}\n" in done.out and not files_in(tmp_path)
        # The model and its runtime would be replaced, so the next deploy has as much room as this one had.
        assert abs(board_on_port(board.port, "digits", None, None).filesystem - before.filesystem) <= 8192
        assert board_on_port(board.port, "other", None, None).filesystem < before.filesystem - 24_000

        sipnn("deploy", ORIGINAL, *INT8, "--port", board.port, "-o", "kept/v1.2", "--arena", "3K")
        assert unpack_image(board.flash())["v1.2.bin"] == (tmp_path / "kept/v1.2.bin").read_bytes()
        message = refusal("deploy", ORIGINAL, *INT8, "--port", board.port, "--reserve", "80K")
        assert "arena" in message and "--reserve 80 KiB" in message


@pytest.mark.slow
def test_a_full_board_is_refused_with_its_own_figures():
    with Emulator(require("qemu-m4"), {"log": bytes(400_000)}, filesystem=512 << 10) as board:
        assert "beside the runtime" in refusal("deploy", ORIGINAL, "--port", board.port)
        assert list(unpack_image(board.flash())) == ["log"]


@pytest.mark.parametrize("command", ["deploy", "build"])
@pytest.mark.parametrize("option", [("--arena", "4K"), ("--no-prune",), ("--stride", "0"), ("--header", "0")])
def test_options_for_converting_are_refused_with_a_converted_model(command, option, tmp_path):
    where = ("-o", tmp_path / "out") if command == "build" else ("--port", "unix")
    message = refusal(command, save(dense_pair(1), tmp_path), *where, *option)
    assert f"converted already, so {option[0]} would" in message and not (tmp_path / "out").exists()


def test_what_is_missing_is_named(tmp_path):
    assert "no file" in refusal("deploy", tmp_path / "lost.onnx", "--port", "unix")
    assert "no model for --arena" in refusal("build", "-o", tmp_path, "--arena", "4K")


def test_a_drive_says_which_heap_it_assumes(tmp_path):
    (tmp_path / "boot_out.txt").write_text("Adafruit CircuitPython 10.3.1 on 2026-08-21; Pico with rp2040\n")
    assert "166 KiB is assumed" in sipnn("deploy", ORIGINAL, *INT8, "--drive", tmp_path).err
    assert (tmp_path / "digits.param").exists() and (tmp_path / "lib/sipnn/packs.json").exists()


@pytest.mark.slow
def test_a_built_folder_runs_when_it_is_copied_onto_a_board(tmp_path):
    folder = tmp_path / "out"
    said = sipnn("build", ORIGINAL, *INT8, "--board", "pico", "-o", folder).out
    assert "digits.bin, digits.param, digits.snap, sipnn" in said
    assert sum(map(len, files_in(folder).values())) < 100_000
    sipnn("build", save(conv_pair(), tmp_path), "--board", "pico", "-o", folder)
    old_copy = {"lib/sipnn/__init__.py": b"raise ValueError"}
    with Emulator(require("qemu-m0"), old_copy | files_in(folder)) as board:
        assert answer_of(board) == expected(conv_pair())
        with board.connect() as device:
            device.exec("import sipnn\nnet = sipnn.load('digits.param')")
            assert ask(device, "net.kernels, len(net.predict([0] * 64)), net.labels[7]") == (
                "compiled",
                10,
                "seven",
            )


@pytest.mark.slow
@pytest.mark.parametrize("command", ["build", "deploy"])
def test_one_command_makes_a_fresh_board_hear_its_wake_word(command, shared, tmp_path):
    manifest, files = shared / "wake_word/hey_jarvis.json", {}
    for word in ("hey_jarvis", "alexa"):
        with wave.open(str(shared / f"speech/{word}_john_0.wav")) as sound:
            files[f"{word}.pcm"] = sound.readframes(sound.getnframes())
    if command == "build":
        sipnn("build", manifest, "--board", "pico", "-o", tmp_path)
    with Emulator(require("qemu-m0"), files | files_in(tmp_path)) as board:
        if command == "deploy":
            sipnn("deploy", manifest, "--port", board.port)
        with board.connect() as device:
            assert device.exec(LISTEN).splitlines() == ["hey_jarvis Hey Jarvis compiled"]


@pytest.mark.slow
def test_one_command_leaves_room_for_a_cameras_frame(shared, tmp_path):
    camera = "--camera", "160x120:rgb565", "--mean", "127.5", "--std", "127.5"
    with Emulator(require("qemu-m4"), heap=160 << 10) as board:
        original = shared / "tflite/person_detect.tflite"
        done = sipnn("deploy", original, *camera, "--port", board.port, "-o", tmp_path / "person")
        assert "room" not in done.err
        with board.connect() as device:
            device.exec("import sipnn\nframe = bytearray(b'sipnn' * 7680)\nnet = sipnn.load('person.param')")
            scores = ask(device, "net.run(frame), bytes(net.outputs[0].data)")[1]
    with load_here(tmp_path / "person.param") as net:
        assert net.run([b"sipnn" * 7680]) == [scores]


@pytest.mark.parametrize("path", ["sipnn/net.py", "sipnn/notes.txt"])
def test_a_model_is_not_built_among_other_files(tmp_path, path):
    (tmp_path / "out/sipnn").mkdir(parents=True)
    (tmp_path / "out" / path).write_text("mine")
    assert "choose another folder" in refusal("build", save(dense_pair(1), tmp_path), "-o", tmp_path / "out")
    assert files_in(tmp_path / "out") == {path: b"mine"}
