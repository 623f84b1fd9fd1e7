"""MicroPython: name the movements that an LIS3DH accelerometer feels. Its FIFO needs a --stride below 32."""

from machine import I2C, Pin

import sipnn

net = sipnn.load("moves.param")
moved = sipnn.Trigger(net, smoothing=3, pause=20)
steps = net.inputs[0]
i2c = I2C(0, sda=Pin(4), scl=Pin(5))
# 100 steps a second; up to 4 g, in 12 bits; use the FIFO; keep its newest 32 steps.
for register, value in (0x20, 0x57), (0x23, 0x18), (0x24, 0x40), (0x2E, 0x80):
    i2c.writeto_mem(0x18, register, bytes([value]))

while True:
    if i2c.readfrom_mem(0x18, 0x2F, 1)[0] & 31 >= steps.shape[0]:  # how many steps wait
        i2c.readfrom_mem_into(0x18, 0x80 | 0x28, steps.data)  # x, y and z of each, in one burst
        net.run()
        if moved():
            print(moved.label)
