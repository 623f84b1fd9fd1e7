"""The forms that ONNX files take."""

import numpy as np
import onnx
import pytest
from onnx import helper

from sipnn_tools.errors import SipnnError
from sipnn_tools.graph.evaluate import predict
from sipnn_tools.read.onnx import ValueFacts, describe, read_onnx, supported_operators
from support.onnx_models import EXPORTS, Model, convert_and_compare, kinds, noise


def perceptron(dtype=np.float32):
    m = Model()
    m.Relu(m.MatMul(m.input("N", 30, dtype=dtype), m.weights(30, 40).astype(dtype)))
    return m


@pytest.mark.parametrize("opset", [7, 9, 10, 11, 13, 18, 22])
def test_meanings_change_with_the_opset(tmp_path, opset):
    m = Model(opset)
    x = m.input(1, 2, 4, 6)
    pads = [0, 0, 1, 0, 0, 0, 0, 2]
    x = m.Pad(m.Clip(x, min=-0.5, max=1.0), pads=pads) if opset < 11 else m.Pad(m.Clip(x, -0.5, 1.0), pads)
    x = m.Slice(x, starts=[1], ends=[-1], axes=[3]) if opset < 10 else m.Slice(x, [1], [-1], [3])
    scales = [1.0, 1.0, 2.0, 3.0]
    if opset < 10:
        x = m.Upsample(x, scales=scales) if opset < 9 else m.Upsample(x, scales)
    else:
        x = m.Resize(x, scales) if opset == 10 else m.Resize(x, np.zeros(0, np.float32), scales)
    x = m.Softmax(x, axis=2)
    x = m.ReduceMax(x, axes=[2]) if opset < 18 else m.ReduceMax(x, [2])
    m.Squeeze(x, axes=[2]) if opset < 13 else m.Squeeze(x, [2])
    convert_and_compare(m.save(tmp_path), tolerance=1e-6)


@pytest.mark.parametrize(("dtype", "tolerance"), [(np.float16, 2e-3), (np.float64, 1e-6)])
def test_other_float_types(tmp_path, dtype, tolerance):
    convert_and_compare(perceptron(dtype).save(tmp_path), tolerance=tolerance)


def test_external_data_in_a_folder_with_accents(tmp_path):
    path = tmp_path / "mes modèles" / "net.json"
    path.parent.mkdir()
    onnx.save(perceptron().proto(), path, "protobuf", save_as_external_data=True, location="net.data")
    convert_and_compare(path)
    (path.parent / "net.data").unlink()
    with pytest.raises(SipnnError, match=r"'net\.data', which is missing"):
        read_onnx(path)
    assert describe(path).parameters == 1200


def test_shape_arithmetic_folds_away(tmp_path):
    m = Model()
    x = m.input("batch", 3, 4)
    batch = m.Unsqueeze(m.Gather(m.Shape(x), m.Constant(value_int=0)), [0])
    rest = m.Cast(m.Div(m.Cast(m.Size(x), to=1), [2.0]), to=7)
    m.Relu(m.Reshape(m.Dropout(m.Identity(x)), m.Concat(batch, [2], rest, axis=0)))
    graph = convert_and_compare(m.save(tmp_path))[0]
    assert kinds(graph) == ["clip"]
    assert graph.outputs[0].shape == (1, 2, 6)


def test_constants_fold_by_the_rules_of_their_opset(tmp_path):
    m = Model(opset=10)
    table = m.Unsqueeze(m.Softmax(m.Clip(m.weights(2, 3, 2), min=0.0, max=0.5)), axes=[0])
    m.Add(m.input(1), m.Resize(table, [1.0, 1.0, 2.0, 2.0]))
    assert kinds(convert_and_compare(m.save(tmp_path))[1]) == ["Constant", "Binary"]


def test_nodes_out_of_order_and_local_functions(tmp_path):
    m = Model()
    m.Relu(m.Twice(m.input(1, 3), domain="mine"))
    model = m.proto()
    model.graph.node.reverse()
    body = [helper.make_node("Add", ["a", "a"], ["b"])]
    model.functions.append(helper.make_function("mine", "Twice", ["a"], ["b"], body, model.opset_import))
    model.opset_import.append(helper.make_opsetid("mine", 1))
    onnx.save(model, tmp_path / "m.onnx")
    assert predict(read_onnx(tmp_path / "m.onnx"), [[1, -2, 3]])[0].tolist() == [[2, 0, 6]]


