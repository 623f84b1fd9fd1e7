"""Copy this to CIRCUITPY after `sipnn deploy digits.param --drive CIRCUITPY`."""

import sipnn

UPRIGHT_STROKE = [1.0 if index % 8 in (3, 4) else 0.0 for index in range(64)]

try:
    with sipnn.load("digits.param") as net:
        net.predict(UPRIGHT_STROKE)
        print(net.labels[net.outputs[0].argmax()])
except sipnn.ModelError as error:
    # Every write to the drive restarts this file, also in the middle of a copy. So will the last one.
    print("no model yet:", error)
