"""What exporters write for everyday PyTorch and Keras code, against onnxruntime."""

import numpy as np
import pytest
from onnxruntime.quantization import QuantType, quantize_dynamic

from sipnn_tools import convert
from sipnn_tools.graph import ops
from sipnn_tools.graph.evaluate import predict
from sipnn_tools.passes import channels_last, optimise
from sipnn_tools.read.onnx import read_onnx
from support.onnx_models import Model, convert_and_compare, kinds, noise


def weighted(graph):
    return [node for node in graph.nodes if isinstance(node.op, ops.Conv | ops.Dense)]


@pytest.mark.parametrize("seed", range(60))
def test_a_batch_or_a_volume_shares_one_copy_of_the_weights(tmp_path, seed):
    m, rank, transposed = Model(seed=seed), seed % 3 + 1, seed % 3 < 2 and seed % 2
    kernel, strides, dilations = m.rng.integers(1, 4, (3, rank)).tolist()
    groups, batch = m.rng.integers(1, 4, 2).tolist()
    x = m.input(batch, 2 * groups, *m.rng.integers(7, 10, rank).tolist())
    options = {"strides": strides, "dilations": dilations, "pads": m.rng.integers(0, 3, 2 * rank).tolist()}
    weight = m.weights(2 * groups, 2, *kernel)
    (m.ConvTranspose if transposed else m.Conv)(x, weight, m.weights(2 * groups), group=groups, **options)
    graph = convert_and_compare(m.save(tmp_path))[-1]
    assert sum(np.count_nonzero(node.op.weight) for node in weighted(graph)) <= weight.size


def test_upsampling_by_a_kernel_of_its_stride_is_one_layer(tmp_path):
    m = Model()
    m.ConvTranspose(m.input(1, 3, 5, 4), m.weights(3, 2, 2, 2), m.weights(2), strides=[2, 2])
    assert kinds(convert_and_compare(m.save(tmp_path))[-1]) == ["Conv", "Transpose"]


@pytest.mark.parametrize("pads", [(4, 4), (1, 7), (0, 0)])
@pytest.mark.parametrize("kept", [(0, 3), (1, 4), (2, 3)])
def test_a_cropped_sequence(tmp_path, pads, kept):
    m = Model()
    y = m.Conv(m.input(1, 2, 11), m.weights(3, 2, 3), pads=pads, strides=[2], dilations=[2])
    m.Relu(m.Slice(y, [kept[0]], [kept[1]], [2]))
    convert_and_compare(m.save(tmp_path))


@pytest.mark.parametrize("spelling", ["split", "gather"])
def test_repeating_each_step_takes_one_node(tmp_path, spelling):
    m = Model()
    x = m.input(1, 300, 2)
    if spelling == "split":
        steps = m.Split(x, axis=1, num_outputs=300, outputs=300)
        m.Concat(*[step for step in steps for _ in range(3)], axis=1)
    else:
        m.Gather(x, np.arange(300).repeat(3), axis=1)
    assert kinds(convert_and_compare(m.save(tmp_path))[-1]) == ["Pad"]


def test_a_growing_concatenation_reuses_the_last(tmp_path):
    m = Model()
    features = [m.input(1, 2, 3, 3)]
    for _ in range(5):
        features.append(m.Tanh(m.Concat(*features, axis=1)))
    assert max(len(node.inputs) for node in convert_and_compare(m.save(tmp_path))[-1].nodes) == 2


def test_assignment_to_a_slice_moves_whole_slices(tmp_path):
    m = Model()
    x = m.input(1, 30, 30, 6)
    places = np.moveaxis(np.indices((1, 30, 30, 6)), 0, -1)[..., 2:4, :]
    m.ScatterND(x, places, m.Sigmoid(m.Slice(x, [2], [4], [3])))
    assert sorted(kinds(convert_and_compare(m.save(tmp_path))[-1])) == ["Concat", *["Slice"] * 3, "sigmoid"]


@pytest.mark.parametrize("spelling", ["add", "where"])
def test_attention_mask(tmp_path, spelling):
    m, hidden = Model(), ~np.tri(5, dtype=bool)
    x = m.input(1, 5, 5)
    mask = np.where(hidden, -np.inf, 0).astype(np.float32)
    m.Softmax(m.Add(x, mask) if spelling == "add" else m.Where(hidden, -np.inf, x))
    assert kinds(convert_and_compare(m.save(tmp_path))[-1]) == ["Constant", "Binary", "Softmax"]


