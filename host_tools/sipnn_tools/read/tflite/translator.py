"""Walks a subgraph: folds constant operators, hands the rest to their handlers, and collects refusals."""

from collections.abc import Sequence
from dataclasses import replace
from typing import cast

import numpy as np

from sipnn_tools.errors import SipnnError
from sipnn_tools.graph.evaluate import evaluate
from sipnn_tools.graph.model import Port
from sipnn_tools.read.builder import Builder
from sipnn_tools.read.faults import summary
from sipnn_tools.read.refusals import Refusals
from sipnn_tools.read.tflite.activations import copied, saturated
from sipnn_tools.read.tflite.call import Call, Complex, Handler, Value
from sipnn_tools.read.tflite.constants import constant, numpy_type
from sipnn_tools.read.tflite.operators import HANDLERS
from sipnn_tools.read.tflite.schema import Model, Operator, Subgraph, TensorInfo
from sipnn_tools.read.tflite.variables import Variable, Variables
from sipnn_tools.read.values import Fixed, Tensor, Unknown, Unsupported, check, check_nodes, require

_DEEPEST = 16  # subgraphs within subgraphs
_EXACT = 1 << 24  # float32 holds the integers up to this
_MOVES = {"CAST", "DEQUANTIZE", "EXPAND_DIMS", "QUANTIZE", "READ_VARIABLE", "RESHAPE", "SQUEEZE", "TRANSPOSE"}
_ACCELERATORS = ("ethos-u", "edgetpu-custom-op", "NeutronGraph")


def short_name(info: TensorInfo) -> str:
    """The converter names a fused operator's result after all that it fused, with semicolons between."""
    return info.name.partition(";")[0] or info.name


class Translator:
    def __init__(self, model: Model, build: Builder) -> None:
        self.variables = Variables(build)
        self.refusals = Refusals()
        self._model, self._build = model, build
        self._visits = self._depth = 0

    def subgraph(self, index: int, inputs: Sequence[Value]) -> list[Value]:
        check(0 < index < len(self._model.subgraphs), f"it calls subgraph {index}")
        graph = self._model.subgraphs[index]
        check(len(inputs) == len(graph.inputs), f"subgraph {index} takes {len(graph.inputs)} inputs")
        check(self._depth < _DEEPEST, "its subgraphs call each other without end")
        self._count_visit()
        self._depth += 1
        try:
            return self.run(index, graph, inputs)
        finally:
            self._depth -= 1

    def run(self, number: int, graph: Subgraph, inputs: Sequence[Value]) -> list[Value]:
        scope = dict(zip(graph.inputs, inputs, strict=True))
        for index, info in enumerate(graph.tensors):
            if info.variable:
                scope.setdefault(index, Variable(info.name, number))
        for operator in graph.operators:
            for index, value in zip(operator.outputs, self._visit(operator, graph, scope), strict=True):
                if isinstance(held := scope.get(index), Variable) and isinstance(value, Tensor | Fixed):
                    self.variables.write(held, value)
                else:
                    scope[index] = value
            if number == 0:
                reads = [short_name(graph.tensors[index]) for index in operator.inputs if index >= 0]
                made = {short_name(graph.tensors[index]): scope[index] for index in operator.outputs}
                self.refusals.passed(reads, made, computes=operator.kind not in _MOVES)
        return [_value(graph, scope, index) for index in graph.outputs]

    def _count_visit(self) -> None:
        self._visits += 1
        check_nodes(self._visits)

    def _visit(self, operator: Operator, graph: Subgraph, scope: dict[int, Value]) -> list[Value]:
        self._count_visit()
        results = [graph.tensors[index] for index in operator.outputs]
        self._build.writer.label = name = short_name(results[0]) if results else operator.kind
        try:
            handler = _handler(operator)
            inputs = [None if index < 0 else _value(graph, scope, index) for index in operator.inputs]
            infos = [None if index < 0 else graph.tensors[index] for index in operator.inputs]
            if not any(isinstance(value, Unknown) for value in inputs):
                call = Call(operator.kind, operator.options, inputs, infos, results, self._build, self)
                fixed = all(value is None or isinstance(value, Fixed) for value in inputs)
                return _fold(handler, call) if fixed and handler.folds else _translate(handler, call)
        except Unsupported as reason:
            self.refusals.add(operator.kind, str(reason), name)
        except SipnnError as error:
            raise SipnnError(f"node {name!r} ({operator.kind}): {error}") from None
        except Exception as error:
            if not self.refusals:  # or else a stand-in may be the cause
                raise SipnnError(
                    f"node {name!r} ({operator.kind}) is ill-formed: {summary(error)}. "
                    "Check any --input-shape, or export the model again."
                ) from error
        return [self._stand_in(info) for info in results]

    def _stand_in(self, info: TensorInfo) -> Value:
        """A tensor of the declared shape, so that the operators after a refused one are judged too."""
        if (info.quantised or info.dtype == "float32") and min(info.shape, default=0) > 0:
            return self._build.source("refused", info.shape)
        return Unknown()


def _handler(operator: Operator) -> Handler:
    if operator.custom:
        require(operator.kind not in _ACCELERATORS, "compiled for an accelerator: give the file from before")
        require(not operator.kind.startswith("Flex"), "a TensorFlow operator: export without SELECT_TF_OPS")
        raise Unsupported("custom operator")
    require(operator.kind in HANDLERS, "unsupported operator")
    return HANDLERS[operator.kind]


def _value(graph: Subgraph, scope: dict[int, Value], index: int) -> Value:
    if index not in scope:
        info = graph.tensors[index]
        check(info.data or 0 in info.shape, f"nothing defines the tensor {info.name!r}")
        scope[index] = constant(info)
    return scope[index]


def _returned(handler: Handler, call: Call) -> list[tuple[Value, TensorInfo]]:
    returned = handler.translate(call)
    values = list(returned) if isinstance(returned, Sequence) else [returned]
    check(len(values) == len(call.results), f"it has {len(call.results)} outputs, not {len(values)}")
    return list(zip(values, call.results, strict=True))


def _translate(handler: Handler, call: Call) -> list[Value]:
    if handler.copies and call.has(0) and isinstance(z := call.inputs[0], Complex):
        parts = (
            _returned(handler, replace(call, inputs=[x, *call.inputs[1:]])) for x in (z.real, z.imaginary)
        )
        return [Complex(cast(Tensor, x), cast(Tensor, y)) for (x, _), (y, _) in zip(*parts, strict=True)]
    finish = copied if handler.copies else saturated
    return [
        finish(call.build, y, info) if isinstance(y, Tensor) else y for y, info in _returned(handler, call)
    ]


def _fold(handler: Handler, call: Call) -> list[Value]:
    """The handler builds a graph of its own, which is run once."""
    scratch = Builder()
    returned = _returned(handler, replace(call, build=scratch))
    scratch.graph.outputs = [Port(y.name, y.name, y.shape) for y, _ in returned if isinstance(y, Tensor)]
    computed = evaluate(scratch.graph, {})
    values: list[Value] = []
    for y, info in returned:
        if isinstance(y, Tensor):
            array = computed[y.name].reshape(y.shape)
            if not info.quantised and (dtype := numpy_type(info)).kind != "f":
                require((np.abs(array) <= _EXACT).all(), f"arithmetic on integers above {_EXACT:,}")
                array = array.astype(dtype)
            y = Fixed(array)
        values.append(y)
    return values
