"""Tells the user what the quantiser did that was not asked for."""

from collections.abc import Iterator

import numpy as np

from sipnn_tools.graph.evaluate import macs
from sipnn_tools.graph.model import Graph
from sipnn_tools.int8.calibration import Calibration
from sipnn_tools.int8.kinds import WEIGHTED
from sipnn_tools.int8.lowering import Recipe
from sipnn_tools.int8.pruning import ALLOWANCE
from sipnn_tools.program import Program
from sipnn_tools.wording import listed

_NAMES_SHOWN = 4


def on_calibration(calibration: Calibration, graph: Graph, floats: set[str]) -> Iterator[str]:
    if outliers := list(map(str, calibration.outliers)):
        yield (
            f"Calibration leaves out sample{'s' * (len(outliers) > 1)} {listed(outliers, _NAMES_SHOWN)} "
            "(counting from 0), many times larger than all others. Inputs of that size will be clipped; if "
            "they matter, give more of them."
        )
    for port in graph.inputs:
        if port.tensor not in floats and not np.ptp(calibration.ranges[port.tensor]):
            yield f"Input {port.name!r} never varies in calibration, so other values may be clipped."


def on_pruning(before: Graph, after: Graph) -> Iterator[str]:
    channels, kept = (
        sum(len(n.op.bias) for n in each.nodes if isinstance(n.op, WEIGHTED)) for each in (before, after)
    )
    if kept < channels:
        work, left = (sum(macs(node, each) for node in each.nodes) for each in (before, after))
        yield (
            f"Pruning removed {channels - kept:,} dead or constant channels of {channels:,}, and "
            f"{1 - left / work:.1%} of the MACs. On no input do they move the next layer's result by more "
            f"than {ALLOWANCE} of a step."
        )


def on_budget(recipe: Recipe, calibrated: bool) -> Iterator[str]:
    if recipe.half_floats:
        yield "To fit the flash, the float layers' weights are in fp16."
    if names := [repr(node.name) for node in recipe.graph.nodes if node.outputs[0] in recipe.four_bits]:
        advice = "" if calibrated else " With --calibration, they would be chosen and rounded better."
        yield f"To fit the flash, the weights of {listed(names, _NAMES_SHOWN)} are in 4 bits.{advice}"


def on_floats(reasons: list[str]) -> Iterator[str]:
    if reasons:
        yield f"In float, inside the int8 model: {listed(reasons, _NAMES_SHOWN)}."


def on_ports(program: Program) -> Iterator[str]:
    for side, ports in (("Input", program.inputs), ("Output", program.outputs)):
        for port in ports:
            if len(port.scales) > 1:
                yield (
                    f"{side} {port.name!r} has a scale and a zero point for each of its {len(port.scales)} "
                    "features, as one scale would flatten some."
                )
