"""The examples for a microphone, on an emulated Cortex-M0+ that hears a recording."""

import runpy
from contextlib import chdir

import numpy as np
import pytest
import soundfile

import sipnn_tools
from sipnn_tools.board.connection import DeviceError, Emulator, connect
from sipnn_tools.board.emulators.flash_image import unpack_image
from sipnn_tools.deploy.install import deploy
from support.boards import ROOT
from support.device import deployed
from support.interpreters import require
from support.sounds import speech

pytestmark = pytest.mark.slow

EXAMPLES = ROOT / "examples/sound"
MICROPHONES = (ROOT / "tests/support/peripherals/microphones.py").read_bytes()
# The real I2S is C, and takes no heap but for its buffer.
BUFFER_ONLY = """
import sys
class I2S:
    RX = MONO = 0
    def __init__(self, bus, ibuf, **settings):
        self.ring, self.reads = bytearray(ibuf), iter(range(9))
    def readinto(self, buffer):
        next(self.reads)
I2S.I2S, I2S.Pin, sys.modules["machine"] = I2S, int, I2S
"""


def heard(device, example, sound, change=("", "")):
    device.put("microphones.py", MICROPHONES)
    device.put("sound.raw", sound.tobytes())
    device.exec(f"import microphones; microphones.plug_in({example.startswith('circuitpython')})")
    with pytest.raises(DeviceError) as ended:
        device.exec((EXAMPLES / example).read_text().replace(*change))
    assert ended.value.cause.startswith("EOFError"), ended.value.cause
    return ended.value.output.split()


def board_with(pair):
    return connect(require("qemu-m0"), deployed("qemu-m0", {"listen": pair}))


@pytest.fixture(scope="module")
def trained(tmp_path_factory):
    folder = tmp_path_factory.mktemp("sound")
    with chdir(folder):
        runpy.run_path(EXAMPLES / "train.py", run_name="__main__")
    return folder


def test_training_reads_files_as_people_have_them(trained, tmp_path):
    read = runpy.run_path(EXAMPLES / "train.py")["read"]
    clap, path = trained / "sounds/clap/0.wav", tmp_path / "a.wav"
    soundfile.write(path, np.outer(soundfile.read(clap)[0], [0, 1]), 16000, "FLOAT")
    assert np.array_equal(read(path), read(clap))
    for size in (0, 44):
        path.write_bytes(clap.read_bytes()[:size])
        with pytest.raises(SystemExit, match=r"a\.wav.* Remove it"):
            read(path)


def listener(trained, **options):
    files = {"calibration": trained / "sounds", "labels": trained / "labels.txt"}
    return sipnn_tools.convert(trained / "sounds.onnx", audio="micro-speech", **files, **options).pair


@pytest.mark.parametrize(
    ("example", "options"),
    [
        ("i2s_microphone.py", {"stride": 5}),
        ("circuitpython_i2s.py", {"stride": 5}),
        ("circuitpython_pdm.py", {"raw": "uint16"}),
    ],
)
def test_each_hears_the_whistle_and_the_clap(trained, example, options):
    assert len((EXAMPLES / example).read_text().splitlines()) <= 20
    room = soundfile.read(trained / "room.wav", dtype="int16")[0]
    with board_with(listener(trained, **options)) as device:
        assert heard(device, example, room) == ["whistle", "clap"]


def test_recorded_words_are_heard_unless_the_buffer_is_too_small(shared):
    labels = ["silence", "unknown", "yes", "no"]
    model = shared / "tflite/micro_speech.tflite"
    pair = sipnn_tools.convert(model, audio="micro-speech", stride=7, labels=labels).pair
    names = ("silence", "yes", "silence", "no", "silence")
    sound = np.concatenate([speech(shared, f"{name}_1000ms") for name in names])
    with board_with(pair) as device:
        assert heard(device, "i2s_microphone.py", sound) == ["yes", "no"]
        device.reset()
        with pytest.raises(AssertionError, match="sound was lost"):
            heard(device, "i2s_microphone.py", sound, ("ibuf=16000", "ibuf=1000"))


@pytest.mark.parametrize("on", ["qemu-m0", "qemu-m4", "qemu-rv32"])
def test_ten_lines_hear_the_wake_word(on, shared, tmp_path):
    assert sum(map(bool, (EXAMPLES / "wake_word.py").read_text().splitlines())) <= 10
    sipnn_tools.convert(shared / "wake_word/hey_jarvis.json", tmp_path / "hey_jarvis", board="pico")
    names = ("hey_jarvis_john_0", "alexa_john_0", "hey_jarvis_ljspeech_1")
    sound = np.concatenate([speech(shared, name) for name in names])
    with Emulator(require(on)) as board:
        deploy(tmp_path / "hey_jarvis.param", port=board.port)
        files = unpack_image(board.flash())
        with board.connect() as device:
            assert heard(device, "wake_word.py", sound) == ["Yes?"] * 2
    with connect(on, files, 64 << 10) as device:
        device.exec(BUFFER_ONLY)
        with pytest.raises(DeviceError, match="StopIteration"):
            device.exec((EXAMPLES / "wake_word.py").read_text())
