"""What a board would decide from some runs. Its own `Trigger` and `Detector` are given the outputs' bytes."""

from collections.abc import Callable, Mapping
from contextlib import AbstractContextManager
from dataclasses import dataclass, field, fields
from typing import Any

import numpy as np

from sipnn.settings import DETECTOR
from sipnn_tools.board.run import Results
from sipnn_tools.compiler.jit import runtime
from sipnn_tools.errors import SipnnError
from sipnn_tools.graph.ops import Floats
from sipnn_tools.host_runtime.net import HostNet, load_here

_TRIGGERS = ("threshold", "smoothing", "pause", "ignore")
_DETECTORS = ("threshold", "overlap", "most")


@dataclass(frozen=True)
class Box:
    """A copy of the board's, which the next call would overwrite."""

    left: int
    top: int
    width: int
    height: int
    x: int
    y: int
    index: int
    score: float

    @staticmethod
    def of(box: Any) -> "Box":
        return Box(*(getattr(box, each.name) for each in fields(Box)))


@dataclass(frozen=True)
class Course:
    """What a Trigger made of one recording. Runs count from its start."""

    rows: range  # of the results
    means: Floats  # [runs, classes]
    firings: list[int]
    first: int  # that could fire


@dataclass
class Decisions:
    courses: list[Course] = field(default_factory=list)
    threshold: float = 0.0
    ignored: list[bool] = field(default_factory=list)  # for each class
    boxes: list[list[Box]] = field(default_factory=list)  # each run's, if the model is a detector
    are_peaks: bool = False
    notes: list[str] = field(default_factory=list)


def decide(results: Results, reset: bool, **arguments: Any) -> Decisions:
    """`arguments` are those of the board's classes, or None. A Trigger that nobody asked for may give up."""
    given = {name: value for name, value in arguments.items() if value is not None}
    assert results.files
    head = results.files.settings.get(DETECTOR)
    for name in given.keys() - set(_DETECTORS if head else _TRIGGERS):
        kind = (
            "a model that gives scores, not boxes" if head else "a model that was converted with --detector"
        )
        raise SipnnError(f"--{name} is for {kind}.")
    if not (head or given or (has_recordings(results) and _are_scores(results) and not reset)):
        return Decisions()
    try:
        with net_of(results) as net:
            if head:
                find = runtime().Detector(net.net, **given)
                boxes = [list(map(Box.of, _after(net, each[0], find))) for each in results.output_bytes]
                return Decisions(boxes=boxes, are_peaks=head["head"] == "fomo")
            return _listen(net, results, given)
    except ValueError as error:
        if given:
            raise SipnnError(f"{error}.") from None
        return Decisions(notes=[f"Each run is shown, as a Trigger would stop: {error}."])


def net_of(results: Results) -> AbstractContextManager[HostNet]:
    assert results.files
    shape = results.files.input_shape
    return load_here(results.files.param, tuple(shape) if shape else None)


def has_recordings(results: Results) -> bool:
    """Of sound or motion, that last for more than a run."""
    front = results.front
    return bool(front and not front.options.camera and any(len(x.runs) > 1 for x in results.recordings))


def rows_of_recordings(results: Results) -> list[range]:
    """Without a front end, the samples in turn are one recording."""
    lengths = [len(each.runs) for each in results.recordings] or [len(results.values)]
    return [range(end - length, end) for length, end in zip(lengths, np.cumsum(lengths), strict=True)]


def label_of(index: int, results: Results) -> str:
    return results.labels[index] if index < len(results.labels) else str(index)


def _are_scores(results: Results) -> bool:
    """One value with several labels is the number of a class."""
    return results.flat and len(results.labels) in (0, results.values.shape[1])


def _after(net: HostNet, output: bytes, decision: Callable[[], Any]) -> Any:
    net.net.outputs[0].data[:] = output
    return decision()


def _listen(net: HostNet, results: Results, given: Mapping[str, Any]) -> Decisions:
    if results.flat and not _are_scores(results):
        raise ValueError("a Trigger needs a score for each class, but the first output is one class's number")
    if "ignore" in given:
        names = (name.strip() for text in given["ignore"] for name in _names(text, results.labels))
        numbers = {str(index): index for index in range(results.values.shape[1])}
        classes = [name if name in results.labels else numbers.get(name, name) for name in names if name]
        given = {**given, "ignore": classes}
    courses = []
    for rows in rows_of_recordings(results):
        trigger = runtime().Trigger(net.net, **given)
        sums, firings = np.zeros((len(rows), results.values.shape[1]), np.float32), []
        for run, row in enumerate(rows):
            if _after(net, results.output_bytes[row][0], trigger):
                firings.append(run)
            sums[run] = trigger._sums
        courses.append(Course(rows, sums * trigger._step, firings, trigger._settle))
    return Decisions(courses, trigger.threshold, list(map(bool, trigger._ignored)))


def _names(text: str, labels: list[str]) -> list[str]:
    return [text] if text in labels else text.split(",")
