from machine import I2S, Pin

import sipnn

net = sipnn.load("hey_jarvis.param")
heard = sipnn.Trigger(net)
mic = I2S(0, sck=Pin(2), ws=Pin(3), sd=Pin(4), mode=I2S.RX, bits=16, format=I2S.MONO, rate=16000, ibuf=4096)
while True:
    mic.readinto(net.inputs[0].data)
    net.run()
    if heard():
        print("Yes?")
