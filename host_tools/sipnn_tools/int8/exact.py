"""Tensors that no byte may round: indices, what trees compare with their thresholds, and sound."""

from sipnn_tools.graph import ops
from sipnn_tools.graph.edit import sources
from sipnn_tools.graph.model import Graph
from sipnn_tools.int8.kinds import MIXING, MOVING

_ONLY_IN_FLOAT32 = (ops.Take, ops.TopK, ops.Trees, ops.Couple, ops.Spectrum)
_LIGHT = (*MOVING, ops.Unary, ops.Binary, ops.Reduce)
_SHORT_FILTER = 64  # weights, as of a pre-emphasis


def exact_tensors(graph: Graph, pixel_input: bool) -> set[str]:
    """Features are kept from the model's inputs on, and indices from the last layer with weights."""
    unmixed = set(sources(graph))
    for node in graph.nodes:
        if not isinstance(node.op, (*MIXING, ops.Lookup)) and unmixed.issuperset(node.inputs):
            unmixed.update(node.outputs)
    indices, features, results = set[str](), set[str](), set[str]()
    for node in reversed(graph.nodes):
        if isinstance(node.op, _ONLY_IN_FLOAT32):
            results.update(node.outputs)
        if isinstance(node.op, (*MIXING, ops.ArgMax)):  # an ArgMax's bytes are whole numbers
            indices.difference_update(node.outputs)
        if isinstance(node.op, ops.Lookup | ops.Take):
            indices.add(node.inputs[-1])
        if indices.intersection(node.outputs) and not isinstance(node.op, ops.TopK | ops.Trees):
            indices.update(node.inputs)
        if isinstance(node.op, ops.Trees) or features.intersection(node.outputs):
            features.update(unmixed.intersection(node.inputs))
    given_as_bytes = {*graph.quantisation, *(port.tensor for port in graph.inputs[:pixel_input])}
    constants = {node.outputs[0] for node in graph.nodes if isinstance(node.op, ops.Constant)}
    return results | (indices | features | _round_spectra(graph)) - given_as_bytes - constants


def _round_spectra(graph: Graph) -> set[str]:
    """Faint sound lies far below a byte's step: from the waveform, through its spectrum, to the logarithm."""
    waveforms, spectra, logarithms = set[str](), set[str](), set[str]()
    for node in reversed(graph.nodes):
        if isinstance(node.op, ops.Spectrum) or waveforms.intersection(node.outputs):
            short = isinstance(node.op, ops.Conv) and node.op.weight.size <= _SHORT_FILTER
            if short or isinstance(node.op, (*_LIGHT, ops.Spectrum)):
                waveforms.update(set(node.inputs) - graph.quantisation.keys())
            else:
                waveforms.difference_update(node.outputs)
    for node in graph.nodes:
        follows = isinstance(node.op, _LIGHT) and spectra.intersection(node.inputs)
        if isinstance(node.op, ops.Spectrum) or (follows and node.outputs[0] not in graph.quantisation):
            (logarithms if node.op == ops.Unary("log") else spectra).update(node.outputs)
    return waveforms | spectra | logarithms
