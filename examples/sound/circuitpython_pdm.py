"""CircuitPython: listen through a PDM microphone. Convert with `--raw uint16`, and copy this to code.py."""

import audiobusio

import board
import sipnn

net = sipnn.load("listen.param")
heard = sipnn.Trigger(net)
samples = net.inputs[0].data.cast("H")
microphone = audiobusio.PDMIn(board.GP2, board.GP3, sample_rate=16000, bit_depth=16)

while True:
    # PDMIn hears nothing between calls, so each takes a whole clip: convert without --stride.
    if microphone.record(samples, len(samples)) == len(samples):
        net.run()
        if heard():
            print(heard.label)
