"""Save what the board feeds its model, for `sipnn run digits.param fed.raw`."""

import sipnn

DRAWING = ".######. .....##. ....##.. ..#####. ...##... ...#.... ..##.... ..#....."

with sipnn.load("digits.param") as net, open("fed.raw", "wb") as file:
    # A mistake to find: the model was trained on white ink, and this is black.
    net.inputs[0].set([0.0 if mark == "#" else 1.0 for mark in DRAWING.replace(" ", "")])
    file.write(net.inputs[0].data)  # before run(), which may overwrite it
    net.run()
    print(net.labels[net.outputs[0].argmax()])
