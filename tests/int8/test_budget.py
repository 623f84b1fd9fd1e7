"""Weights are stored in 4 bits as far as a budget needs, in the layers that mind least."""

import itertools

import numpy as np
import pytest

from sipnn.record import FOUR_BITS
from sipnn_tools.int8 import WeightBudgetError
from sipnn_tools.int8.budget import cheapest
from support.onnx_models import EXPORTS, Model
from support.quantising import dense, error, quantise, read, weight_bytes


def squeezed(result):
    return [layer.name for layer in result.program.layers if layer.params.get(FOUR_BITS)]


@pytest.mark.parametrize("faint", ["left", "right"])
def test_the_layer_that_matters_least_is_chosen(faint, tmp_path):
    m = Model()
    x = m.input(1, 32)
    m.Add(
        *(
            m.MatMul(x, m.weights(32, 32) / (30 if name == faint else 1), name=name)
            for name in ("left", "right")
        )
    )
    graph = read(m.save(tmp_path))
    whole = weight_bytes(quantise(graph))
    assert squeezed(quantise(graph, weight_budget=whole)) == []
    result = quantise(graph, weight_budget=whole - 1)
    assert squeezed(result) == [faint]
    assert f"{faint!r} are in 4 bits" in result.program.notes[-1]
    assert error(graph, result) < 0.03


@pytest.mark.parametrize("name", ["torch_dynamo_mobile", "keras_sequence", "quantised_tflite_mobile"])
def test_every_budget_from_the_smallest_is_met(name):
    graph = read(EXPORTS / f"{name}.onnx")
    samples = None if graph.quantisation else 16
    with pytest.raises(WeightBudgetError) as refusal:
        quantise(graph, samples, weight_budget=1)
    smallest = refusal.value.smallest
    with pytest.raises(WeightBudgetError, match=f"at least {smallest:,} bytes"):
        quantise(graph, samples, weight_budget=smallest - 1)
    for budget in np.linspace(smallest, weight_bytes(quantise(graph, samples)), 3, dtype=int):
        result = quantise(graph, samples, weight_budget=budget)
        assert smallest <= weight_bytes(result) <= budget
        assert error(graph, result) < 0.35


def test_float_layers_are_halved_first(tmp_path):
    m = Model()
    dense(m, m.Relu(dense(m, m.input(1, 32), 32, 32)), 32, 32)
    graph = read(m.save(tmp_path))
    result = quantise(graph, float_outputs=True, weight_budget=4000)
    assert squeezed(result) == [] and weight_bytes(result) <= 4000
    assert error(graph, result) < 0.03


@pytest.mark.parametrize("seed", range(10))
def test_the_choice_is_the_best_there_is(seed):
    rng = np.random.default_rng(seed)
    savings = dict(zip("abcdefg", rng.integers(1, 900, 7).tolist(), strict=True))
    harm = dict(zip(savings, rng.random(7), strict=True))
    needed = int(rng.integers(1, sum(savings.values())))
    subsets = (each for size in range(8) for each in itertools.combinations(savings, size))
    enough = [each for each in subsets if sum(map(savings.get, each)) >= needed]
    assert cheapest(savings, harm, needed) == set(min(enough, key=lambda each: sum(map(harm.get, each))))
