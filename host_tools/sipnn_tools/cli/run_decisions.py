"""`sipnn run`'s options for a Trigger and a Detector, and its tables of what they decide."""

from collections import Counter
from typing import TYPE_CHECKING, Annotated

from typer import Option

from sipnn_tools.cli.terminal import say, table

if TYPE_CHECKING:
    from sipnn_tools.board.run import Results
    from sipnn_tools.decisions.deciding import Course, Decisions
    from sipnn_tools.decisions.timing import Clock

ThresholdOption = Annotated[
    float | None, Option("--threshold", metavar="SCORE", help="What a score must pass, to fire or be a box.")
]
SmoothingOption = Annotated[
    int | None, Option("--smoothing", metavar="RUNS", help="Fire on the mean score of so many runs.")
]
PauseOption = Annotated[
    int | None, Option("--pause", metavar="RUNS", help="After it fires, so many runs cannot.")
]
IgnoreOption = Annotated[
    list[str] | None, Option("--ignore", metavar="LABEL,...", help="Classes that never fire.")
]
OverlapOption = Annotated[
    float | None,
    Option("--overlap", metavar="SHARE", help="Drop a box that shares more than this with a better one."),
]
MostOption = Annotated[int | None, Option("--most", metavar="BOXES", help="At most so many in a picture.")]


def show_boxes(results: "Results", decisions: "Decisions", names: list[str]) -> None:
    from sipnn_tools.decisions.deciding import label_of

    fields = ("x", "y") + ("left", "top", "width", "height") * (not decisions.are_peaks)
    rows: list[list[object]] = [["sample", "label", "score", *fields]]
    for name, boxes in zip(names, decisions.boxes, strict=True):
        rows += [
            [name, label_of(box.index, results), f"{box.score:.2f}", *(getattr(box, x) for x in fields)]
            for box in boxes
        ] or [[name, "(nothing)", "", *[""] * len(fields)]]
    table(rows, "<<>" + ">" * len(fields))


def show_firings(results: "Results", decisions: "Decisions", clock: "Clock") -> None:
    from sipnn_tools.decisions.deciding import label_of
    from sipnn_tools.decisions.timing import recording_names

    rows: list[list[object]] = [["recording", "fires", clock.unit, "label", "score"]]
    for name, course in zip(recording_names(results), decisions.courses, strict=True):
        moments = [(run, int(course.means[run].argmax())) for run in course.firings]
        for run, index in moments or _nearest_miss(course, decisions):
            what = label_of(index, results), f"{course.means[run, index]:.2f}"
            rows.append([name, "yes" if moments else "no", clock.text(run), *what])
        if len(course.rows) <= course.first:
            rows.append([name, "no", "", "(too short)", ""])
    table(rows, "<<><>")
    fired = [bool(course.firings) for course in decisions.courses]
    summary = f"With the threshold at {decisions.threshold:g}, it fires "
    if len(fired) == 1:
        count = len(decisions.courses[0].firings)
        say(summary + {0: "at no time.", 1: "once."}.get(count, f"{count} times."))
        return
    answers = [each.answer for each in results.recordings]
    hits = Counter(answer for answer, fires in zip(answers, fired, strict=True) if fires)
    classes = [f"{answer} {hits[answer]} of {count}" for answer, count in Counter(answers).items()]
    by_class = f": {', '.join(classes)}" * (None not in answers)
    say(f"{summary}in {sum(fired)} of {len(fired)} recordings{by_class}.")


def _nearest_miss(course: "Course", decisions: "Decisions") -> list[tuple[int, int]]:
    """The run and the class of the highest score that was free to fire."""
    import numpy as np

    means = np.where(decisions.ignored, -np.inf, course.means[course.first :])
    if not means.size:
        return []
    run, index = divmod(int(means.argmax()), means.shape[1])
    return [(course.first + run, index)]
