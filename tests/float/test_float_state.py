"""Converted recurrent models on the interpreters: a sequence at once, or a step at a time."""

import numpy as np
import onnxruntime
import pytest

import sipnn_tools
from sipnn_tools.board.connection import connect
from support.device import library, run_there
from support.float_runs import assert_close
from support.interpreters import require
from support.onnx_models import Model

pytestmark = pytest.mark.slow

STEPS = np.random.default_rng(0).normal(size=(4, 1, 3)).astype(np.float32)
CELLS = [("RNN", 1, {}), ("GRU", 3, {"linear_before_reset": 1}), ("GRU", 3, {}), ("LSTM", 4, {})]
STREAM = """
import micropython, sipnn
arena = bytearray(4096)

def stream(stem):
    with sipnn.load(stem + ".param", arena=arena) as net, open("steps", "rb") as file:
        for step in (0, 1, 2, 3, 0):
            arena[:] = b"\\xff" * len(arena)  # as another model would leave it
            file.seek(12 * step)
            file.readinto(net.inputs[0].data)
            micropython.heap_lock()
            if step == 0:
                net.reset()
            net.run()
            micropython.heap_unlock()
            print(*net.outputs[0].tolist())
"""


def reference(path, values):
    session = onnxruntime.InferenceSession(path)
    return session.run(None, {session.get_inputs()[0].name: values})[0].ravel()


def recurrent(folder, kind, gates, options):
    m = Model()
    weights = m.weights(1, 5 * gates, 3), m.weights(1, 5 * gates, 5), m.weights(1, 10 * gates)
    getattr(m, kind)(m.input("T", 1, 3), *weights, hidden_size=5, **options)
    return m.save(folder)


@pytest.mark.parametrize("on", ["unix", "qemu-m4"])
def test_state_lasts_between_runs_until_a_reset(on, tmp_path):
    files, expected = library(require(on)) | {"steps": STEPS.tobytes()}, []
    for index, cell in enumerate(CELLS):
        path = recurrent(tmp_path, *cell)
        pair = sipnn_tools.convert(path, stateful=True).pair
        files |= {f"{index}.param": pair.param, f"{index}.bin": pair.bin}
        expected.append(reference(path, STEPS).reshape(4, 5)[[0, 1, 2, 3, 0]].ravel())
    with connect(on, files) as device:
        device.exec(STREAM)
        results = [np.float32(device.exec(f"stream('{index}')").split()) for index in range(len(CELLS))]
    assert_close(results, expected)


@pytest.mark.parametrize("on", ["qemu-m4", "qemu-rv32"])
def test_a_gru_that_ncnn_lacks_scans_a_sequence(on, tmp_path):
    path = recurrent(tmp_path, "GRU", 3, {})
    pair = sipnn_tools.convert(path, input_shape=(4, 1, 3)).pair
    assert b"\nSipGRU" in pair.param
    (results,) = run_there(require(on), [(pair, [STEPS.tobytes()])], lock=on == "qemu-m4")
    assert_close(results, [reference(path, STEPS)])
