"""MicroPython: print ten seconds of an LIS3DH's readings as a table, to train on."""

import struct

from machine import I2C, Pin

i2c = I2C(0, sda=Pin(4), scl=Pin(5))
# As in accelerometer.py, but the FIFO is emptied first.
for register, value in (0x2E, 0), (0x20, 0x57), (0x23, 0x18), (0x24, 0x40), (0x2E, 0x80):
    i2c.writeto_mem(0x18, register, bytes([value]))

print("x,y,z")
for _ in range(1000):
    while i2c.readfrom_mem(0x18, 0x2F, 1)[0] & 31 == 0:
        pass
    print(*struct.unpack("<3h", i2c.readfrom_mem(0x18, 0x80 | 0x28, 6)), sep=",")
