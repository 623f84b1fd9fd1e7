"""Recurrent state that is kept between runs."""

import numpy as np
import pytest

from sipnn_tools.errors import SipnnError
from sipnn_tools.graph.evaluate import evaluate
from sipnn_tools.passes import channels_last, optimise
from sipnn_tools.read.onnx import float_reference, read_onnx
from support.onnx_models import EXPORTS, Model

STEPS = np.random.default_rng(0).normal(size=(4, 1, 1, 3)).astype(np.float32)


def stream(path, **options):
    graph = channels_last(optimise(read_onnx(path, stateful=True, **options)))
    assert len(graph.inputs) == len(graph.outputs) == 1
    states, results = {}, []
    for step in STEPS:
        values = evaluate(graph, states | {graph.inputs[0].tensor: step})
        states = {read: values[written] for read, written in graph.states}
        results.append(values[graph.outputs[0].tensor].ravel())
    return results


@pytest.mark.parametrize("initial", [False, True])
def test_a_step_at_a_time_equals_the_sequence(tmp_path, initial):
    m = Model()
    start = ["", "", m.weights(1, 1, 4), m.weights(1, 1, 4)] if initial else []
    m.LSTM(m.input("T", 1, 3), m.weights(1, 16, 3), m.weights(1, 16, 4), *start, hidden_size=4)
    path = m.save(tmp_path)
    (whole,) = float_reference(path, read_onnx(path, {"": (4, 1, 3)}))([STEPS])
    np.testing.assert_allclose(stream(path), whole.reshape(4, 4), atol=1e-5)


@pytest.mark.parametrize(
    ("name", "fed_back"),
    [("torch_script_step", (2, 1)), ("torch_dynamo_step", (2, 1)), ("keras_step", (1, 2))],
)
def test_state_ports_pair_up(name, fed_back):
    path = EXPORTS / f"{name}.onnx"
    plain = read_onnx(path)
    reference, states = float_reference(path, plain), [np.zeros(port.shape) for port in plain.inputs[1:]]
    for step, result in zip(STEPS, stream(path), strict=True):
        outputs = reference([step, *states])
        states = [outputs[index] for index in fed_back]
        np.testing.assert_allclose(result, outputs[0].ravel(), atol=1e-5)
    from_reset = float_reference(path, read_onnx(path, stateful=True))([STEPS[0]])
    np.testing.assert_allclose(from_reset[0].ravel(), stream(path)[0], atol=1e-5)


def test_state_pairs_by_name_without_a_recurrent_layer(tmp_path):
    m = Model()
    total = m.Add(m.input(1, 1, 3), m.input(1, 1, 3, name="sum_in"), outputs=["sum_out"])
    results = stream(m.save(tmp_path, m.Neg(total), total))
    np.testing.assert_allclose(results, -STEPS.cumsum(0).reshape(4, 3), atol=1e-6)


@pytest.mark.parametrize(
    ("name", "message"), [("torch_script_audio", "no state"), ("torch_script_sequence", "backward pass")]
)
def test_models_that_cannot_keep_state(name, message):
    with pytest.raises(SipnnError, match=message):
        read_onnx(EXPORTS / f"{name}.onnx", stateful=True)
