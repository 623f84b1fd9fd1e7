"""ONNX's own node tests, through the reader, the passes and the NumPy executor."""

from sipnn_tools.errors import SipnnError
from sipnn_tools.graph.evaluate import predict
from sipnn_tools.passes import channels_last, optimise
from sipnn_tools.read.onnx import read_onnx
from support.node_cases import node_cases

# Beside those that no board could run.
REFUSED = {
    "test_averagepool_3d_dilations_large_count_include_pad_is_1_ceil_mode_is_True",  # runtimes disagree
    "test_convtranspose_3d",
    "test_dft_inverse",
    "test_dft_inverse_opset19",
    "test_dft_irfft",
    "test_dft_irfft_opset19",
    "test_maxpool_with_argmax_2d_precomputed_pads",
    "test_maxpool_with_argmax_2d_precomputed_strides",
    "test_scatter_elements_mean",
    "test_scatternd_mean",
}


def converts(case, folder):
    try:
        graph = read_onnx(case.save(folder))
    except SipnnError:
        return False
    for form in (graph, optimise(graph), channels_last(optimise(graph))):
        results = predict(form, [case.inputs[port.name] for port in form.inputs])
        assert case.matches({p.name: y for p, y in zip(form.outputs, results, strict=True)}), case.name
    return True


def can_run_on_a_board(case):
    """No board has a use for empty tensors, or can repeat a test's random numbers."""
    tensors = [*case.inputs.values(), *case.outputs.values()]
    return all(tensor.size for tensor in tensors) and "training_dropout" not in case.name


def test_none_is_wrong_and_only_the_listed_are_refused(tmp_path):
    cases = [case for cases in node_cases().values() for case in cases]
    refused = {case.name for case in cases if not converts(case, tmp_path) and can_run_on_a_board(case)}
    assert refused == REFUSED & {case.name for case in cases}  # an older onnx has fewer cases
    assert len(cases) > 300
