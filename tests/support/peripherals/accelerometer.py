"""For a board: MicroPython's I2C, with an LIS3DH on the bus, after ST's data sheet (17530) and its driver.

It plays steps.raw, which is int16 x, y and z, and raises EOFError at its end. A step passes at each poll.
"""

CTRL_REG1, CTRL_REG4, CTRL_REG5, FIFO_CTRL_REG, FIFO_SRC_REG = 0x20, 0x23, 0x24, 0x2E, 0x2F
OUT_X_L, OUT_Z_H = 0x28, 0x2D
ADDRESS, INCREMENT, DEPTH = 0x18, 0x80, 32
BYPASS, STREAM = 0, 2


class Pin:
    def __init__(self, number):
        self.number = number


class I2C:
    def __init__(self, bus, *, scl, sda, freq=400000):
        assert (sda.number % 4, scl.number % 4) == (2 * bus, 2 * bus + 1), "not an RP2040's pins for that bus"
        self.registers = {CTRL_REG1: 7, CTRL_REG4: 0, CTRL_REG5: 0, FIFO_CTRL_REG: 0}
        self.fifo = []
        self.file = open("steps.raw", "rb")  # noqa: SIM115

    def writeto_mem(self, address, register, data):
        assert address == ADDRESS and register in self.registers
        (self.registers[register],) = data
        if self.registers[FIFO_CTRL_REG] >> 6 == BYPASS:
            self.fifo.clear()

    def readfrom_mem(self, address, register, count):
        data = bytearray(count)
        self.readfrom_mem_into(address, register, data)
        return bytes(data)

    def readfrom_mem_into(self, address, register, data):
        assert address == ADDRESS
        step, register = register >> 7, register & ~INCREMENT
        if register == FIFO_SRC_REG:
            self._measure()
        for index in range(len(data)):
            data[index] = self._read(register)
            # With the FIFO on, a burst goes round the six output registers.
            register = OUT_X_L if step and register == OUT_Z_H else register + step

    def _measure(self):
        rate, low_power, axes = self._field(CTRL_REG1, 4, 4), self._field(CTRL_REG1, 3, 1), 7
        assert (rate, low_power, self._field(CTRL_REG1, 0, 3)) == (5, 0, axes), "not 100 Hz on three axes"
        assert self._field(CTRL_REG4, 3, 4) == 0b0011, "not little-endian, 4 g and high resolution"
        assert self._field(CTRL_REG5, 6, 1) and self._field(FIFO_CTRL_REG, 6, 2) == STREAM, "no stream"
        self.fifo.append(self.file.read(6))
        if not self.fifo[-1]:
            raise EOFError
        assert len(self.fifo) <= DEPTH, "steps were lost"

    def _read(self, register):
        count = len(self.fifo)
        if register == FIFO_SRC_REG:
            return (count == DEPTH) << 6 | (count == 0) << 5 | min(count, DEPTH - 1)
        assert OUT_X_L <= register <= OUT_Z_H and count, "a step that has not been measured was read"
        return (self.fifo.pop(0) if register == OUT_Z_H else self.fifo[0])[register - OUT_X_L]

    def _field(self, register, lowest, bits):
        return self.registers[register] >> lowest & (1 << bits) - 1
