"""Extreme weights neither overflow a sum nor stop a conversion. Packing refuses a layer that could."""

import numpy as np
import pytest

from sipnn_tools.int8 import WeightBudgetError
from support.onnx_models import Model
from support.quantising import draw, error, quantise, read, run, run_float


def test_near_dead_channels_keep_their_biases(tmp_path):
    m = Model()
    weight = m.weights(8, 3, 3, 3) * np.float32([1, 1, 1e-3, 1e-6, 1e-9, 1e-20, 1e-38, 0]).reshape(
        -1, 1, 1, 1
    )
    m.Conv(m.input(1, 3, 5, 5), weight, 3 * m.weights(8))
    graph = read(m.save(tmp_path))
    assert error(graph, quantise(graph)) < 0.03


def test_the_worst_input_saturates_a_long_sum(tmp_path):
    """The samples cancel, so the output's range is tiny beside what a sum can reach."""
    m = Model()
    signs = np.resize(np.float32([1, -1]), 6000)
    m.MatMul(m.input(1, 6000), np.stack([signs, -signs], axis=1))
    graph = read(m.save(tmp_path))
    samples = np.random.default_rng(0).normal(size=(8, 1, 3000)).repeat(2, axis=2)
    result = quantise(graph, [samples])
    (scale,), (zero,) = result.program.outputs[0].scales, result.program.outputs[0].zero_points
    found = run(result, [1e3 * signs.reshape(1, 1, -1)])[0]
    assert np.rint(found / scale + zero).tolist() == [[255, 0]]


@pytest.mark.parametrize("seed", range(30))
def test_wild_magnitudes(seed, tmp_path):
    m = Model(seed=seed)

    def wild(*shape):
        rows = 10.0 ** m.rng.integers(-seed % 9 - 8, 1, (shape[0], *[1] * len(shape[1:])))
        return np.float32(m.weights(*shape) * rows * 10.0 ** m.rng.integers(-4, 9))

    x = m.Clip(m.Conv(m.input(1, 2, 4, 4), wild(6, 2, 3, 3), wild(6), pads=[1] * 4), 0.0, 6.0)
    x = m.Add(m.Relu(m.Conv(x, wild(6, 1, 3, 3), wild(6), group=6, pads=[1] * 4)), x)
    m.Gemm(m.Flatten(m.ReduceSum(x, [2, 3])), wild(3, 6), wild(3), transB=1)
    graph = read(m.save(tmp_path))
    samples = draw(graph, 20)
    with pytest.raises(WeightBudgetError) as refusal:
        quantise(graph, samples, weight_budget=0)
    wanted = run_float(graph, samples)[0]
    for budget, tolerance in ((None, 0.05), (refusal.value.smallest, 0.3)):
        found = run(quantise(graph, samples, weight_budget=budget), samples)[0]
        assert np.abs(found - wanted).mean() <= tolerance * np.abs(wanted).max()
