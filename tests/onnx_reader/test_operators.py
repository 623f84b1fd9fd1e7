"""Forms of operators that ONNX's float32 node tests leave out."""

import numpy as np
import pytest

from sipnn_tools.graph.evaluate import macs
from sipnn_tools.graph.model import Quantisation
from support.onnx_models import Model, convert_and_compare, kinds


@pytest.mark.parametrize(
    ("equation", "first", "second"),
    [
        ("abc,cde->abde", (1, 3, 4), (4, 2, 5)),
        ("aecd,abcd->acbe", (1, 3, 2, 4), (1, 5, 2, 4)),
        ("...ij,...jk", (2, 3, 4), (2, 4, 5)),
        ("ij,k->ki", (2, 3), (4,)),
        ("i,i", (4,), (4,)),
    ],
)
@pytest.mark.parametrize("weighted", [False, True])
def test_einsum(tmp_path, equation, first, second, weighted):
    m = Model()
    m.Einsum(m.input(*first), m.weights(*second) if weighted else m.input(*second), equation=equation)
    convert_and_compare(m.save(tmp_path))


@pytest.mark.parametrize(
    "shapes", [((3, 4), (2, 4, 5)), ((4,), (4, 5)), ((2, 3, 4), (4,)), ((4,), (1, 4, 5))]
)
@pytest.mark.parametrize("side", [0, 1])
def test_matmul_with_a_constant(tmp_path, shapes, side):
    m = Model()
    m.MatMul(*(m.weights(*shape) if at == side else m.input(*shape) for at, shape in enumerate(shapes)))
    convert_and_compare(m.save(tmp_path))


@pytest.mark.parametrize("comparison", ["Greater", "GreaterOrEqual", "Less", "LessOrEqual", "Equal"])
def test_comparison_and_selection(tmp_path, comparison):
    m = Model()
    x = m.input(1, 6)
    holds = getattr(m, comparison)(x, 1.0)
    mask = np.arange(6) % 2 == 0
    either = m.Or(m.And(holds, mask), m.Not(m.Cast(x, to=9)))
    outputs = m.Where(holds, x, m.Tanh(x)), m.Cast(either, to=1), m.Where(mask, 7.0, x), m.Cast(x, to=7)
    convert_and_compare(m.save(tmp_path, *outputs), [[1, 1, 0, -2.5, 2.7, 0.5]])


def test_expand_before_arithmetic_costs_nothing(tmp_path):
    m = Model()
    x = m.input(1, 4, 3, 3)
    m.Mul(x, m.Expand(m.GlobalAveragePool(x), m.Shape(x)))
    assert kinds(convert_and_compare(m.save(tmp_path))[-1]) == ["Reduce", "Binary"]


def test_transposed_convolution_multiplies_no_zeros(tmp_path):
    m = Model()
    m.ConvTranspose(m.input(1, 3, 5, 5), m.weights(3, 2, 3, 3), strides=[2, 2], pads=[1, 1, 0, 0])
    graph = convert_and_compare(m.save(tmp_path))[-1]
    assert sum(macs(node, graph) for node in graph.nodes) == 5 * 5 * 3 * 2 * 3 * 3


def test_constant_branch(tmp_path):
    m, then, otherwise = Model(), Model(), Model()
    x = m.input(1, 3)
    then.Tanh(x), otherwise.Hardmax(x)
    m.If(m.Equal(m.Size(x), 3), then_branch=then.proto().graph, else_branch=otherwise.proto().graph)
    assert kinds(convert_and_compare(m.save(tmp_path))[0]) == ["tanh"]


@pytest.mark.parametrize(
    ("operator", "gates", "options"),
    [
        ("RNN", 1, {"activations": ["Relu", "Tanh"]}),
        ("GRU", 3, {}),
        ("GRU", 3, {"clip": 0.4}),
        ("GRU", 3, {"activations": ["Sigmoid", "Softsign"] * 2, "linear_before_reset": 1}),
        ("LSTM", 4, {}),
        ("LSTM", 4, {"clip": 0.4}),
        (
            "LSTM",
            4,
            {
                "activations": ["HardSigmoid", "Tanh", "Relu"] * 2,
                "activation_alpha": [0.2, 0.3],
                "activation_beta": [0.5, 0.4],
            },
        ),
    ],
)
def test_recurrent_variants(tmp_path, operator, gates, options):
    m = Model()
    weights = m.weights(2, gates * 4, 3), m.weights(2, gates * 4, 4), m.weights(2, gates * 8)
    extra = [m.input(2, 2, 4)]
    if operator == "LSTM":
        extra += [m.weights(2, 2, 4), m.weights(2, 12) * ("activations" in options)]
    layer = {"hidden_size": 4, "direction": "bidirectional", "outputs": 2 + (operator == "LSTM")}
    getattr(m, operator)(m.input(5, 2, 3), *weights, "", *extra, **layer, **options)
    convert_and_compare(m.save(tmp_path))


def requantised(m, x, scale, zero_point):
    return m.DequantizeLinear(m.QuantizeLinear(x, scale, zero_point), scale, zero_point)


def test_saturation_stays_where_it_can_bite(tmp_path):
    m = Model()
    x = m.DequantizeLinear(m.input(1, 8, dtype=np.int8), 0.02, np.int8(5))
    wide = requantised(m, x, 0.02, np.uint8(133))
    rectified = requantised(m, m.MatMul(wide, m.weights(8, 8)), 0.01, np.int8(-128))
    m.QuantizeLinear(m.Tanh(rectified), 0.002, np.uint8(0))
    graph = convert_and_compare(m.save(tmp_path), tolerance=0.04)[-1]
    assert kinds(graph) == ["Dense", "tanh", "clip"]
    assert graph.nodes[0].op.clip == pytest.approx((0, 2.55))
    assert graph.quantisation[graph.inputs[0].tensor] == Quantisation(float(np.float32(0.02)), 133)


def test_integers_read_with_another_scale(tmp_path):
    m = Model()
    q = m.QuantizeLinear(m.input(1, 8), 0.5, np.uint8(100))
    outputs = m.DequantizeLinear(q, 2.0, np.uint8(90)), m.Cast(q, to=1)
    convert_and_compare(m.save(tmp_path, *outputs), [np.linspace(-90, 90, 8)])
