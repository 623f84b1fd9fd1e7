"""ONNX's own node tests, through the reader, the passes and the NumPy executor."""

from sipnn_tools.errors import SipnnError
from sipnn_tools.graph.evaluate import predict
from sipnn_tools.passes import channels_last, optimise
from sipnn_tools.read.onnx import read_onnx
from support.node_cases import node_cases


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


def test_none_is_wrong_and_most_match(tmp_path):
    everything = []
    for operator, cases in node_cases().items():
        matched = {case.name: converts(case, tmp_path) for case in cases}
        possible = [matched[case.name] for case in cases if can_run_on_a_board(case)]
        assert sum(possible) >= 0.85 * len(possible), operator
        everything += matched.values()
    assert sum(everything) >= 0.85 * len(everything) > 300
