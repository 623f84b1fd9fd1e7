"""For a board: Adafruit's OV7670 driver and the CircuitPython modules that it needs, as an RP2040 has them.

It plays the 160x120 frames in frames.raw, which are big-endian RGB565, and raises EOFError after the last.
"""

import sys


class I2C:
    def __init__(self, scl, sda):
        assert sda % 2 == 0 and scl % 4 == sda % 4 + 1, "no I2C controller has these pins"
        self.pins = [scl, sda]


class OV7670:
    def __init__(self, i2c_bus, data_pins, clock, vsync, href, shutdown=None, reset=None, mclk=None):
        assert data_pins == list(range(data_pins[0], data_pins[0] + 8)), "pins must be sequential"
        assert mclk is not None, "the camera has no clock of its own"
        pins = [clock, vsync, href, mclk]
        pins += i2c_bus.pins + data_pins
        assert len(set(pins)) == len(pins), "a pin is in use"
        self.size = Modules.OV7670_SIZE_DIV8
        self.file = open("frames.raw", "rb")  # noqa: SIM115

    def capture(self, buf):
        assert len(buf) == 2 * (640 >> self.size) * (480 >> self.size) == 2 * 160 * 120
        if self.file.readinto(buf) < len(buf):
            raise EOFError


class Modules:
    I2C, OV7670 = I2C, OV7670
    OV7670_SIZE_DIV4, OV7670_SIZE_DIV8 = 2, 3


for number in range(23):
    setattr(Modules, f"GP{number}", number)
for name in ("board", "busio", "adafruit_ov7670"):
    sys.modules[name] = Modules
