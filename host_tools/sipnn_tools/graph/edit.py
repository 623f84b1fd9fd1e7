"""Looking things up in a graph and adding to one, all in linear time."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace

from sipnn_tools.graph import ops
from sipnn_tools.graph.model import Graph, Node, Shape


def sources(graph: Graph) -> list[str]:
    """The tensors that a run starts from: inputs, then read states."""
    return [port.tensor for port in graph.inputs] + [read for read, _ in graph.states]


def results(graph: Graph) -> list[str]:
    """The tensors that outlive a run: outputs, then written states."""
    return [port.tensor for port in graph.outputs] + [written for _, written in graph.states]


def producers(graph: Graph) -> dict[str, Node]:
    return {tensor: node for node in graph.nodes for tensor in node.outputs}


def consumers(graph: Graph) -> defaultdict[str, list[Node]]:
    """A node appears once for each time that it reads the tensor."""
    readers = defaultdict(list)
    for node in graph.nodes:
        for tensor in node.inputs:
            readers[tensor].append(node)
    return readers


def use_counts(graph: Graph) -> Counter[str]:
    """How often each tensor is read, by nodes or as a result."""
    return Counter([tensor for node in graph.nodes for tensor in node.inputs] + results(graph))


def without_dead_nodes(graph: Graph) -> Graph:
    """A copy with only the nodes and tensors that a result depends on. It shares the ops."""
    live = set(results(graph) + sources(graph))
    nodes = []
    for node in reversed(graph.nodes):
        if live.intersection(node.outputs):
            live.update(node.inputs, node.outputs)
            nodes.append(Node(node.name, node.op, list(node.inputs), list(node.outputs)))
    return replace(
        graph,
        nodes=nodes[::-1],
        shapes={tensor: shape for tensor, shape in graph.shapes.items() if tensor in live},
        quantisation={tensor: known for tensor, known in graph.quantisation.items() if tensor in live},
    )


class Names:
    """Hands out names that are not yet taken."""

    def __init__(self, taken: Iterable[str] = ()) -> None:
        self._taken = set(taken)
        self._tries: Counter[str] = Counter()

    def fresh(self, wanted: str) -> str:
        name = wanted
        while name in self._taken:
            self._tries[wanted] += 1
            name = f"{wanted}_{self._tries[wanted]}"
        self._taken.add(name)
        return name


class GraphWriter:
    """Appends nodes to a graph. Nodes and their tensors are named after `label`, and never twice the same."""

    def __init__(self, graph: Graph) -> None:
        self.graph = graph
        self.label = "tensor"
        self._tensor_names = Names(graph.shapes)
        self._node_names = Names(node.name for node in graph.nodes)

    def tensor(self, name: str, shape: Shape) -> str:
        name = self._tensor_names.fresh(name)
        self.graph.shapes[name] = shape
        return name

    def node(self, op: ops.Op, inputs: Sequence[str], shapes: Sequence[Shape]) -> list[str]:
        outputs = [self.tensor(self.label, shape) for shape in shapes]
        # The plain name, which users give to --keep-float, is left for the node that computes.
        serves = isinstance(op, ops.Reshape | ops.Transpose | ops.Constant)
        name = f"{self.label}:{type(op).__name__}" if serves else self.label
        self.graph.nodes.append(Node(self._node_names.fresh(name), op, list(inputs), outputs))
        return outputs

    def emit(self, op: ops.Op, inputs: Sequence[str], shape: Shape) -> str:
        return self.node(op, inputs, [shape])[0]

    def reshape(self, tensor: str, shape: Shape) -> str:
        return tensor if self.graph.shapes[tensor] == shape else self.emit(ops.Reshape(), [tensor], shape)
