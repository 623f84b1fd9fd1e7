"""Turns a graph whose grids are chosen into the device's layers, node by node."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field, replace

from sipnn_tools import floats
from sipnn_tools.graph import model, ops
from sipnn_tools.graph.edit import consumers, results, sources
from sipnn_tools.graph.model import Graph, Node
from sipnn_tools.graph.ops import Floats
from sipnn_tools.int8.batch import last_uses
from sipnn_tools.int8.fast_forms import with_one_convolution
from sipnn_tools.int8.grid import Grid
from sipnn_tools.int8.kinds import read_as_bytes
from sipnn_tools.int8.layers import lower_node
from sipnn_tools.int8.layers.blobs import Blob, Blobs
from sipnn_tools.int8.layers.job import Job, Made
from sipnn_tools.int8.layers.recurrent import WORDS, as_floats
from sipnn_tools.int8.layers.state import ByteStates
from sipnn_tools.int8.states import word_states
from sipnn_tools.int8.trace import Trace
from sipnn_tools.program import Port, Program, State
from sipnn_tools.progress import Progress, quiet


@dataclass(frozen=True)
class Recipe:
    graph: Graph
    grids: Mapping[str, Grid]
    floats: set[str]
    four_bits: set[str] = field(default_factory=set)  # the outputs of those layers
    half_floats: bool = False  # float layers store their weights in fp16
    fitted: Mapping[str, ops.Recurrent] = field(
        default_factory=dict
    )  # by output, with weights rounded to suit


def lower(recipe: Recipe, trace: Trace | None = None, progress: Progress = quiet) -> Program:
    """With a trace, weights are rounded to suit its samples. The layers and their sizes are the same."""
    graph, lowering = recipe.graph, _Lowering(recipe, trace)
    inputs = [lowering.input(port) for port in graph.inputs]
    for done, (node, finished) in enumerate(zip(graph.nodes, last_uses(graph.nodes), strict=True)):
        lowering.add(node)
        if trace:
            trace.forget(finished)
        progress("Quantising", done + 1, len(graph.nodes))
    outputs = [lowering.output(port) for port in graph.outputs]
    states = lowering.keep_states()
    layers = with_one_convolution(lowering.out.layers)
    return Program(layers, inputs, outputs, states, list(graph.labels), dict(graph.metadata))


class _Lowering:
    """A blob's grid is the recipe's unless a layer's arithmetic needed a coarser one."""

    def __init__(self, recipe: Recipe, trace: Trace | None) -> None:
        self.out = Blobs()
        self._recipe, self._trace, self._shapes = recipe, trace, recipe.graph.shapes
        self._readers, self._results = consumers(recipe.graph), set(results(recipe.graph))
        graph, words = recipe.graph, word_states(recipe.graph, recipe.floats)
        in_bytes = {read: recipe.grids[read] for read, _ in graph.states if read not in recipe.floats}
        in_bytes |= {read: WORDS for read, _ in graph.states if read in words}
        self._float_states = [state for state in graph.states if state[0] not in in_bytes]
        float_size = sum(4 * math.prod(self._shapes[read]) for read, _ in self._float_states)
        self._states = ByteStates(graph, in_bytes, float_size, self.out)
        self._held = {
            tensor: Blob(
                tensor, self._shape(tensor), None if tensor in recipe.floats else recipe.grids[tensor]
            )
            for tensor in sources(graph)
            if tensor not in in_bytes
        }
        self._words: dict[str, Blob] = {}  # recurrent layers' states, which become floats for other readers
        self._last_steps: set[str] = set()  # sequences of which only that is held
        self._converted: dict[str, Blob] = {}
        self._constants: dict[str, Node] = {}  # made for each reader, so that they take RAM only then
        self._unapplied: dict[str, list[ops.Unary]] = {}  # functions in a row share one table

    def input(self, port: model.Port) -> Port:
        blob = self._held[port.tensor]
        if self._trace and blob.grid:
            self._trace.enter(port.name, port.tensor, blob.grid)
        return _port(port, blob)

    def output(self, port: model.Port) -> Port:
        self.out.label = port.name
        blob = self.floats(port.tensor) if port.tensor in self._recipe.floats else self._bytes(port.tensor)
        return _port(port, self.out.shaped(blob, self._shape(port.tensor)))

    def add(self, node: Node) -> None:
        self.out.label, output = node.name, node.outputs[0]
        inputs, op, grid = [], None, None
        if isinstance(node.op, ops.Constant):
            self._constants[output] = node
        elif output in self._recipe.floats:
            self._held.update(zip(node.outputs, self._in_float(node), strict=True))
            inputs = [self._trace.rough[tensor] for tensor in node.inputs] if self._trace else []
        else:
            inputs = self._samples(node)
            if output not in self._states.within:
                made, op = self._in_bytes(node, inputs)
                self._held[output] = made[0]
                self._words.update(zip(node.outputs[1:], made[1:], strict=True))
                unchanged = output in self._unapplied or isinstance(node.op, ops.Reshape)
                grid = None if unchanged else made[0].grid
        if self._trace:
            self._trace.step(node, inputs, grid, op)

    def keep_states(self) -> list[State]:
        """Adds the last layers, which keep the states in bytes. Returns the others."""
        self.out.label = "state"
        states = [
            State(read, self.floats(written).name, self._shape(read)) for read, written in self._float_states
        ]
        parts = {}
        for read, written in self._recipe.graph.states:
            if grid := self._states.grids.get(read):
                tensor, start = self._states.within.get(written, (written, 0))
                parts[read] = self._words[tensor] if grid is WORDS else self._bytes(tensor), start
        self._states.keep(parts)
        return states

    def _shape(self, tensor: str) -> model.Shape:
        return floats.blob_shape(self._shapes[tensor])

    def _samples(self, node: Node) -> list[Floats]:
        """What the node reads in the int8 model."""
        if not self._trace:
            return []
        inputs = [self._trace.rough[tensor] for tensor in node.inputs]
        for index, tensor in enumerate(read_as_bytes(node)):
            if tensor in self._recipe.floats or tensor in self._constants or tensor in self._states.grids:
                inputs[index] = self._recipe.grids[tensor].snap(inputs[index])
        return inputs

    def _blob(self, tensor: str) -> Blob:
        if tensor in self._words and tensor not in self._held:
            self._held[tensor] = as_floats(self.out, self._words[tensor])
        elif tensor not in self._held:
            (self._held[tensor],) = self._states.recall([tensor])
        return self._held[tensor]

    def _bytes(self, tensor: str) -> Blob:
        if tensor in self._constants:
            return self._in_bytes(self._constants[tensor], []).blobs[0]
        blob = self._blob(tensor)
        return blob if blob.grid else self._in_other_type(tensor, self._recipe.grids[tensor])

    def floats(self, tensor: str) -> Blob:
        if tensor in self._constants:
            return self._in_float(self._constants[tensor])[0]
        blob = self._blob(tensor)
        return self.out.shaped(self._in_other_type(tensor, None) if blob.grid else blob, self._shape(tensor))

    def _in_other_type(self, tensor: str, grid: Grid | None) -> Blob:
        if tensor not in self._converted:
            self._converted[tensor] = self.out.converted(self._held[tensor], self._shape(tensor), grid)
        return self._converted[tensor]

    def _renamed(self, node: Node, inputs: list[Blob]) -> tuple[Node, dict[str, model.Shape]]:
        """The node on blobs' names. Two tensors can lie in one blob, so each input gets a name of its own."""
        renamed = Node(
            node.name, node.op, *([self.out.name() for _ in each] for each in (inputs, node.outputs))
        )
        pairs = zip(renamed.inputs + renamed.outputs, node.inputs + node.outputs, strict=True)
        return renamed, {name: self._shapes[tensor] for name, tensor in pairs}

    def _in_float(self, node: Node) -> list[Blob]:
        if isinstance(node.op, ops.Reshape) and (held := self._held.get(node.inputs[0])) and not held.grid:
            return [held]
        inputs = [self.floats(tensor) for tensor in node.inputs]
        renamed, shapes = self._renamed(node, inputs)
        names = {name: blob.name for name, blob in zip(renamed.inputs, inputs, strict=True)}
        for layer in floats.lower_node(renamed, shapes, "fp16" if self._recipe.half_floats else "fp32"):
            self.out.layers.append(replace(layer, inputs=[names.get(name, name) for name in layer.inputs]))
        return [Blob(name, floats.blob_shape(shapes[name]), None) for name in renamed.outputs]

    def _in_bytes(self, node: Node, samples: list[Floats]) -> Made:
        recipe, output = self._recipe, node.outputs[0]
        if self._states.appends(node):
            return Made([self._states.recall_before(node.inputs[0], self._bytes(node.inputs[1]))])
        job = Job(node, self._shapes, recipe.grids, [], self.out, output in recipe.four_bits)
        if isinstance(node.op, ops.Recurrent):
            return lower_node(self._recurrent(job, node.op))
        held = self.floats if isinstance(node.op, ops.Lookup) else self._bytes
        job = replace(job, inputs=[held(tensor) for tensor in node.inputs])
        if self._last_steps.intersection(node.inputs):
            job = replace(job, node=replace(node, op=ops.Reshape()))
        if isinstance(node.op, ops.Unary):
            job = replace(job, unapplied=self._unapplied.get(node.inputs[0], []))
            if self._only_a_function_reads(output):
                self._unapplied[output] = [*job.unapplied, node.op]
                return Made(job.inputs)
        if self._trace and samples:
            job = replace(job, samples=(self._trace.exact[node.inputs[0]], samples[0]))
        return lower_node(job)

    def _recurrent(self, job: Job, op: ops.Recurrent) -> Job:
        (x, *first), sequence = job.node.inputs, job.node.outputs[0]
        inputs = [self._bytes(x)]
        if kept := [tensor for tensor in first if self._states.grids.get(tensor) is WORDS]:
            self._words.update(zip(kept, self._states.recall(kept), strict=True))
        constants = {
            t: c.op.value for t in first if (c := self._constants.get(t)) and isinstance(c.op, ops.Constant)
        }
        inputs += [self._words.get(t) or self.floats(t) for t in first if t not in constants]
        steps, size = self._shapes[sequence]
        last = ops.Slice((0 if op.reverse else steps - 1, 0), (1, 1)), (1, size)
        if sequence not in self._results and all(
            (node.op, self._shapes[node.outputs[0]]) == last
            and node.outputs[0] not in {*self._recipe.floats, *self._states.within}
            for node in self._readers[sequence]
        ):
            self._last_steps.add(sequence)
        node = replace(job.node, op=self._recipe.fitted.get(sequence, op))
        return replace(
            job, node=node, inputs=inputs, constants=constants, last_only=sequence in self._last_steps
        )

    def _only_a_function_reads(self, tensor: str) -> bool:
        if len(self._readers[tensor]) != 1 or tensor in self._results:
            return False
        reader = self._readers[tensor][0]
        return isinstance(reader.op, ops.Unary) and reader.outputs[0] not in self._recipe.floats


def _port(port: model.Port, blob: Blob) -> Port:
    scales = blob.grid.listed(blob.shape[-1]) if blob.grid else ((), ())
    return Port(port.name, blob.name, blob.shape, port.layout, port.planes, *scales)
