"""A .param and its .bin, converted or stock."""

import json
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from sipnn_tools.compiler.jit import runtime
from sipnn_tools.errors import SipnnError
from sipnn_tools.fit.needs import Needs
from sipnn_tools.graph.model import Shape
from sipnn_tools.host_runtime.loading import checked_param
from sipnn_tools.host_runtime.macs import macs_by_line
from sipnn_tools.host_runtime.model_files import SETTINGS
from sipnn_tools.host_runtime.net import SAMPLE, SHAPES, load_here
from sipnn_tools.host_runtime.ports import SIGNED, PortFacts, port_facts
from sipnn_tools.input_shapes import only_shape
from sipnn_tools.inspection.footprint import Fit, Footprint, Form, board_fits, footprints, prospects
from sipnn_tools.inspection.layers import LayerFacts, built_layers, listed_layers
from sipnn_tools.pair import weights_path
from sipnn_tools.program import uses_floats
from sipnn_tools.progress import Progress
from sipnn_tools.read.ncnn import NcnnFile
from sipnn_tools.sensors.attaching import SENSOR
from sipnn_tools.sensors.choice import stored_front_end

AS_IS = "as is"


@dataclass
class PairReport:
    format: str  # "sipnn", or "ncnn" for a stock pair
    layers: list[LayerFacts]
    verified: bool = False  # every CRC was checked, and holds
    inputs: list[PortFacts] = field(default_factory=list)
    outputs: list[PortFacts] = field(default_factory=list)
    labels: list[str] = field(default_factory=list)
    metadata: dict[str, str] = field(default_factory=dict)
    macs: int | None = None
    # Under AS_IS if a board can load it, and for a stock pair under each dtype that it converts to.
    footprints: dict[str, Footprint] = field(default_factory=dict)
    boards: dict[str, dict[str, Fit]] = field(default_factory=dict)  # by board, then as `footprints`
    problems: list[str] = field(default_factory=list)  # why a board, or `convert`, would refuse a stock pair
    sensor: str | None = None  # what a run takes, in words, if there is a front end
    settings: dict[str, dict[str, Any]] = field(default_factory=dict)  # of Trigger and Detector


def inspect_pair(path: Path, shapes: dict[str, Shape], progress: Progress) -> PairReport:
    with checked_param(path) as loading:
        report = PairReport("sipnn" if loading.header else "ncnn", listed_layers(loading.params))
    forms = {}
    if report.format == "sipnn":
        forms[AS_IS] = _load(path, only_shape(shapes), report)
    elif not weights_path(path).exists():
        report.problems.append(f"its weights, {weights_path(path)}, are missing.")
    else:
        forms = _add_stock(path, shapes, report, progress)
    report.footprints, report.boards = footprints(forms), board_fits(forms, progress)
    return report


def _add_stock(
    path: Path, shapes: dict[str, Shape], report: PairReport, progress: Progress
) -> dict[str, Form]:
    found, forms = prospects(NcnnFile(path), shapes, progress), {}
    try:
        forms[AS_IS] = _load(path, only_shape(shapes), report)
    except SipnnError as error:
        if found.macs is not None:
            report.problems.append(f"a board cannot load it until it is converted: {error}")
        elif isinstance(error.__context__, runtime().DamagedModelError):
            raise
    report.macs = report.macs or found.macs
    report.problems += found.problems
    return forms | found.forms


def _load(path: Path, input_shape: Shape | None, report: PairReport) -> Form:
    with load_here(path, input_shape) as loaded:
        net, metadata = loaded.net, loaded.files.metadata
        report.verified, report.labels = net.verified, list(net.labels)
        report.inputs, report.outputs = port_facts(net, metadata)
        macs = macs_by_line(loaded)
    report.layers = [replace(layer, macs=macs[layer.line]) for layer in built_layers(path, input_shape)]
    report.macs = macs.total()
    front = stored_front_end(metadata)
    report.sensor, report.settings = (
        front.describe() if front else None,
        json.loads(metadata.get(SETTINGS, "{}")),
    )
    shown_apart = SAMPLE, SHAPES, SIGNED, SENSOR, SETTINGS
    report.metadata = {key: text for key, text in metadata.items() if key not in shown_apart}
    needs = Needs.of(loaded.files)
    return Form(net.arena_size, needs, needs, 0, uses_floats(layer.type for layer in report.layers))
