"""Each rewrite happens where it may, and not where it would change the result."""

import math

import numpy as np
import pytest

from support.onnx_models import Model, convert_and_compare, kinds

TO_FIRST, TO_LAST = [0, 3, 1, 2], [0, 2, 3, 1]


def conv(m, x, **options):
    return m.Conv(x, m.weights(4, 4, 3, 3), m.weights(4), **options)


def batch_norm(m, x):
    return m.BatchNormalization(x, *m.weights(3, 4), m.weights(4) + 2)


def written_out_layer_norm(m, x, axis):
    centred = m.Sub(x, m.ReduceMean(x, [axis]))
    deviation = m.Sqrt(m.Add(m.ReduceMean(m.Mul(centred, centred), [axis]), 1e-3))
    return m.Add(m.Mul(m.Div(centred, deviation), m.weights(4)), m.weights(4))


def read_twice(m, x):
    y = conv(m, x)
    return m.Add(m.Relu(y), y)


# Each takes [1, 4, 4, 4], whose equal lengths let no shape check hide a mixed-up axis.
REWRITES = {
    "norm and clips": (lambda m, x: m.Clip(m.Relu(batch_norm(m, conv(m, x))), -1.0, 0.5), "Conv"),
    "clips that do not overlap": (lambda m, x: m.Clip(m.Relu(conv(m, x)), -2.0, -1.0), "Conv"),
    "norm before": (lambda m, x: conv(m, batch_norm(m, x)), "Conv"),
    "shift before pads": (lambda m, x: conv(m, m.Add(x, 1.0), pads=[1] * 4), "affine Conv"),
    "scale after a clip": (lambda m, x: m.Mul(m.Relu(conv(m, x)), -2.0), "Conv affine"),
    "bias for each column": (lambda m, x: m.Add(conv(m, x), m.weights(2)), "Conv Constant Binary"),
    "read twice": (read_twice, "Conv clip Binary"),
    "relu after max pool": (lambda m, x: m.Relu(m.MaxPool(conv(m, x), kernel_shape=[2, 2])), "Conv Pool"),
    "relu after mean": (
        lambda m, x: m.Relu(m.AveragePool(conv(m, x), kernel_shape=[2, 2])),
        "Conv Pool clip",
    ),
    "pad, transposed": (
        lambda m, x: conv(m, m.Transpose(m.Pad(x, [0, 1, 0, 0, 0, 0, 2, 0]), perm=TO_FIRST)),
        "Transpose Conv",
    ),
    "causal crop": (lambda m, x: m.Relu(m.Slice(conv(m, x, pads=[2] * 4), [1, 0], [5, 4], [2, 3])), "Conv"),
    "crop beyond the pads": (lambda m, x: m.Relu(m.Slice(conv(m, x), [1], [2], [2])), "Conv Slice"),
    "crop of channels": (lambda m, x: m.Slice(conv(m, x), [1], [3], [1]), "Conv Slice"),
    "slice of a slice": (lambda m, x: m.Slice(m.Slice(x, [3], [0], [1], [-1]), [0], [3], [1], [2]), "Slice"),
    "pad with ones": (lambda m, x: conv(m, m.Pad(x, [0, 0, 1, 1] * 2, 1.0)), "Pad Conv"),
    "transposes cancel": (
        lambda m, x: m.Transpose(m.Softmax(m.Tanh(m.Transpose(x, perm=TO_LAST))), perm=TO_FIRST),
        "tanh Softmax",
    ),
    "transpose before flatten": (
        lambda m, x: m.MatMul(m.Flatten(m.Transpose(x, perm=TO_LAST)), m.weights(64, 3)),
        "Dense",
    ),
    "transpose after dense": (
        lambda m, x: m.Transpose(m.Reshape(m.MatMul(m.Flatten(x), m.weights(64, 6)), [1, 2, 3])),
        "Dense",
    ),
    "silu": (lambda m, x: m.Mul(m.Sigmoid(x), x), "silu"),
    "nearly silu": (lambda m, x: m.Mul(m.Sigmoid(m.Mul(x, 1.001)), x), "affine sigmoid Binary"),
    "hard swish": (lambda m, x: m.Div(m.Mul(x, m.Clip(m.Add(x, 3.0), 0.0, 6.0)), 6.0), "hard_swish"),
    "gelu": (lambda m, x: m.Mul(m.Mul(x, 0.5), m.Add(m.Erf(m.Div(x, math.sqrt(2))), 1.0)), "gelu"),
    "prelu": (lambda m, x: m.Add(m.Relu(x), m.Mul(m.weights(4), m.Relu(m.Neg(x)))), "Constant Binary"),
    "nearly prelu": (lambda m, x: m.Add(m.Relu(x), m.Relu(m.Sub(1e-4, x))), "clip affine clip Binary"),
    "layer norm": (lambda m, x: written_out_layer_norm(m, x, 3), "LayerNorm"),
}


@pytest.mark.parametrize("name", REWRITES)
def test_rewrite(tmp_path, name):
    write, expected = REWRITES[name]
    m = Model()
    write(m, m.input(1, 4, 4, 4))
    assert kinds(convert_and_compare(m.save(tmp_path))[1]) == expected.split()


def test_normalising_another_axis_is_no_layer_norm(tmp_path):
    m = Model()
    written_out_layer_norm(m, m.input(1, 4, 4, 4), 1)
    assert "LayerNorm" not in kinds(convert_and_compare(m.save(tmp_path))[1])


def test_large_offset_stays_out_of_the_bias(tmp_path):
    m = Model()
    m.MatMul(m.Sub(m.input(1, 2), [1e6, 3.0]), m.weights(2, 3))
    convert_and_compare(m.save(tmp_path), [np.array([1e6 + 1, 2])], tolerance=1e-6)


@pytest.mark.parametrize("before", [False, True])
def test_a_fold_that_would_overflow_is_not_made(tmp_path, before):
    m = Model()
    x, weight = m.input(1, 2), m.weights(2, 3) * 1e20
    m.MatMul(m.Mul(x, 1e20), weight) if before else m.Mul(m.MatMul(x, weight), 1e20)
    convert_and_compare(m.save(tmp_path), [[1e-20, -2e-20]])


def test_everything_between_convolutions_follows_their_layout(tmp_path):
    m = Model()
    x = conv(m, m.input(1, 4, 7, 6))
    halves = m.Split(m.Softmax(x, axis=1), num_outputs=2, axis=1, outputs=2)
    x = m.Pad(m.Concat(*halves[::-1], axis=1), [0, 0, 1, 1] * 2, mode="reflect")
    gate = m.Unsqueeze(m.ReduceMean(m.Reshape(x, [1, 4, -1]), [2]), [3])
    conv(m, m.Resize(m.Mul(x, gate), "", [1.0, 1.0, 2.0, 2.0]))
    graph = convert_and_compare(m.save(tmp_path))[-1]
    assert "Transpose" not in kinds(graph)
    assert [(port.layout, port.planes) for port in graph.inputs + graph.outputs] == [("HWC", 4)] * 2


def test_the_node_that_computes_keeps_its_name(tmp_path):
    m = Model()
    m.Conv(m.Transpose(m.input(1, 5, 3), perm=[0, 2, 1]), m.weights(2, 3, 2), name="mine")
    for graph in convert_and_compare(m.save(tmp_path)):
        assert [type(node.op).__name__ for node in graph.nodes if node.name == "mine"] == ["Conv"]
