"""A pair's layers, and where each one's data lies in the arena, as the device's own Builder sees them."""

import math
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from sipnn.record import JOINS, PLAN
from sipnn_tools.compiler.jit import runtime
from sipnn_tools.graph.model import Shape
from sipnn_tools.host_runtime.loading import checked_param, layer_count, type_and_name


@dataclass(frozen=True, order=True)
class Region:
    at: int
    size: int
    use: str  # "activations", "scratch" or "weights"


@dataclass(frozen=True)
class LayerFacts:
    type: str
    name: str
    line: int  # in the .param
    shapes: list[Shape] = field(default_factory=list)  # of its outputs; these need a model that loads
    value_bytes: int = 0  # of each value of its first output
    weight_bytes: int = 0
    macs: int = 0
    fused: bool = False  # it takes turns, band by band, with the next layer
    regions: list[Region] = field(default_factory=list)  # all that is live while it runs
    arena_bytes: int = 0  # that those cover


def listed_layers(params: Any) -> list[LayerFacts]:
    """Types and names alone, from a ParamDict."""
    return [_named(params) for _ in range(layer_count(params)) if params.read()]


def built_layers(path: Path, input_shape: Shape | None) -> list[LayerFacts]:
    """Of a pair that is known to load."""
    with checked_param(path) as loading, _listening() as heard:
        loading.open_weights("never")
        if loading.header:  # the loader's own way is a short cut, on which there is nothing to hear
            builder = runtime("parsing.builder").Builder(
                loading.params, loading.source, loading.header.arena_size
            )
            while builder.read():
                builder.add(loading.params.integers(PLAN), runtime("layers").build_layer)
        else:
            loading.parse(input_shape)
    return list(_with_shared_regions(heard.popitem()[1]))


@contextmanager
def _listening() -> Iterator[dict[Any, list[LayerFacts]]]:
    """What each Builder adds. A stock model has two: one to plan it, and then the real one."""
    builder_type = runtime("parsing.builder").Builder
    add = builder_type.add
    heard: dict[Any, list[LayerFacts]] = {}

    def add_aloud(builder: Any, plan: list[int] | None, *rest: Any) -> None:
        weights_at = builder.weights_at
        add(builder, plan, *rest)
        heard.setdefault(builder, []).append(_built(builder, plan, builder.weights_at - weights_at))

    builder_type.add = add_aloud
    try:
        yield heard
    finally:
        builder_type.add = add


def _named(params: Any) -> LayerFacts:
    return LayerFacts(*type_and_name(params), params.lines.number)


def _built(builder: Any, plan: list[int] | None, weight_bytes: int) -> LayerFacts:
    scratch, window, window_size, flags = (plan or [0] * 4)[:4]
    window_size = min(window_size, max((unit * units for unit, units in builder.windows), default=0))
    regions = [Region(scratch, builder.scratch_size, "scratch"), Region(window, window_size, "weights")]
    for blob in [*builder.inputs, *builder.blobs.values()]:
        rows = math.prod(blob.shape[:-2])
        regions.append(Region(blob.at, blob.size // rows * (blob.ring or rows), "activations"))
    return replace(
        _named(builder.params),
        shapes=[tuple(blob.shape) for blob in builder.outputs],
        value_bytes=builder.outputs[0].item if builder.outputs else 0,
        weight_bytes=weight_bytes,
        fused=bool(flags & JOINS),
        regions=[region for region in regions if region.size],
    )


def _with_shared_regions(layers: list[LayerFacts]) -> Iterator[LayerFacts]:
    """The activations of fused layers are all live at once."""
    group: list[LayerFacts] = []
    for layer in layers:
        group.append(layer)
        if not layer.fused or layer is layers[-1]:
            shared = {region for each in group for region in each.regions if region.use == "activations"}
            for each in group:
                regions = sorted(shared.union(each.regions))
                yield replace(each, regions=regions, arena_bytes=_covered(regions))
            group = []


def _covered(regions: list[Region]) -> int:
    total = end = 0
    for region in regions:
        total += max(0, region.at + region.size - max(end, region.at))
        end = max(end, region.at + region.size)
    return total
