"""What a model's first output says of classes: whether it has any, their names, and each sample's."""

import math
import os
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from sipnn_tools.decisions.heads import Head
from sipnn_tools.errors import SipnnError
from sipnn_tools.graph import ops
from sipnn_tools.graph.model import Graph
from sipnn_tools.samples import Samples, class_numbers, read_labels
from sipnn_tools.samples.model import Array
from sipnn_tools.samples.named_files import classes_in_names

Labels = str | os.PathLike[str] | Sequence[str]


def checked_labels(graph: Graph, given: Labels, head: Head | None = None) -> list[str]:
    labels = read_labels(Path(given)) if isinstance(given, str | os.PathLike) else list(map(str, given))
    output = graph.outputs[0]
    # A map or a sequence has its classes on one axis.
    counts = {*output.shape, *_choices(graph)} - {1} or {1, 2}
    if len(labels) not in ({head.classes} if head else counts):
        found = f"is {head.contents}" if head else f"has the shape {list(output.shape)}"
        raise SipnnError(
            f"there are {len(labels)} labels, but output {output.name!r} {found}. "
            "Give one label a line, for each class in order, with no heading."
        )
    return labels[::-1] if graph.classes_reversed else labels


def classifies(graph: Graph) -> bool:
    ends_in_softmax = any(isinstance(node.op, ops.Softmax) for node in graph.nodes[-2:])
    return _is_flat(graph) and (ends_in_softmax or bool(graph.labels))


def true_classes(
    graph: Graph, trained_on: Sequence[str], samples: Samples, expected: bool
) -> tuple[Array | None, str | None]:
    """Each sample's class, or else why not. That is told only if classes were `expected` and could be had.

    Labels and labelled samples are always expected to match, as the labels may be those of another model.
    """
    size = math.prod(graph.outputs[0].shape)
    count = size if size > 1 else max([2, *_choices(graph)])
    if not _is_flat(graph):
        return None, None
    if samples.answers is None:
        samples = replace(samples, answers=classes_in_names(samples.names, graph.labels))
    try:
        return class_numbers(samples, graph.labels, count, trained_on), None
    except SipnnError as error:
        expected = expected or (len(graph.labels) > 1 and samples.answers is not None)
        may_classify = classifies(graph) or (size > 1 and samples.answers is not None)
        return None, f"top-1 is not measured, as {error}" if expected and may_classify else None


def _is_flat(graph: Graph) -> bool:
    shape = graph.outputs[0].shape
    return max(shape) == math.prod(shape)


def _choices(graph: Graph) -> list[int]:
    """How many classes each ArgMax picks from."""
    return [graph.shapes[n.inputs[0]][n.op.axis] for n in graph.nodes if isinstance(n.op, ops.ArgMax)]
