"""For an emulated board: MicroPython's I2S, and CircuitPython's I2SIn and PDMIn, as an RP2040 has them.

They play sound.raw, which is int16 at 16,000 Hz, and raise EOFError at its end. The sound goes on while the
program works, at the pace of a Pico.
"""

import sys

import emulator

import sipnn

_INSTRUCTIONS_A_SAMPLE = 125_000_000 // 16000 * 2 // 3  # at 1.5 cycles each
_FRAME = 8  # bytes of a buffer that a sample takes: two channels of 32 bits


class _Microphone:
    def __init__(self):
        self.file = open("sound.raw", "rb")  # noqa: SIM115
        self.waiting = 0  # samples
        emulator.start()

    def arrived(self):
        return emulator.stop() // _INSTRUCTIONS_A_SAMPLE

    def play(self, data):
        if self.file.readinto(data) < len(data):
            raise EOFError
        emulator.start()
        return len(data)

    def play_buffered(self, data, room):
        self.waiting += self.arrived()
        assert self.waiting <= room, "the buffer overflowed, and sound was lost"
        self.waiting = max(0, self.waiting - len(data) // 2)
        return self.play(data)


class Pin:
    def __init__(self, number):
        self.number = number


class I2S(_Microphone):
    RX, TX = 0, 1
    MONO, STEREO = 0, 1

    def __init__(self, bus, *, sck, ws, sd, mode, bits, format, rate, ibuf):
        assert bus in (0, 1) and ws.number == sck.number + 1 and sd.number not in (sck.number, ws.number)
        assert (mode, bits, format, rate) == (I2S.RX, 16, I2S.MONO, 16000)
        self.ring = bytearray(ibuf)
        super().__init__()

    def readinto(self, buffer):
        return self.play_buffered(buffer, len(self.ring) // _FRAME)


class I2SIn(_Microphone):
    def __init__(
        self, bit_clock, word_select, data, *, sample_rate=16000, bit_depth=16, output_bit_depth=None
    ):
        assert abs(bit_clock.number - word_select.number) == 1 and data not in (bit_clock, word_select)
        assert (sample_rate, output_bit_depth or bit_depth) == (16000, 16)
        super().__init__()

    def record(self, destination, destination_length):
        return self.play_buffered(destination.bytes_of("h", destination_length), 40 * 16) // 2


class PDMIn(_Microphone):
    def __init__(self, clock_pin, data_pin, *, sample_rate=16000, bit_depth=8):
        assert clock_pin is not data_pin and (sample_rate, bit_depth) == (16000, 16)
        super().__init__()

    def record(self, destination, destination_length):
        self.file.seek(2 * self.arrived(), 1)  # it has no buffer
        data = destination.bytes_of("H", destination_length)
        self.play(data)
        for high in range(1, len(data), 2):
            data[high] ^= 128
        emulator.start()
        return destination_length


class _View:
    """CircuitPython's memoryview, as MicroPython's has no cast()."""

    def __init__(self, data, typecode="B"):
        self.data, self.typecode = data, typecode

    def cast(self, typecode):
        return _View(self.data, typecode)

    def __len__(self):
        return len(self.data) // {"B": 1, "h": 2, "H": 2}[self.typecode]

    def bytes_of(self, typecode, count):
        assert self.typecode == typecode and count <= len(self)
        return self.data[: 2 * count]


def _load_with_casts(param, load=sipnn.load):
    net = load(param)
    net.inputs[0].data = _View(net.inputs[0].data)
    return net


class _Modules:
    I2S, Pin, I2SIn, PDMIn = I2S, Pin, I2SIn, PDMIn
    GP2, GP3, GP4 = Pin(2), Pin(3), Pin(4)


def plug_in(circuitpython):
    for name in ("audiobusio", "audioi2sin", "board") if circuitpython else ("machine",):
        sys.modules[name] = _Modules
    if circuitpython:
        sipnn.load = _load_with_casts
