"""Pruning removes what no input can make matter, and nothing else."""

import numpy as np
import pytest

from sipnn.record import SHAPE
from sipnn_tools.graph.evaluate import evaluate
from sipnn_tools.int8.bounds import find_bounds
from sipnn_tools.int8.grid import Grid
from sipnn_tools.passes import channels_last
from support.onnx_models import Model
from support.quantising import conv, dense, draw, error, quantise, read, run, run_float
from support.random_models import RandomModel


def widths(result):
    return [layer.params[SHAPE][-1] for layer in result.program.layers if layer.macs]


def fading(m, x, inputs, live, biases):
    """A pointwise layer whose channels after the first `live` hardly depend on the input."""
    weight = m.weights(live + len(biases), inputs, 1, 1)
    weight[live:] *= 1e-7
    return m.Relu(m.Conv(x, weight, np.float32([0.1] * live + biases)))


def test_dead_and_constant_channels_go_into_biases(tmp_path):
    m = Model()
    x = fading(m, m.input(1, 3, 6, 6), 3, 7, [0, -1, 2] * 3)
    x = m.MaxPool(m.Tanh(m.Conv(x, m.weights(16, 1, 3, 3), group=16)), kernel_shape=[2, 2], strides=[2, 2])
    dense(m, m.Flatten(x), 64, 5)
    graph = read(m.save(tmp_path))
    pruned, whole = quantise(graph), quantise(graph, prune=False)
    assert (widths(pruned), widths(whole)) == ([8, 8, 5], [16, 16, 5])
    assert error(graph, pruned) < 0.03
    assert "removed 16 dead or constant channels" in pruned.program.notes[0]


def test_a_constant_stays_where_padding_makes_it_vary(tmp_path):
    m = Model()
    conv(m, fading(m, m.input(1, 3, 4, 4), 3, 4, [0] * 4 + [2] * 4), 12, 4)
    graph = read(m.save(tmp_path))
    result = quantise(graph)
    assert widths(result) == [8, 4]
    assert error(graph, result) < 0.03


def test_channels_that_nothing_uses_leave_a_residual_stream(tmp_path):
    m = Model()
    x = conv(m, m.input(1, 3, 4, 4), 3, 12)
    inner, last = m.weights(12, 12, 1, 1), m.weights(4, 12, 1, 1)
    inner[:, 8:] = last[:, 4:] = 0
    m.Conv(m.Add(m.Conv(m.Tanh(m.Conv(x, inner)), m.weights(12, 12, 1, 1)), x), last)
    graph = read(m.save(tmp_path))
    result = quantise(graph)
    assert widths(result) == [8, 12, 8, 4]
    assert error(graph, result) < 0.06


def test_a_channel_that_calibration_never_woke_stays(tmp_path):
    m = Model()
    weight = np.hstack([m.weights(2, 4), np.float32([[1] * 4, [-1] * 4])])
    x = m.Relu(m.Gemm(m.input(1, 2), weight, np.float32([0] * 4 + [-0.5] * 4)))
    m.MatMul(x, np.full((8, 1), 0.5, np.float32))
    graph = read(m.save(tmp_path))
    alike = np.linspace(-1, 1, 50).repeat(2).reshape(50, 1, 2)
    result = quantise(graph, [alike])
    assert widths(result) == [8, 1]
    waking = [np.float32([[[0.3, -0.3]]])]  # those channels add 0.2 here
    assert run(result, waking)[0] == pytest.approx(run_float(graph, waking)[0], abs=0.04)


def test_a_faint_channel_with_large_weights_after_it_stays(tmp_path):
    m = Model()
    factors = np.float32([1] * 4 + [1e-5] * 8)
    m.MatMul(m.Relu(m.MatMul(m.input(1, 6), m.weights(6, 12) * factors)), m.weights(12, 3) / factors[:, None])
    graph = read(m.save(tmp_path))
    result = quantise(graph)
    assert widths(result) == [12, 3]
    assert error(graph, result) < 0.05


def test_no_input_shows_what_was_pruned(tmp_path):
    m = Model()
    factors = np.geomspace(1, 1e-7, 40, dtype=np.float32)
    dense(m, m.Relu(m.Gemm(m.input(1, 6), m.weights(6, 40) * factors, m.weights(40))), 40, 8)
    graph = read(m.save(tmp_path))
    pruned, whole = quantise(graph), quantise(graph, prune=False)
    corners = [1e3 * np.sign(draw(graph, 300, seed=1)[0])]
    assert widths(pruned)[0] <= 20
    steps = np.abs(run(pruned, corners)[0] - run(whole, corners)[0]) / max(whole.program.outputs[0].scales)
    assert steps.mean() < 0.5 and steps.max() < 2.01


@pytest.mark.parametrize("seed", range(40))
def test_bounds_hold(seed, tmp_path):
    graph = channels_last(read(RandomModel(seed).save(tmp_path)))
    source = graph.inputs[0].tensor
    bounds = find_bounds(graph, {source: Grid.of(0.01, 100)})

    def check(tensor, values):
        assert (values >= bounds[tensor][0] - 1e-3).all() and (values <= bounds[tensor][1] + 1e-3).all()

    for values in np.random.default_rng(0).choice([-1, 0, 1.55], (8, *graph.shapes[source])):
        evaluate(graph, {source: values}, check)


@pytest.mark.slow
def test_a_quantised_model_is_pruned_as_far_as_its_float_one(shared):
    own = quantise(read(shared / "vww/model.onnx"), [np.load(shared / "vww/calibration.npy")])
    kept = quantise(read(shared / "vww/model_qdq.onnx"), None)
    assert widths(kept) == widths(own)
    assert sum(layer.macs for layer in own.program.layers) < 3.8e6