@pytest.mark.parametrize("given", [{"x0": (1, 5, 3)}, {"x0": (5, 3)}])
def test_input_shape_settles_a_symbol_everywhere(tmp_path, given):
    m = Model()
    m.Add(m.input("N", "time", 3), m.input("N", "time", 1))
    with pytest.raises(SipnnError, match=r"'x0' has the shape \[N, time, 3\]; .*--input-shape"):
        read_onnx(m.save(tmp_path))
    graph = convert_and_compare(m.save(tmp_path), input_shapes=given)[0]
    assert [port.shape for port in graph.inputs] == [(1, 5, 3), (1, 5, 1)]


@pytest.mark.parametrize("shape", [("T", "batch_size", 3), ("seq_len", 1, 3), (0, 3)])
def test_a_leading_length_that_is_no_batch(tmp_path, shape):
    m = Model()
    m.Relu(m.input(*shape))
    with pytest.raises(SipnnError, match="--input-shape"):
        read_onnx(m.save(tmp_path))


@pytest.mark.parametrize("given", [{"y": (1, 30)}, {"x0": (1, 31)}, {"x0": (1, 1, 30)}, {"x0": (0, 30)}])
def test_wrong_input_shape(tmp_path, given):
    with pytest.raises(SipnnError, match=r"--input-shape .*'x0'"):
        read_onnx(perceptron().save(tmp_path), given)


def test_cutting_drops_post_processing_and_its_inputs(tmp_path):
    m = Model()
    scores = m.Tanh(m.input(1, 5), name="squash")
    m.TopK(scores, m.input(1, dtype=np.int64), outputs=2)
    graph = convert_and_compare(m.save(tmp_path), outputs=[scores])[0]
    assert [port.name for port in graph.inputs + graph.outputs] == ["x0", "squash:0"]
    with pytest.raises(SipnnError, match="Try 'squash:0'"):
        read_onnx(m.save(tmp_path), outputs=["squash"])


def test_outputs_that_are_the_input_or_each_other(tmp_path):
    m = Model()
    x = m.input(1, 3)
    y = m.Relu(x)
    convert_and_compare(m.save(tmp_path, m.Identity(x), y, m.Identity(y), m.ReduceSum(y, keepdims=0)))


def test_pixels_as_bytes(tmp_path):
    m = Model()
    m.Div(m.Cast(m.Transpose(m.input(1, 2, 3, dtype=np.uint8)), to=1), 255.0)
    graph = convert_and_compare(m.save(tmp_path), [np.arange(6) * 50])[-1]
    assert not graph.quantisation


def test_metadata_and_facts(tmp_path):
    m = perceptron()
    m.Hardmax(m.Add(m.nodes[-1].output[0], m.ConstantOfShape([40])))
    model = m.proto()
    model.producer_name, model.producer_version, model.doc_string = "lab", "2", 'a "net"\nfor ü'
    helper.set_model_props(model, {"rate": "16 kHz"})
    onnx.save(model, tmp_path / "m.onnx")
    facts = describe(tmp_path / "m.onnx")
    assert (facts.opsets, facts.unsupported, facts.parameters) == ({"ai.onnx": 19}, ["Hardmax"], 1200)
    assert facts.inputs == [ValueFacts("x0", "float32", ("N", 30))]
    assert facts.operators["MatMul"] == 1
    graph = read_onnx(tmp_path / "m.onnx", outputs=["relu1:0"])
    assert graph.metadata == {"producer": "lab 2", "doc_string": model.doc_string, "rate": "16 kHz"}


def test_every_listed_operator_is_one_of_onnx():
    for domain, _, name in (operator.rpartition(".") for operator in supported_operators()):
        assert domain == "com.microsoft" or onnx.defs.has(name, domain)


def test_passes_leave_their_argument_alone():
    path = EXPORTS / "keras_mobile.onnx"
    used, fresh = convert_and_compare(path)[0], read_onnx(path)
    assert [(n.inputs, n.outputs) for n in used.nodes] == [(n.inputs, n.outputs) for n in fresh.nodes]
    np.testing.assert_array_equal(predict(used, noise(used)), predict(fresh, noise(fresh)))
