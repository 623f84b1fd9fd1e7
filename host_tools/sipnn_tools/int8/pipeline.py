"""From a float graph and samples to an int8 program."""

from collections.abc import Sequence

import numpy as np

from sipnn_tools import passes
from sipnn_tools.errors import SipnnError
from sipnn_tools.graph.evaluate import macs
from sipnn_tools.graph.model import Graph
from sipnn_tools.graph.ops import Floats
from sipnn_tools.int8.batch import Tensors, affordable, largest_tensor, part
from sipnn_tools.int8.budget import within_budget
from sipnn_tools.int8.calibration import Calibration, calibrate
from sipnn_tools.int8.clipping import clip_ranges
from sipnn_tools.int8.equalisation import equalise
from sipnn_tools.int8.grid import Grid
from sipnn_tools.int8.inputs import pixel_grid, protect_features
from sipnn_tools.int8.islands import float_tensors
from sipnn_tools.int8.kinds import MOVING, WEIGHTED
from sipnn_tools.int8.lowering import Recipe, lower
from sipnn_tools.int8.options import Options, Quantised
from sipnn_tools.int8.pruning import ALLOWANCE, prune
from sipnn_tools.int8.saturation import with_harmless_clips
from sipnn_tools.int8.scalers import with_scalers
from sipnn_tools.int8.scales import Scales
from sipnn_tools.int8.trace import Trace
from sipnn_tools.progress import Progress, quiet

# Limits on the samples that weights are fitted to: how many, their multiply-accumulates, a tensor's values.
_TRACED, _TRACED_WORK, _TRACED_VALUES = 1024, 1e10, 1 << 25
_NAMES_SHOWN = 4


def quantise(
    graph: Graph,
    samples: Sequence[Floats] | None,
    options: Options = Options(),  # noqa: B008
    progress: Progress = quiet,
) -> Quantised:
    """`graph` is optimised. `samples` holds an array for each input, and a quantised model needs none."""
    graph = passes.channels_last(graph)
    if samples is None and not graph.quantisation:
        raise SipnnError("int8 needs samples to find each layer's range. Give about 100 with --calibration.")
    _check_weights(graph)
    floats, unasked = float_tensors(graph, options, samples is not None)
    graph = with_scalers(graph, floats)
    calibration = None if samples is None else calibrate(graph, samples, progress)
    if calibration:
        graph = with_harmless_clips(graph, calibration, floats)
        graph, calibration = equalise(graph, calibration, floats)
        calibration = clip_ranges(graph, calibration, progress)
    grids, protected = _grids(graph, floats, calibration, options.pixel_input)
    unasked += [
        f"{node.name!r} (one scale would flatten its small features)"
        for node in graph.nodes
        if node.outputs[0] in protected - floats and not isinstance(node.op, MOVING)
    ]
    pruned, grids = prune(graph, grids, protected) if options.prune else (graph, grids)
    recipe = Recipe(pruned, grids, protected)
    feeds = _traced(pruned, calibration.feeds) if calibration else None
    if options.weight_budget is not None:
        recipe = within_budget(recipe, options.weight_budget, feeds, progress)
    trace = Trace(pruned, feeds) if feeds else None
    program = lower(recipe, trace, progress)

    notes = [
        calibration and _outliers_note(calibration.outliers),
        _pruning_note(graph, pruned),
        _budget_note(recipe, calibrated=calibration is not None),
        unasked and f"In float, inside the int8 model: {_listed(unasked)}.",
    ]
    program.notes += [note for note in notes if note]
    for side, ports in (("Input", program.inputs), ("Output", program.outputs)):
        for port in ports:
            if len(port.scales) > 1:
                program.notes.append(
                    f"{side} {port.name!r} has a scale and a zero point for each of its {len(port.scales)} "
                    "features, as they differ much in size."
                )
    return Quantised(program, trace.errors if trace else [])


def _check_weights(graph: Graph) -> None:
    for node in graph.nodes:
        if (
            isinstance(node.op, WEIGHTED)
            and not np.isfinite([node.op.weight.sum(), node.op.bias.sum()]).all()
        ):
            raise SipnnError(
                f"layer {node.name!r} has weights that are NaN or infinite. Export the model again."
            )


def _grids(
    graph: Graph, floats: set[str], calibration: Calibration | None, pixel_input: bool
) -> tuple[dict[str, Grid], set[str]]:
    """Every tensor's grid, and the float tensors, to which the inputs' needs may add."""
    given = {tensor: Grid.known(known) for tensor, known in graph.quantisation.items()}
    if pixel_input:
        given[graph.inputs[0].tensor] = Grid.of(1, 0)
    if calibration is None:
        return Scales(graph, given, None).grids(floats, set()), floats
    feeds = calibration.feeds
    for port in graph.inputs:
        if port.tensor not in {*given, *floats} and (grid := pixel_grid(feeds[port.tensor])):
            given[port.tensor] = grid
    scales = Scales(graph, given, calibration)
    return protect_features(scales, feeds, [p.tensor for p in graph.inputs if p.tensor not in given], floats)


def _traced(graph: Graph, feeds: Tensors) -> Tensors:
    largest = largest_tensor(graph)
    return part(
        feeds, slice(max(2, min(_TRACED, affordable(graph, _TRACED_WORK), _TRACED_VALUES // largest)))
    )


def _outliers_note(outliers: list[int]) -> str | None:
    if not outliers:
        return None
    return (
        f"Calibration leaves out sample{'s' * (len(outliers) > 1)} {_listed(list(map(str, outliers)))} "
        "(counting from 0), many times larger than all others. Inputs of that size will be clipped; if they "
        "matter, give more of them."
    )


def _pruning_note(before: Graph, after: Graph) -> str | None:
    (channels, work), (kept_channels, kept_work) = (
        np.sum(
            [(0, 0)] + [(len(n.op.bias), macs(n, each)) for n in each.nodes if isinstance(n.op, WEIGHTED)], 0
        )
        for each in (before, after)
    )
    if channels == kept_channels:
        return None
    return (
        f"Pruning removed {channels - kept_channels:,} dead or constant channels of {channels:,}, and "
        f"{1 - kept_work / work:.0%} of the MACs. On no input do they move a layer's result by more than "
        f"{ALLOWANCE} of a step."
    )


def _budget_note(recipe: Recipe, calibrated: bool) -> str | None:
    names = [repr(node.name) for node in recipe.graph.nodes if node.outputs[0] in recipe.four_bits]
    measures = [f"{_listed(names)} in 4 bits"] * bool(names) + ["float layers in fp16"] * recipe.half_floats
    if not measures:
        return None
    advice = " With --calibration, they would be chosen and rounded better." * (
        bool(names) and not calibrated
    )
    return f"To fit the flash, weights are stored with less precision: {'; '.join(measures)}.{advice}"


def _listed(items: list[str]) -> str:
    more = f" and {len(items) - _NAMES_SHOWN} more" if len(items) > _NAMES_SHOWN else ""
    return ", ".join(items[:_NAMES_SHOWN]) + more
