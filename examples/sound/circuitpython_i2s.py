"""CircuitPython: listen through an I2S microphone, where the build has `audioi2sin`. Copy this to code.py."""

import audioi2sin

import board
import sipnn

net = sipnn.load("listen.param")
heard = sipnn.Trigger(net)
samples = net.inputs[0].data.cast("h")
# Clock, word select and data. An RP2040 keeps 40 ms of sound, so a run must take less than that.
microphone = audioi2sin.I2SIn(board.GP2, board.GP3, board.GP4, bit_depth=32, output_bit_depth=16)

while True:
    microphone.record(samples, len(samples))
    net.run()
    if heard():
        print(heard.label)
