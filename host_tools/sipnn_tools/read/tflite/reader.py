"""From a parsed .tflite file to a graph."""

import difflib
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from sipnn_tools.errors import SipnnError
from sipnn_tools.graph import ops
from sipnn_tools.graph.edit import sources, use_counts, without_dead_nodes
from sipnn_tools.graph.model import Graph, Node, Port
from sipnn_tools.read.builder import Builder
from sipnn_tools.read.fixing import check_fixed_names, fixed_array, fixed_notes
from sipnn_tools.read.result import ReadModel, ReadOptions
from sipnn_tools.read.shapes import Dimensions, settled
from sipnn_tools.read.states import keep_states
from sipnn_tools.read.tflite.activations import as_declared
from sipnn_tools.read.tflite.call import Complex, Value
from sipnn_tools.read.tflite.constants import numpy_type
from sipnn_tools.read.tflite.schema import Model, Subgraph, TensorInfo
from sipnn_tools.read.tflite.translator import Translator, short_name
from sipnn_tools.read.values import FLOAT, Fixed, Tensor, Unsupported, check

_SEQUENCES = (
    "As in TFLite, its recurrent layers carry their state from one run to the next. For sequences that stand "
    "alone, call net.reset() before each, and give `sipnn run` --reset. This report resets before each "
    "sample; with --stateful it takes them as one stream."
)
_AFRESH = (
    "Its recurrent layers start each run from zeros, as in Keras. To carry their state from one run to the "
    "next, as TFLite does, give --stateful."
)


def dimensions(info: TensorInfo) -> Dimensions:
    return tuple("?" if length < 0 else length for length in info.signature)


def needed_operators(graph: Subgraph) -> list[int]:
    """Those that the outputs depend on, by their tensors or through the variables that they assign."""
    variables = {
        index: (operator.options.get("Container"), operator.options.get("SharedName"))
        for operator in graph.operators
        if operator.kind == "VAR_HANDLE"
        for index in operator.outputs
    }
    writers: dict[object, list[int]] = {}
    pending = []
    for at, operator in enumerate(graph.operators):
        for index in operator.outputs:
            writers.setdefault(index, []).append(at)
        assigned = [variables[index] for index in operator.inputs if index in variables]
        for variable in assigned if operator.kind != "READ_VARIABLE" else ():
            writers.setdefault(variable, []).append(at)
        if operator.kind in ("CALL_ONCE", "IF", "WHILE") and not (operator.outputs or assigned):
            pending.append(at)
    pending += [at for index in graph.outputs for at in writers.get(index, ())]
    needed = set()
    while pending:
        if (at := pending.pop()) not in needed:
            needed.add(at)
            for index in graph.operators[at].inputs:
                pending += writers.pop(index, []) + writers.pop(variables.get(index), [])
    return sorted(needed)


def output_indices(graph: Subgraph, asked: Sequence[str]) -> list[int]:
    if not asked:
        check(graph.outputs, "it has no outputs")
        return list(graph.outputs)
    computed = [index for operator in graph.operators for index in operator.outputs]
    named = {short_name(graph.tensors[index]): index for index in reversed(computed)}
    full = {graph.tensors[index].name: index for index in computed}
    for name in asked:
        if name not in named and name not in full:
            close = difflib.get_close_matches(name, named) or list(named)[:3]
            raise SipnnError(
                f"--outputs names {name!r}, which no node computes. Try {', '.join(map(repr, close))}."
            )
    return [(named | full)[name] for name in asked]


def translate(model: Model, main: Subgraph, options: ReadOptions) -> ReadModel:
    """The graph of `main`, which is the first subgraph or a part of it."""
    build = Builder()
    graph, translator = build.graph, Translator(model, build)
    try:
        inputs = _inputs(main, options, build)
        values = translator.run(0, main, list(inputs.values()))
        translator.refusals.raise_any(inputs, [short_name(main.tensors[at]) for at in main.outputs])
        graph.inputs = [
            Port(name, x.name, x.shape or (1,)) for name, x in inputs.items() if isinstance(x, Tensor)
        ]
        _add_outputs([(main.tensors[at].name, y) for at, y in zip(main.outputs, values, strict=True)], build)
        translator.variables.finish()
    except Unsupported as reason:
        raise SipnnError(f"it cannot be converted, because of {reason}.") from None
    graph = without_dead_nodes(graph)
    uses = use_counts(graph)
    graph.inputs = [port for port in graph.inputs if uses[port.tensor]]
    if not graph.inputs:
        raise SipnnError("none of its outputs is computed from its inputs. Export the model again.")
    notes = fixed_notes(options.fixed) + list(dict.fromkeys(build.notes))
    notes += keep_states(graph, options.states) if options.stateful else []
    whole = not options.stateful and _takes_whole_sequences(main, graph)
    if whole and options.afresh:
        _start_from_zeros(graph)
    notes += [_AFRESH if options.afresh else _SEQUENCES] * whole
    return ReadModel(without_dead_nodes(graph), [], notes=notes, whole_sequences=whole)


def _start_from_zeros(graph: Graph) -> None:
    for read, _ in graph.states:
        graph.nodes.insert(0, Node(read, ops.Constant(np.zeros(graph.shapes[read], np.float32)), [], [read]))
    graph.states = []


def _takes_whole_sequences(main: Subgraph, graph: Graph) -> bool:
    """TFLite's fused layers always keep their state, even where the Keras model started from zeros."""
    layers = [node for node in graph.nodes if isinstance(node.op, ops.Recurrent)]
    has_other_state = any(operator.kind in ("VAR_HANDLE", "SVDF") for operator in main.operators)
    return (
        bool(layers) and not has_other_state and all(graph.shapes[node.inputs[0]][0] > 1 for node in layers)
    )


def _inputs(main: Subgraph, options: ReadOptions, build: Builder) -> dict[str, Value]:
    infos, given = [main.tensors[index] for index in main.inputs], options.shapes
    check_fixed_names(options.fixed, [info.name for info in infos])
    check(len(set(main.inputs)) == len(infos), "it lists an input twice")
    # Where the file was saved with a length of its own for an open axis, that one serves.
    declared = {
        info.name: tuple(
            length if dim == "?" and length > 1 and axis and not given else dim
            for axis, (dim, length) in enumerate(zip(dimensions(info), info.shape, strict=True))
        )
        for info in infos
    }
    shapes = settled(declared, given)
    inputs: dict[str, Value] = {}
    for info in infos:
        name, shape = info.name, shapes[info.name]
        if name in options.fixed:
            dtype = FLOAT if info.quantised else numpy_type(info)
            inputs[name] = Fixed(fixed_array(name, options.fixed[name], shape, dtype))
        else:
            inputs[name] = as_declared(build, build.source(name, shape), info)
    return inputs


def _add_outputs(values: list[tuple[str, Value]], build: Builder) -> None:
    taken = set(sources(build.graph))
    for name, value in values:
        build.writer.label = name
        y = build.constant(value.array) if isinstance(value, Fixed) else value
        if not isinstance(y, Tensor):
            raise Unsupported(
                f"its output {name!r}, which is {'complex' if isinstance(y, Complex) else 'a variable'}"
            )
        if y.name in taken:
            y = replace(y, name=build.emit(ops.Reshape(), [y], y.shape).name)
        taken.add(y.name)
        build.graph.outputs.append(Port(name, y.name, y.shape or (1,)))
