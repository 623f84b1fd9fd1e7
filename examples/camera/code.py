"""An OV7670 on a Pico with CircuitPython. docs/tutorial-camera.md has the wiring and the steps."""

import busio
from adafruit_ov7670 import OV7670, OV7670_SIZE_DIV4

import board
import sipnn

frame = bytearray(160 * 120 * 2)  # first, while the heap is in one piece
net = sipnn.load("scene.param")  # converted with --camera 160x120:rgb565be
seen = sipnn.Trigger(net)
data = [board.GP12, board.GP13, board.GP14, board.GP15, board.GP16, board.GP17, board.GP18, board.GP19]
bus = busio.I2C(board.GP9, board.GP8)
camera = OV7670(bus, data, clock=board.GP11, vsync=board.GP7, href=board.GP21, mclk=board.GP20)
camera.size = OV7670_SIZE_DIV4  # 160 x 120
while True:
    camera.capture(frame)
    net.run(frame)
    if seen():
        print(seen.label)
