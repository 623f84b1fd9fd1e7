"""A row that would take long is done in several steps, each with some of the weights that are at hand."""

import numpy as np
import pytest

from sipnn_tools.board.connection import connect
from support.device import deployed, run_here
from support.interpreters import require
from support.stream_models import converted, signal

STEPS = """
import emulator, sipnn

def steps(mapped):
    weights = emulator.spare_ram()
    weights = weights[: open("model.bin", "rb").readinto(weights)] if mapped else None
    with sipnn.load("model.param", weights) as net:
        for _ in range(7):  # a run that is abandoned in mid-layer leaves nothing behind
            net.step()
        net.reset()
        open("input", "rb").readinto(net.inputs[0].data)
        count = 1
        while net.step():
            count += 1
        print(count, bytes(net.outputs[0].data).hex())
"""


def convolutions(m):
    x = m.Relu(m.Conv(m.input(1, 32, 2, 40), m.weights(42, 32, 3, 3), pads=[1] * 4))
    return [m.Conv(x, m.weights(42, 1, 1, 31), pads=[0, 15, 0, 15], group=42)]


def dense(m):
    return [m.Gemm(m.input(1, 1500), m.weights(1500, 700))]


# A step is allowed about 170,000 MACs on this core. Whole rows would take 4 steps, or 1.
@pytest.mark.slow
@pytest.mark.parametrize(
    ("write", "shape", "options", "fewest"),
    [
        (convolutions, (1, 32, 2, 40), {"arena": "40K"}, 8),
        (convolutions, (1, 32, 2, 40), {"arena": "40K", "flash": "13K"}, 8),
        (dense, (1, 1500), {}, 7),
    ],
)
def test_steps_stay_short_and_give_the_same_bytes(write, shape, options, fewest):
    pair = converted(write, signal(4, *shape), **options).pair
    assert (b" 27=1" in pair.param) == ("flash" in options)  # weights of 4 bits
    data = np.random.default_rng(0).bytes(int(np.prod(shape)))
    expected = run_here(pair, [data], compiled=False)[0]  # bytecode takes all the weights that are at hand
    with connect(require("qemu-m0"), deployed("qemu-m0", {"model": pair}) | {"input": data}) as device:
        device.exec(STEPS)
        for mapped in (False, True):
            count, output = device.exec(f"steps({mapped})").split()
            assert bytes.fromhex(output) == expected and int(count) >= fewest


STRETCHES = """
import emulator, sipnn

weights = emulator.spare_ram()
net = sipnn.load("model.param", weights[: open("model.bin", "rb").readinto(weights)])
proceed, counts = net._proceed, []

def counted(*arguments):
    emulator.start()
    due = proceed(*arguments)
    counts.append(emulator.stop())
    return due

net._proceed = counted
net.inputs[0].data[:] = b"?" * len(net.inputs[0].data)
net.run()
print(max(counts))
"""


def float_convolution(m):
    return [m.Conv(m.input(1, 64, 3, 18), m.weights(8, 64, 3, 3))]


@pytest.mark.slow
@pytest.mark.parametrize(
    ("write", "calibration", "dtype"),
    [(dense, signal(4, 1, 1500), "int8"), (float_convolution, None, "fp32")],
)
def test_a_run_returns_to_the_interpreter_often(write, calibration, dtype):
    pair = converted(write, calibration, dtype=dtype).pair
    with connect(require("qemu-m0"), deployed("qemu-m0", {"model": pair})) as device:
        assert int(device.exec(STRETCHES)) < 700_000
