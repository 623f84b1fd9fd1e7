"""What a model's first layers, or else its samples, show of the axes that the user left open."""

from contextlib import suppress
from dataclasses import replace

import numpy as np

from sipnn_tools.errors import SipnnError
from sipnn_tools.graph import ops
from sipnn_tools.graph.model import Graph
from sipnn_tools.progress import quiet
from sipnn_tools.samples import Data, Slot, TableLayout
from sipnn_tools.samples.loading import sources_of
from sipnn_tools.samples.model import Array
from sipnn_tools.sensors.front_end import SensorOptions
from sipnn_tools.sensors.motion.axes import Axes, choices_for, is_flat
from sipnn_tools.sensors.motion.series import Wanted, read_series


def with_evidence(
    options: SensorOptions, graph: Graph, slot: Slot, samples: Data | None, layout: TableLayout
) -> SensorOptions:
    if options.raw is None or options.features or options.audio is not None:
        return options
    choices = choices_for(slot, options)
    for places in _as_layers_take_it(graph):
        for axes in choices:
            if np.array_equal(places, _places(axes)):
                return replace(options, window=axes.steps, channels_first=axes.channels_first)
    if samples is not None and is_flat(slot) and options.window is None:
        with suppress(SipnnError):  # which the samples' real reading will report
            for source in sources_of(samples)[:1]:
                found, _ = read_series(source, Wanted(1, options.raw), layout, quiet, most=1)
                for axes in choices:
                    if axes.channels == found[0].values.shape[1] and axes.steps > 1:
                        return replace(options, window=axes.steps)
    return options


def _places(axes: Axes) -> Array:
    places = np.arange(axes.steps * axes.channels)
    return places.reshape(axes.channels, -1).T if axes.channels_first else places.reshape(axes.steps, -1)


def _as_layers_take_it(graph: Graph) -> list[Array]:
    """For each recurrent layer or convolution at the start: the input's places, as [steps, channels]."""
    port, found = graph.inputs[0], []
    known = {port.tensor: np.arange(np.prod(port.shape)).reshape(graph.shapes[port.tensor])}
    for node in graph.nodes:
        if (places := next((known[name] for name in node.inputs if name in known), None)) is None:
            continue
        op, shape = node.op, graph.shapes[node.outputs[0]]
        if isinstance(op, ops.Transpose):
            known[node.outputs[0]] = places.transpose(op.order)
        elif isinstance(op, ops.Reshape | ops.Unary | ops.Binary) and np.prod(shape) == places.size:
            known[node.outputs[0]] = places.reshape(shape)
        elif isinstance(op, ops.Recurrent) and node.inputs[0] in known:
            found.append(places)
        elif isinstance(op, ops.Conv):
            last = places if op.channels_last else np.moveaxis(places, 1, -1)
            found += [last.reshape(-1, last.shape[-1])] * (last.shape[-1] > 1)
    return found
