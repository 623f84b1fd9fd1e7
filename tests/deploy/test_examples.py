"""The examples that need hardware, on an emulated board with a stand-in for `machine`."""

import pytest

from sipnn_tools.board.connection import DeviceError, connect
from support.boards import ROOT, W25Q, as_files, ask, digits_pair
from support.device import library
from support.interpreters import require

SENSOR = """
import sys, time

class machine:
    frames = blinks = 0

    class Pin:
        OUT = 1
        def __init__(self, number, mode): pass
        def value(self, level=None): machine.blinks += level is not None

    class I2C:
        def __init__(self, number): pass
        def readfrom_mem_into(self, address, register, view):
            if machine.frames == 2:
                raise OSError("unplugged")
            machine.frames += 1
            view[:] = bytes([0, 0, 0, 255, 255, 0, 0, 0] * 8)
            machine.blinks = 0
            time.sleep_ms(25)  # so that a blink falls due during the run

sys.modules["machine"] = machine
show = print
print = lambda label: show(label, machine.blinks > 0)
"""
FLASH = """
import sys, w25q

chip = w25q.Chip(memoryview(bytearray(1 << 17)))

class machine:
    SPI = lambda number, baudrate: w25q.MachineSPI(chip)
    Pin = lambda number: w25q.Pin(chip)

sys.modules["machine"] = machine
"""


@pytest.fixture
def device():
    with connect(
        require("qemu-m4"), library("qemu-m4") | W25Q | as_files(digits_pair(), "digits"), 400 << 10
    ) as device:
        yield device


def example(name):
    return (ROOT / "examples" / name).read_text()


def test_other_tasks_run_during_the_sensor_loops_inference(device):
    device.exec(SENSOR)
    with pytest.raises(DeviceError, match="unplugged") as ended:
        device.exec(example("sensor_loop.py"))
    assert ended.value.output == "one True\n" * 2


def test_spi_flash_is_written_once_and_then_used(device):
    device.exec(FLASH)
    assert device.exec(example("spi_flash.py")) == f"wrote {len(digits_pair().bin)} bytes\none\n"
    device.exec("import os; os.remove('digits.bin')")
    assert device.exec(example("spi_flash.py")) == "one\n"
    assert ask(device, "chip.erases") == 2
