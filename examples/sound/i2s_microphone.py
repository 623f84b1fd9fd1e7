"""MicroPython: listen through an I2S microphone, such as an INMP441 whose L/R pin is on GND."""

from machine import I2S, Pin

import sipnn

net = sipnn.load("listen.param")
heard = sipnn.Trigger(net)
pins = {"sck": Pin(2), "ws": Pin(3), "sd": Pin(4)}  # on a Pico, ws must be the pin after sck
# The buffer keeps filling during run(). It takes 8 bytes a sample, so this one holds 125 ms.
microphone = I2S(0, mode=I2S.RX, bits=16, format=I2S.MONO, rate=16000, ibuf=16000, **pins)

while True:
    microphone.readinto(net.inputs[0].data)
    net.run()
    if heard():
        print(heard.label)
