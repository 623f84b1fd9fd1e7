"""Keep the weights on a W25Q chip with no filesystem, and check them each time that they are read."""

from machine import SPI, Pin

import sipnn

flash = sipnn.SPIFlash(SPI(0, baudrate=20_000_000), Pin(17))
region = sipnn.Region(flash, offset=64 * 1024)

try:
    net = sipnn.load("digits.param", region, verify="always")
except sipnn.DamagedModelError:
    # The chip is blank, or holds another model. Any stream will do: a socket, a UART or a file.
    with open("digits.bin", "rb") as file:
        print("wrote", region.write(file), "bytes")
    net = sipnn.load("digits.param", region, verify="always")

net.predict([1.0 if index % 8 in (3, 4) else 0.0 for index in range(64)])
print(net.labels[net.outputs[0].argmax()])
