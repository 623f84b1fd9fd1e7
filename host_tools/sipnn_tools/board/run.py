"""Runs a pair on samples, anywhere. Samples become bytes here, so that integer results never differ."""

import io
import math
import os
from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from sipnn_tools.board.running import Runs, run_anywhere
from sipnn_tools.errors import SipnnError
from sipnn_tools.graph.model import Shape
from sipnn_tools.graph.ops import Floats
from sipnn_tools.host_runtime.model_files import ModelFiles
from sipnn_tools.host_runtime.net import PIXELS, HostNet, in_stored_order, load_here, real_values
from sipnn_tools.host_runtime.saturation import saturation_note
from sipnn_tools.pair import find_param
from sipnn_tools.progress import Progress, quiet
from sipnn_tools.recordings.model_inputs import answers_of, too_short
from sipnn_tools.recordings.reading import read_recordings
from sipnn_tools.samples import (
    Data,
    Pixels,
    Samples,
    TableLayout,
    are_pictures,
    best_classes,
    class_numbers,
    load_samples,
    with_shape_of,
)
from sipnn_tools.samples.loading import sources_of
from sipnn_tools.samples.model import Array
from sipnn_tools.samples.named_files import classes_in_names
from sipnn_tools.samples.ranges import misfit
from sipnn_tools.samples.raw_files import is_raw_file, read_runs
from sipnn_tools.sensors.choice import stored_front_end
from sipnn_tools.sensors.front_end import FrontEnd, Recording


@dataclass(frozen=True)
class Results:
    outputs: dict[str, Floats]  # by name; each in the original model's order, a row a sample
    flat: bool  # whether the first output has one axis, as a classifier's has
    labels: list[str]
    names: list[str]  # of the samples, where they are image files
    top_one: float | None  # where the samples say which class each is of
    notes: list[str]
    # The rest serves the command's reports, and may change.
    output_bytes: list[list[bytes]] = field(default_factory=list, repr=False)  # of each run
    samples: Samples | None = field(default=None, repr=False)  # without a front end
    front: FrontEnd | None = field(default=None, repr=False)
    recordings: list[Recording] = field(default_factory=list, repr=False)  # whose runs are the rows, in turn
    judged: list[tuple[int, int]] = field(default_factory=list, repr=False)  # true and best classes
    files: ModelFiles | None = field(default=None, repr=False)

    @property
    def values(self) -> Floats:
        """The first output."""
        return next(iter(self.outputs.values()))


def run(
    param: str | os.PathLike[str],
    inputs: Data,
    *,
    on: str = "host",
    input_shape: Shape | None = None,
    mean: float | Sequence[float] | None = None,
    std: float | Sequence[float] | None = None,
    columns: str | Sequence[str | int] | None = None,
    class_column: str | int | None = None,
    header: int | None = None,
    reset: bool = False,
    progress: Progress = quiet,
) -> Results:
    """Run a converted or stock pair. `inputs` is a file or an array for each input.

    With a front end, it is any number of recordings or photos, and each run of each gives a row. State
    carries over from one sample to the next, unless `reset` is set, but never between recordings.
    """
    path = find_param(Path(param))
    with ExitStack() as closing:
        net, shape_notes = with_shape_of(
            None if input_shape else inputs,
            lambda shape: closing.enter_context(load_here(path, shape or input_shape)),
        )
        layout = TableLayout.given(columns, class_column, header)
        if front := stored_front_end(net.files.metadata):
            if mean is not None or std is not None:
                raise SipnnError("this model takes a sensor's own values. Leave --mean and --std out here.")
            fed = _from_recordings(front, inputs, layout, progress)
        else:
            fed = _from_samples(net, inputs, Pixels.given(mean, std), layout, progress)
        runs = Runs(fed.runs.inputs, [reset or starts for starts in fed.runs.resets])
        data = run_anywhere(on, net, runs, progress)
        tensors, labels = net.net.outputs, list(net.net.labels)
        outputs = {
            tensor.name: np.array([net.decode(row[index], index) for row in data])
            for index, tensor in enumerate(tensors)
        }
        carries = net.has_state and not reset and not front
    notes = fed.notes
    notes += filter(None, (saturation_note(tensor, outputs[tensor.name]) for tensor in tensors))
    flat = max(tensors[0].shape) == math.prod(tensors[0].shape)
    answers = fed.answers
    if answers is None and fed.recordings and fed.names:
        answers = classes_in_names([fed.names[index] for index in fed.whole], labels)
    judged = _judged(outputs[tensors[0].name][fed.whole], answers, labels, notes) if flat else []
    top_one = float(np.mean([truth == best for truth, best in judged])) if judged else None
    if judged and carries:
        notes.append("State carried over from each sample to the next. If they stand alone, add --reset.")
    details = data, fed.samples, front, fed.recordings, judged, net.files
    return Results(outputs, flat, labels, fed.names, top_one, shape_notes + notes, *details)


