"""Sets of tensors that must be treated alike."""

from collections import defaultdict
from collections.abc import Callable, Iterable

from sipnn_tools.graph import ops
from sipnn_tools.graph.edit import results, sources
from sipnn_tools.graph.model import Graph


class Families:
    def __init__(self, tensors: Iterable[str]) -> None:
        self._of = {tensor: [tensor] for tensor in tensors}

    def __getitem__(self, tensor: str) -> list[str]:
        return self._of[tensor]

    def join(self, first: str, second: str) -> None:
        smaller, larger = sorted((self._of[first], self._of[second]), key=len)
        if smaller is not larger:
            larger += smaller
            self._of.update(dict.fromkeys(smaller, larger))

    def all(self) -> list[list[str]]:
        """Families and their members, both in the order that the tensors were given in."""
        members = defaultdict(list)
        for tensor, family in self._of.items():
            members[id(family)].append(tensor)
        return list(members.values())


def channel_families(
    graph: Graph, passes: Callable[[ops.Op], bool], absorbs: Callable[[ops.Op], bool]
) -> list[list[str]]:
    """Tensors whose channels can be changed together: `passes` joins them and `absorbs` alone borders them.

    All have the first one's channels. A flattened tensor has them over and over.
    """
    shapes = graph.shapes
    families = Families([*sources(graph), *(tensor for node in graph.nodes for tensor in node.outputs)])
    pinned = {*sources(graph), *results(graph)}
    for node in graph.nodes:
        before, after = {shapes[tensor][-1] for tensor in node.inputs}, shapes[node.outputs[0]][-1]
        if (
            after % min(before) == 0
            if isinstance(node.op, ops.Reshape)
            else passes(node.op) and before == {after}
        ):
            for tensor in node.inputs:
                families.join(tensor, node.outputs[0])
        elif not absorbs(node.op):
            pinned.update(node.inputs, node.outputs)
    return [
        family
        for family in families.all()
        if pinned.isdisjoint(family) and all(shapes[each][-1] % shapes[family[0]][-1] == 0 for each in family)
    ]
