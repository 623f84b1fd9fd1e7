"""Recurrent layers and state in bytes give the same bits on every interpreter, however weights arrive."""

import io
from dataclasses import replace
from functools import cache

import numpy as np
import pytest

import sipnn
from sipnn_tools.board.connection import connect
from sipnn_tools.compiler.jit import runtime
from sipnn_tools.graph import ops
from sipnn_tools.graph.evaluate import run_node
from sipnn_tools.graph.model import Node
from sipnn_tools.int8.cells import MAX_FEATURES, MAX_SIZE
from sipnn_tools.int8.grid import Grid
from sipnn_tools.int8.layers import lower_node
from sipnn_tools.int8.layers.blobs import Blob, Blobs
from sipnn_tools.int8.layers.job import Job
from sipnn_tools.program import Port, Program
from support.device import deployed, make_pair, run_here, save
from support.interpreters import require
from support.stream_models import causal_convolutions, converted, one_layer, signal

BUILDS = [
    ("unix", "compiled"),
    ("qemu-m4", "compiled"),
    ("qemu-m4", "viper"),
    ("qemu-m4", "bytecode"),
    ("qemu-m0", "compiled"),
    ("qemu-rv32", "compiled"),
    ("qemu-xtensa", "compiled"),
]
GATES = {"rnn": 1, "gru": 3, "lstm": 4}
X, Y = Grid.of(1 / 64, 100), Grid.of(1 / 127, 128)
STREAM = """
import binascii, micropython, sipnn

def stream(stem):
    with sipnn.load(stem + ".param") as net, open(stem + ".in", "rb") as file:
        print(net.kernels)
        while file.readinto(net.inputs[0].data):
            micropython.heap_lock()
            try:
                net.run()
            finally:
                micropython.heap_unlock()
            print(binascii.hexlify(net.outputs[0].data).decode())
"""


def random_layer(seed):
    rng = np.random.default_rng(seed)
    kind, (steps, features, size) = ("rnn", "gru", "gru", "lstm")[seed % 4], rng.integers(1, 12, 3).tolist()
    shapes = [(GATES[kind] * size, *rest) for rest in ([features], [size], [], [])]
    weights = [np.float32(rng.uniform(-1, 1, shape) / size**0.5) for shape in shapes]
    op = ops.Recurrent(kind, *weights, seed % 3 == 0, seed % 4 != 2, [np.inf, 0.5][seed // 4 % 2])
    first = [np.float32(rng.uniform(-1, 1, (1, size)) * (seed % 5 > 1)) for _ in range(1 + (kind == "lstm"))]
    return op, rng.integers(0, 256, (steps, features), np.uint8), first


def widest_layer(features, size):
    """Its sums are as large as they can be."""
    op = ops.Recurrent(
        "rnn", np.full((size, features), -1e-3), np.full((size, size), -1e-3), *np.ones((2, size))
    )
    return op, np.zeros((1, features), np.uint8), [np.full((1, size), 2, np.float32)]


def program(op, x, first):
    names, out = [f"first {index}" for index in range(len(first))], Blobs()
    node = Node("layer", op, ["x", *names], ["y"])
    grids = dict.fromkeys(["y", *names], Y)
    job = Job(node, {"x": x.shape}, grids, [Blob("x", x.shape, X)], out)
    y = lower_node(replace(job, constants=dict(zip(names, first, strict=True)))).blobs[0]
    ports = [
        [Port(n, blob, shape, "", 1, (1.0,), (0,))]
        for n, blob, shape in (("x", "x", x.shape), ("y", y.name, y.shape))
    ]
    return Program(out.layers, *ports)


@cache
def sequences():
    layers = [*map(random_layer, range(12)), widest_layer(4000, 1), widest_layer(1, 260)]
    windows = [8 if index % 2 else None for index in range(len(layers))]
    return [
        (make_pair(program(*each), window=window), each[1].tobytes())
        for each, window in zip(layers, windows, strict=True)
    ]


@cache
def streams():
    models = [(causal_convolutions, (1, 6, 2)), (one_layer("LSTM", 1, 3, 5), (1, 1, 3))]
    pairs = [converted(write, signal(30, *shape), stateful=True).pair for write, shape in models]
    return [
        (pair, np.random.default_rng(0).bytes(8 * np.prod(shape)))
        for pair, (_, shape) in zip(pairs, models, strict=True)
    ]


def stream_here(package, pair, data, folder):
    with package.load(save(pair, folder)) as net:
        file, outputs = io.BytesIO(data), []
        while file.readinto(net.inputs[0].data):
            net.run()
            outputs.append(net.outputs[0].data.hex())
    return outputs


@pytest.mark.parametrize("seed", range(40))
def test_against_float_with_any_window(seed):
    op, x, first = random_layer(seed)
    whole, sliced = (make_pair(program(op, x, first), window=window) for window in (None, 8))
    (found,) = run_here(whole, [x.tobytes()])
    wanted = Y.places(run_node(Node("", op, [], []), [X.values(x), *first], [])[0])
    assert np.abs(np.frombuffer(found, np.uint8) - wanted.ravel()).max() < 4
    assert run_here(sliced, [x.tobytes()], compiled=seed % 2) == [found]


@pytest.mark.parametrize("shape", [(MAX_FEATURES, 1), (1, MAX_SIZE)])
def test_the_widest_layers(shape):
    op, x, first = widest_layer(*shape)
    (found,) = run_here(make_pair(program(op, x, first)), [x.tobytes()])
    wanted = Y.places(run_node(Node("", op, [], []), [X.values(x), *first], [])[0])
    assert np.abs(np.frombuffer(found, np.uint8) - wanted.ravel()).max() < 1


def test_a_sequence_reads_weights_once_if_they_fit(tmp_path):
    class Counting(io.BytesIO):
        count = 0

        def readinto(self, view):
            self.count += len(view)
            return super().readinto(view)

    counts = []
    for arena in (None, 8192):
        pair = converted(one_layer("GRU", 10, 16, 64), signal(8, 10, 1, 16), arena=arena).pair
        shared = bytearray(1 << 16)  # in which no weights are kept from run to run
        with runtime().load(save(pair, tmp_path), weights := Counting(pair.bin), shared) as net:
            weights.count = 0
            net.run()
            counts.append(weights.count / len(pair.bin))
    assert counts == pytest.approx([1, 10], rel=0.1)


def test_under_cpython(tmp_path):
    for each in streams():
        outputs = stream_here(sipnn, *each, tmp_path)
        assert outputs == stream_here(runtime(), *each, tmp_path) and len(set(outputs)) == 8


@pytest.mark.slow
@pytest.mark.parametrize(("on", "kind"), BUILDS)
def test_on_micropython(on, kind, tmp_path):
    cases = [*sequences(), *streams()]
    files = deployed(require(on), {index: pair for index, (pair, _) in enumerate(cases)}, kind)
    with connect(on, files | {f"{index}.in": data for index, (_, data) in enumerate(cases)}) as device:
        device.exec(STREAM)
        for index, each in enumerate(cases):
            assert device.exec(f"stream('{index}')").split() == [
                kind,
                *stream_here(runtime(), *each, tmp_path),
            ]