@dataclass
class _Fed:
    runs: Runs
    names: list[str]
    whole: list[int]  # the runs whose windows are full
    answers: Array | None  # their classes
    notes: list[str]
    samples: Samples | None = None
    recordings: list[Recording] = field(default_factory=list)


def _from_recordings(front: FrontEnd, data: Data, layout: TableLayout, progress: Progress) -> _Fed:
    found = read_recordings(front, data, layout, progress)
    rows = [(recording, run) for recording in found.each for run in range(len(recording.runs))]
    whole = [index for index, (_, run) in enumerate(rows) if run >= front.runs_to_fill - 1]
    runs = Runs(lambda index: [rows[index][0].runs[rows[index][1]]], [run == 0 for _, run in rows])
    names = [recording.name for recording, _ in rows]
    answers = answers_of([rows[index][0] for index in whole]) if whole else None
    found.notes += too_short(front, found.each)
    return _Fed(runs, names if any(names) else [], whole, answers, found.notes, recordings=found.each)


def _judged(
    scores: Floats, answers: Array | None, labels: list[str], notes: list[str]
) -> list[tuple[int, int]]:
    if answers is None:
        return []
    try:
        truth = class_numbers(Samples([scores], answers), labels, max(2, scores.shape[1], len(labels)))
    except SipnnError as error:
        if labels or not _are_measurements(answers):
            notes.append(f"Top-1 is not measured, as {error}")
        return []
    return list(zip(truth.tolist(), best_classes(scores).tolist(), strict=True))


def _are_measurements(answers: Array) -> bool:
    """As a regression's targets are, of which nobody expects a top-1."""
    try:
        return bool((answers.astype(float) % 1).any())
    except ValueError:
        return False


def _from_samples(
    net: HostNet, data: Data, scale: Pixels | None, layout: TableLayout, progress: Progress
) -> _Fed:
    takes_pixels = PIXELS in net.files.metadata
    if takes_pixels and scale:
        raise SipnnError(
            "this model has its mean and std inside it, and takes raw pixels. Leave them out here."
        )
    notes = [] if net.net.verified else ["A stock ncnn pair has no checksums, so it ran unverified."]
    first = net.net.inputs[0]
    if are_pictures(data) and not takes_pixels and not scale and first.dtype == "uint8":
        scale = Pixels.filling(first.scale, first.zero_point)
        if scale:
            low, high = ((level - scale.mean[0]) / scale.std[0] for level in (0, 255))
            notes.append(
                f"Pixels were scaled to the input's range, {low:g} to {high:g}; see --mean and --std."
            )
    if any(map(is_raw_file, sources_of(data))):
        samples = _replayed(net, data, scale)
    else:
        samples = load_samples(data, net.slots(), takes_pixels, scale, progress, layout=layout)
    notes += samples.notes
    notes += filter(None, map(_scale_note, net.net.inputs, samples.inputs))
    runs = Runs(lambda index: net.encode(samples[index]), [False] * len(samples))
    return _Fed(runs, samples.names, list(range(len(samples))), samples.answers, notes, samples)


def _replayed(net: HostNet, data: Data, scale: Pixels | None) -> Samples:
    """A run in a .raw file has the bytes of each input in turn."""
    sources, tensors = sources_of(data), net.net.inputs
    if len(sources) > 1 or scale:
        raise SipnnError(
            "a .raw file holds the very bytes of all the inputs. Give it alone, without --mean and --std."
        )
    sizes = [math.prod(tensor.shape) * (1 if tensor.dtype == "uint8" else 4) for tensor in tensors]
    runs = [io.BytesIO(run) for run in read_runs(Path(str(sources[0])), sum(sizes))]
    return Samples(
        [
            np.array([real_values(tensor, run.read(size)) for run in runs]).reshape(-1, *slot.shape)
            for tensor, size, slot in zip(tensors, sizes, net.slots(), strict=True)
        ]
    )


def _scale_note(tensor: Any, values: Floats) -> str | None:
    if tensor.dtype != "uint8":
        return None
    note = misfit(
        tensor.name, in_stored_order(tensor, values), tensor.scale, tensor.zero_point, "the samples"
    )
    return note and f"{note} Are they scaled as in training?"
