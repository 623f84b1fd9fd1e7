"""ONNX's own single-operator test cases in float32, for the operators that the reader claims."""

import warnings
from collections import defaultdict
from dataclasses import dataclass
from functools import cache

import numpy as np
import onnx
from onnx.backend.test.case.node import collect_testcases

from sipnn_tools.read.onnx import supported_operators

# Every input of these is data. Of the others only the first is; the rest are weights and options.
ALL_DATA = {"Add", "Sub", "Mul", "Div", "Pow", "Max", "Min", "Sum", "Mean", "Concat", "MatMul", "Einsum"}
# Their results do not depend on the values of an input, so alone they make no model.
CONSTANT_RESULT = {"Constant", "Shape", "Size", "IsNaN"}


@dataclass
class NodeCase:
    name: str
    operator: str
    model: onnx.ModelProto
    inputs: dict[str, np.ndarray]
    outputs: dict[str, np.ndarray]

    def save(self, folder):
        path = folder / f"{self.name}.onnx"
        onnx.save(self.model, path)
        return path

    def matches(self, results):
        """`results` maps each output's name to its values, in any shape."""
        return results.keys() == self.outputs.keys() and all(
            np.size(results[name]) == expected.size
            and np.allclose(np.ravel(results[name]), expected.ravel(), rtol=1e-3, atol=1e-4, equal_nan=True)
            for name, expected in self.outputs.items()
        )


def _is_float32(value):
    return getattr(value, "dtype", None) == np.float32


def _case(source):
    graph = source.model.graph
    operator = graph.node[0].op_type
    operator = f"{graph.node[0].domain}.{operator}" if graph.node[0].domain else operator
    if len(graph.node) > 1 or operator not in supported_operators() or operator in CONSTANT_RESULT:
        return None
    inputs, outputs = (
        {
            formal.name: onnx.numpy_helper.to_array(value) if isinstance(value, onnx.TensorProto) else value
            for formal, value in zip(formals, values, strict=True)
        }
        for formals, values in zip((graph.input, graph.output), source.data_sets[0], strict=True)
    )
    names = list(inputs)
    data = names if operator in ALL_DATA else names[1:] if operator == "Where" else names[:1]
    gives_floats = operator.startswith("Arg") or _is_float32(next(iter(outputs.values())))
    if not (gives_floats and all(_is_float32(inputs[name]) for name in data)):
        return None
    model = onnx.ModelProto()
    model.CopyFrom(source.model)
    weights = [
        onnx.numpy_helper.from_array(np.asarray(inputs[name]), name) for name in names if name not in data
    ]
    model.graph.initializer.extend(weights)
    return NodeCase(source.name, operator, model, {name: inputs[name] for name in data}, outputs)


@cache
def node_cases():
    """The cases of each operator, with their weight inputs made constant. Collecting takes some seconds."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        sources = collect_testcases()
    cases = defaultdict(list)
    for case in filter(None, map(_case, sources)):
        cases[case.operator].append(case)
    return dict(cases)
