"""Read a digit. After `sipnn deploy digits.param`: `mpremote run examples/first_prediction.py`."""

import sipnn

DRAWING = """
.######.
.....##.
....##..
..#####.
...##...
...#....
..##....
..#.....
"""

with sipnn.load("digits.param") as net:
    scores = net.predict([1.0 if mark == "#" else 0.0 for mark in "".join(DRAWING.split())])
    best = net.outputs[0].argmax()
    print(f"{net.labels[best]}, with a score of {scores[best]:.2f} and {net.kernels} kernels")
