"""What real exporters write converts, and computes what onnxruntime does."""

import numpy as np
import onnxruntime
import pytest

from sipnn_tools.graph import ops
from sipnn_tools.graph.evaluate import macs, predict
from sipnn_tools.read.onnx import describe, float_reference, read_onnx
from support.onnx_models import EXPORTS, convert_and_compare, kinds, noise

FLOAT = [path for path in sorted(EXPORTS.glob("*.onnx")) if not path.name.startswith("quantised")]
QUANTISED = sorted(EXPORTS.glob("quantised_*.onnx"))
SHARED_MACS = {
    "kws": 2_656_768,
    "ic": 12_501_632,
    "vww": 7_489_664,
    "ad": 264_192,
    "mnist": 786_560,
    "mobilenetv2": 300_774_272,
}


@pytest.mark.parametrize("path", FLOAT, ids=lambda path: path.stem)
def test_float_export(path):
    convert_and_compare(path, tolerance=1e-5)
    assert describe(path).unsupported == []


@pytest.mark.parametrize("path", QUANTISED, ids=lambda path: path.stem)
def test_quantised_export(path):
    # The graph does not round between layers, which moves a result by a few steps.
    graph = convert_and_compare(path, tolerance=0.04)[-1]
    weighted = [node for node in graph.nodes if isinstance(node.op, ops.Conv | ops.Dense)]
    for tensor in [
        graph.inputs[0].tensor,
        *(name for node in weighted for name in node.inputs + node.outputs),
    ]:
        assert 0 <= graph.quantisation[tensor].zero_point <= 255
    for op in (node.op for node in weighted if "uint8" not in path.name):
        steps = op.weight.reshape(len(op.bias), -1) / op.weight_scale[:, None]
        np.testing.assert_allclose(steps, np.rint(steps).clip(-127, 127), atol=1e-3)


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("torch_script_audio", "Conv Pool Conv elu Dense Softmax"),
        ("torch_dynamo_audio", "Conv Pool Conv elu Dense Softmax"),
        ("torch_script_perceptron", "Dense LayerNorm gelu Dense gelu_tanh Dense mish Dense sigmoid"),
        ("keras_dilated", "Conv Conv Reduce"),
        ("sklearn_mlp_classes", "Dense Dense Dense Softmax"),
        ("sklearn_logistic_binary", "Dense Softmax"),
    ],
)
def test_only_the_real_work_remains(name, expected):
    assert kinds(convert_and_compare(EXPORTS / f"{name}.onnx")[-1]) == expected.split()


@pytest.mark.parametrize(
    ("name", "as_float", "as_int8", "transposes"),
    [
        ("keras_mobile", ["HWC", ""], ["HWC", ""], 0),
        ("keras_audio", ["WC", ""], ["WC", ""], 0),
        ("keras_unet", ["HWC", "HWC"], ["HWC", "HWC"], 1),  # the transposed convolution's interleaving
        ("torch_dynamo_audio", ["CW", ""], ["WC", ""], 0),
        ("torch_dynamo_mobile", ["CHW", ""], ["HWC", ""], 1),  # the channel shuffle
        ("torch_dynamo_unet", ["CHW", "CHW"], ["HWC", "HWC"], 2),  # interleaving and pixel shuffle
        ("torch_dynamo_sequence", ["", ""], ["", ""], 0),
    ],
)
def test_layouts(name, as_float, as_int8, transposes):
    _, optimised, last = convert_and_compare(EXPORTS / f"{name}.onnx")
    assert [port.layout for port in optimised.inputs + optimised.outputs] == as_float
    assert [port.layout for port in last.inputs + last.outputs] == as_int8
    assert kinds(last).count("Transpose") == transposes


@pytest.mark.parametrize("name", ["mlp_binary", "mlp_classes", "logistic_classes", "sgd_classes"])
def test_classifier_gives_probabilities_and_labels(name):
    path = EXPORTS / f"sklearn_{name}.onnx"
    graph = read_onnx(path)
    (sample,) = noise(graph)
    _, (chances,) = onnxruntime.InferenceSession(path).run(None, {"X": sample})
    (scores,) = predict(graph, [sample])
    assert dict(zip(graph.labels, scores[0], strict=True)) == pytest.approx(
        {str(label): chance for label, chance in chances.items()}, abs=1e-5
    )


def test_a_single_score_gets_no_labels():
    assert read_onnx(EXPORTS / "sklearn_ridge_binary.onnx").labels == []


@pytest.mark.parametrize("name", SHARED_MACS)
def test_shared_model(shared, name):
    graph = convert_and_compare(shared / name / "model.onnx")[-1]
    assert set(kinds(graph)) <= {"Conv", "Dense", "Binary", "Pool", "Reduce", "Softmax"}
    assert sum(macs(node, graph) for node in graph.nodes) == SHARED_MACS[name]


@pytest.mark.parametrize("name", ["kws", "ic", "vww", "ad"])
def test_shared_quantised_model(shared, name):
    path = shared / name / "model_qdq.onnx"
    sample = np.load(shared / name / "calibration.npy")[:1]
    graph = convert_and_compare(path, [sample], tolerance=0.04)[-1]
    assert kinds(graph) == kinds(convert_and_compare(shared / name / "model.onnx")[-1])
    assert graph.quantisation.keys() == graph.shapes.keys()
    if name == "kws":
        assert graph.quantisation[graph.inputs[0].tensor].zero_point == 83 + 128
        assert float_reference(path, graph)([sample])[0].sum() == pytest.approx(1, abs=0.03)
