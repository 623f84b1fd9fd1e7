import os
import random
from types import SimpleNamespace

import pytest

from sipnn_tools.board import serial_device
from sipnn_tools.board.connection import DeviceError, Emulator, connect
from sipnn_tools.errors import SipnnError
from support.interpreters import require


def test_files_and_globals(interpreter):
    files = {"lib/pack/__init__.py": b"VALUE = 41", "note.txt": "grüß".encode()}
    with connect(interpreter, files) as device:
        assert device.exec("from pack import VALUE") == ""
        assert device.exec("") == ""
        assert device.exec("print(VALUE + 1); print(open('note.txt').read() + 'é')") == "42\ngrüßé\n"


def test_put_and_get(interpreter):
    data, steps = random.Random(1).randbytes(20_000), []
    with connect(interpreter) as device:
        device.put("a/it's é/data.bin", data, lambda *step: steps.append(step))
        device.put("empty", b"")
        assert device.exec('print(sum(open("a/it\'s é/data.bin", "rb").read()))') == f"{sum(data)}\n"
        assert (device.get("a/it's é/data.bin"), device.get("empty")) == (data, b"")
        with pytest.raises(DeviceError, match=r"cannot read absent .*o such file"):
            device.get("absent")
    assert steps[-1] == (len(data), len(data))


def test_the_board_outlives_an_exception(interpreter):
    with connect(interpreter) as device:
        place = "" if interpreter == "circuitpython" else r"(?s)last\):\n[^\n]*line 2.*"
        with pytest.raises(DeviceError, match=place + "ZeroDivisionError") as caught:
            device.exec("print('before')\n1 / 0")
        assert caught.value.output == "before\n"
        with pytest.raises(DeviceError, match="SyntaxError"):
            device.exec("def (\n" + "x = 1\n" * 5000)
        with pytest.raises(DeviceError, match="MemoryError"):
            device.exec("import micropython\nmicropython.heap_lock()\nbytearray(100)")
        assert device.exec("print([1])") == "[1]\n"


def test_heap_size(interpreter):
    with connect(interpreter, heap=64 << 10) as device:
        assert device.exec("print(len(bytearray(40_000)))") == "40000\n"
        with pytest.raises(DeviceError, match="MemoryError"):
            device.exec("bytearray(70_000)")


def test_timeout(interpreter):
    with connect(interpreter) as device:
        with pytest.raises(DeviceError, match=r"did not finish within 0\.2 s"):
            device.exec("import time; time.sleep(60)", timeout=0.2)
        with pytest.raises(DeviceError, match="lost earlier"):
            device.exec("pass")


def test_crash(interpreter):
    with connect(interpreter) as device, pytest.raises(DeviceError, match=r"hard fault|Segmentation fault"):
        device.exec("@micropython.viper\ndef poke():\n ptr32(0x28000000)[0] = 1\npoke()")


def test_serial_port_by_name_and_busy():
    with Emulator(require("qemu-m4")) as emulator:
        with connect(emulator.port, {"lib/m.py": b"X = 5"}) as device:
            assert device.exec("import m; print(m.X)") == "5\n"
            with pytest.raises(DeviceError, match="is busy"), connect(emulator.port):
                pass
        with connect(emulator.port) as device:
            assert device.exec("print('m' in globals())") == "False\n"


def test_unplugged_cable():
    with Emulator(require("qemu-m4")) as emulator, connect(emulator.port) as device:
        device.exec("import emulator; emulator.cut_after(5)")
        with pytest.raises(DeviceError, match="unplugged"):
            device.put("data", bytes(20_000))


def test_full_filesystem():
    with Emulator(require("qemu-m4"), filesystem=32 << 10) as emulator, emulator.connect() as device:
        with pytest.raises(DeviceError, match=r"cannot write data .*filesystem is full"):
            device.put("data", bytes(40_000))
        assert device.exec("print(1)") == "1\n"
    with pytest.raises(SipnnError, match="cannot store 40000 bytes"):
        Emulator("qemu-m4", {"data": bytes(40_000)}, filesystem=32 << 10)


def test_port_that_does_not_answer(monkeypatch):
    monkeypatch.setattr(serial_device, "_ANSWER_TIMEOUT", 0.1)
    ends = os.openpty()
    with pytest.raises(DeviceError, match="no MicroPython prompt"), connect(os.ttyname(ends[1])):
        pass
    for end in ends:
        os.close(end)


def test_absent_port(tmp_path):
    with pytest.raises(DeviceError, match="there is no serial port"), connect(str(tmp_path / "ttyACM0")):
        pass


def test_auto_takes_the_only_usb_port(monkeypatch, tmp_path):
    ports = [SimpleNamespace(device=str(tmp_path / "built-in"), vid=None, pid=None)]
    monkeypatch.setattr(serial_device.list_ports, "comports", lambda: ports)
    with pytest.raises(DeviceError, match="no board found"), connect("auto"):
        pass
    with Emulator(require("qemu-m4")) as emulator:
        ports.append(SimpleNamespace(device=emulator.port, vid=1, pid=2))
        with connect("auto") as device:
            assert device.port == emulator.port
    ports.append(SimpleNamespace(device=str(tmp_path / "second"), vid=1, pid=2))
    with pytest.raises(DeviceError, match=r"several .*second"), connect("auto"):
        pass


@pytest.mark.parametrize(("on", "remedy"), [("qemu-m4", "make emulators"), ("unix", "MICROPYTHON")])
def test_missing_interpreter(monkeypatch, tmp_path, on, remedy):
    monkeypatch.setenv("SIPNN_CACHE", str(tmp_path))
    monkeypatch.setenv("MICROPYTHON", str(tmp_path / "micropython"))
    with pytest.raises(SipnnError, match=remedy), connect(on):
        pass
