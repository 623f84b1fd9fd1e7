"""Which classes a model takes for which. `judged` has the true and the best class of each sample."""

from collections import Counter
from collections.abc import Sequence
from typing import Annotated

from typer import Option

from sipnn_tools.cli.terminal import say, table
from sipnn_tools.errors import SipnnError

Judged = Sequence[tuple[int, int]]

ConfusionOption = Annotated[
    bool, Option("--confusion", help="With labelled samples, show which classes are taken for which.")
]

_WIDEST_MATRIX = 16


def show_confusion(judged: Judged, labels: Sequence[str]) -> None:
    if not judged:
        raise SipnnError(
            "--confusion needs a classifier, and samples that say their class: an .npz with a y, a table "
            "with a column of classes, or a folder for each class."
        )
    counts = Counter(judged)
    classes = sorted({each for pair in judged for each in pair})
    if len(classes) <= _WIDEST_MATRIX:
        say("A row for each true class, and a column for each answer")
        rows = [
            (truth, _name(truth, labels) * bool(labels), *(counts[truth, best] or "." for best in classes))
            for truth in classes
        ]
        table([("", "", *classes), *rows], "><" + ">" * len(classes))
    say(f"Most confused: {most_confused(judged, labels, 5 if len(classes) <= _WIDEST_MATRIX else 12)}")


def most_confused(judged: Judged, labels: Sequence[str], count: int) -> str:
    totals = Counter(truth for truth, _ in judged)
    misses = Counter(pair for pair in judged if pair[0] != pair[1]).most_common(count)
    words = (
        f"{_name(truth, labels)} as {_name(best, labels)} ({times} of {totals[truth]})"
        for (truth, best), times in misses
    )
    return ", ".join(words) or "none"


def _name(number: int, labels: Sequence[str]) -> str:
    from sipnn_tools.samples.classes import class_names

    names = class_names(list(labels))
    return names[number] if number in range(len(names)) else str(number)
