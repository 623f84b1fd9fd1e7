"""From a graph, or one node of it, to float layers."""

from collections.abc import Mapping
from typing import Literal

from sipnn_tools.graph.model import Graph, Node, Shape
from sipnn_tools.program import Layer, Program


def lower(graph: Graph, dtype: Literal["fp32", "fp16"] = "fp32") -> Program:
    """An optimised graph as a float model. With "fp16" the weights are stored at half the size."""
    raise NotImplementedError


def lower_node(
    node: Node, shapes: Mapping[str, Shape], dtype: Literal["fp32", "fp16"] = "fp32"
) -> list[Layer]:
    """One node as float layers, for use inside an int8 model.

    They read float32 blobs named as the node's inputs and write blobs named as its outputs. Each of those
    has the `blob_shape` of its tensor and the tensor's own order, channels last included.
    """
    raise NotImplementedError
