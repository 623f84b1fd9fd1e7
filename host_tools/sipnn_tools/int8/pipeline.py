"""From a float graph and samples to an int8 program."""

from collections.abc import Sequence

import numpy as np

from sipnn_tools import passes
from sipnn_tools.errors import SipnnError
from sipnn_tools.graph import ops
from sipnn_tools.graph.evaluate import to_tensor
from sipnn_tools.graph.model import Graph
from sipnn_tools.graph.ops import Floats
from sipnn_tools.int8 import filters, packing, unweighted
from sipnn_tools.int8.batch import walk
from sipnn_tools.int8.grid import Grid
from sipnn_tools.int8.linear import Linear
from sipnn_tools.int8.options import Options, Progress, Quantised
from sipnn_tools.program import Layer, Port, Program


def quantise(
    graph: Graph,
    samples: Sequence[Floats] | None,
    options: Options = Options(),  # noqa: B008
    progress: Progress | None = None,
) -> Quantised:
    graph = passes.channels_last(graph)
    shapes = graph.shapes
    low: dict[str, float] = {}
    high: dict[str, float] = {}
    for sample in zip(*samples or (), strict=True):
        feeds = {p.tensor: to_tensor(graph, p, x)[None] for p, x in zip(graph.inputs, sample, strict=True)}
        for node, values in walk(graph, feeds):
            for t in node.inputs + node.outputs:
                low[t] = min(low.get(t, 0), values[t].min())
                high[t] = max(high.get(t, 0), values[t].max())
    grids = {t: Grid.spanning(low[t], high[t]) for t in low}
    grids |= {t: Grid.known(known) for t, known in graph.quantisation.items()}
    if options.pixel_input:
        grids[graph.inputs[0].tensor] = Grid.of(1, 0)
    layers: list[Layer] = []
    held = {p.tensor: (p.tensor, shapes[p.tensor][1:] or shapes[p.tensor]) for p in graph.inputs}

    def view(tensor: str, shape: tuple[int, ...]) -> str:
        blob, has = held[tensor]
        if has == shape:
            return blob
        layers.append(packing.reshape_layer("reshape", blob, f"\0{len(layers)}", shape))
        return layers[-1].outputs[0]

    for node in graph.nodes:
        op, x, y = node.op, node.inputs[0], node.outputs[0]
        result = shapes[y][1:]
        if isinstance(op, ops.Reshape):
            held[y], grids[y] = held[x], grids[x]
            continue
        if isinstance(op, ops.Conv | ops.Dense):
            linear = Linear(op, shapes[x], shapes[y])
            weight = linear.weight * grids[x].scale / grids[y].scale
            rounded = filters.nearest(weight, filters.multipliers(weight, np.abs(weight).max(1)), False)
            bias = op.bias / grids[y].scale + grids[y].zero - rounded.real.sum(1) * grids[x].zero
            layer, source, result = linear.layer(
                node.name, (x, y), rounded, bias, int(grids[x].zero[0]), False
            )
            layer.inputs = [view(x, source)]
        elif isinstance(op, ops.Pool) or (isinstance(op, ops.Reduce) and op.axes == (1, 2)):
            kind = "max" if op.kind == "max" else "average"
            grids[y] = grids[x] if kind == "max" else grids[y]
            window = op if isinstance(op, ops.Pool) else ops.Pool("max", (shapes[x][1], shapes[x][2]))
            layer = unweighted.pool_layer(
                node.name,
                (view(x, shapes[x][1:]), y),
                (shapes[x][1:], result),
                kind,
                window,
                grids[x].quantisation,
                grids[y].quantisation,
            )
        elif isinstance(op, ops.Binary) and op.kind == "add":
            terms = [grids[t].quantisation for t in node.inputs]
            blobs = [view(t, result) for t in node.inputs]
            layer = unweighted.add_layer(node.name, blobs, y, result, terms, grids[y].quantisation)
        elif isinstance(op, ops.Softmax):
            grids[y] = Grid.of(1 / 255, 0)
            layer = unweighted.softmax_layer(node.name, view(x, result), y, result, grids[x].scale[0], 255)
        else:
            raise SipnnError(f"{node.name}: {type(op).__name__} has no int8 form yet")
        layers.append(layer)
        held[y] = y, result

    inputs, outputs = (
        [
            Port(
                p.name,
                view(p.tensor, shapes[p.tensor][1:]),
                shapes[p.tensor][1:],
                p.layout,
                p.planes,
                (grids[p.tensor].quantisation.scale,),
                (grids[p.tensor].quantisation.zero_point,),
            )
            for p in ports
        ]
        for ports in (graph.inputs, graph.outputs)
    )
    return Quantised(Program(layers, inputs, outputs, labels=graph.labels, metadata=graph.metadata), [])