@pytest.mark.parametrize("options", [{}, {"exclusive": 1}, {"reverse": 1}, {"exclusive": 1, "reverse": 1}])
def test_running_sums_and_triangles(tmp_path, options):
    m = Model()
    m.Trilu(m.CumSum(m.input(2, 5, 3), 1, **options), -1, upper=len(options) % 2)
    convert_and_compare(m.save(tmp_path))


def test_batch_normalisation_as_mxnet_wrote_it(tmp_path):
    answers = []
    for spatial in (0, 1):
        m = Model(opset=8)
        m.BatchNormalization(m.input(1, 3, 2, 2), *m.weights(3, 3), m.weights(3) + 2, spatial=spatial)
        graph = read_onnx(m.save(tmp_path))
        answers.append(predict(graph, noise(graph)))
    np.testing.assert_array_equal(*answers)


def test_integers_that_are_only_moved_keep_their_scale(tmp_path):
    m, encoding = Model(), (0.05, np.int8(-7))
    first, second = (m.QuantizeLinear(m.input(1, 2, 3, 3), *encoding) for _ in "ab")
    y = m.Pad(m.Gather(m.Concat(first, second, axis=1), [3, 0], axis=1), [0, 0, 1, 1] * 2, np.int8(9))
    m.DequantizeLinear(m.Resize(y, "", [1.0, 1.0, 2.0, 2.0]), *encoding)
    graph = convert_and_compare(m.save(tmp_path), tolerance=0.025)[-1]
    assert not {"affine", "round"} & set(kinds(graph))
    assert graph.outputs[0].tensor in graph.quantisation


def test_a_dynamically_quantised_model_is_its_float_original(tmp_path):
    m = Model()
    y = m.Relu(m.Conv(m.input(1, 2, 5, 5), m.weights(3, 2, 3, 3), m.weights(3), pads=[1] * 4))
    m.MatMul(m.Flatten(y), m.weights(75, 4))
    model = m.proto()
    model.graph.output[0].type.tensor_type.elem_type = 1
    quantize_dynamic(model, tmp_path / "dynamic.onnx", per_channel=True, weight_type=QuantType.QUInt8)
    original, graph = (optimise(read_onnx(path)) for path in (m.save(tmp_path), tmp_path / "dynamic.onnx"))
    assert kinds(graph) == ["Conv", "Dense"]
    expected = predict(original, noise(graph))[0]
    np.testing.assert_allclose(predict(graph, noise(graph))[0], expected, atol=0.02 * np.abs(expected).max())


def test_hundreds_of_parts_are_joined_in_stages(tmp_path):
    m = Model()
    x = m.input(1, 2)
    m.Concat(*[m.Mul(x, float(step)) for step in range(2, 400)], axis=1)
    convert_and_compare(m.save(tmp_path))
    assert convert(tmp_path / "model.onnx").accuracy.outputs[0].relative < 1e-6


@pytest.mark.parametrize(("scale", "expected"), [(1 / 256, []), (1 / 255, []), (0.997 / 255, ["clip"])])
def test_in_float_only_a_probability_loses_its_saturation(tmp_path, scale, expected):
    m, encoding = Model(), (scale, np.uint8(0))
    m.DequantizeLinear(m.QuantizeLinear(m.Sigmoid(m.input(1, 2)), *encoding), *encoding)
    read = read_onnx(m.save(tmp_path))
    assert kinds(optimise(read)) == ["sigmoid", *expected]
    assert kinds(channels_last(optimise(read))) == ["sigmoid"]
    np.testing.assert_allclose(*(predict(graph, [[20, 0]]) for graph in (read, optimise(read))), rtol=1e-6)


@pytest.mark.parametrize("mapping", ["half_pixel", "asymmetric", "align_corners"])
@pytest.mark.parametrize("constant", [False, True])
def test_cubic_resize_at_positions_that_are_nearly_whole(tmp_path, mapping, constant):
    m = Model()
    x = m.weights(1, 2, 7, 9) if constant else m.input(1, 2, 7, 9)
    y = m.Resize(x, "", "", [1, 2, 17, 6], mode="cubic", coordinate_transformation_mode=mapping)
    m.Add(y, m.input(1, 2, 17, 6))
    convert_and_compare(m.save(tmp_path))


def test_a_quantised_silu_is_one_function(tmp_path):
    m = Model()

    def rounded(x, scale, zero):
        return m.DequantizeLinear(m.QuantizeLinear(x, scale, np.uint8(zero)), scale, np.uint8(zero))

    x = rounded(m.input(1, 8), 0.03, 128)
    rounded(m.Mul(x, rounded(m.Sigmoid(x), 0.976 / 255, 0)), 0.012, 24)
    assert kinds(convert_and_compare(m.save(tmp_path), tolerance=0.03)[-1]) == ["clip", "silu", "clip"]
