"""What every picture is drawn under."""

import warnings
from collections.abc import Iterator
from contextlib import contextmanager

import matplotlib.style

_STYLE = {
    "font.size": 9,
    "axes.titlesize": 9,
    "axes.titlelocation": "left",
    "axes.spines.top": False,
    "axes.spines.right": False,
    "figure.titlesize": 10,
    "figure.titleweight": "bold",
    "legend.frameon": False,
    "lines.linewidth": 1.2,
    "text.parse_math": False,  # a label is text, even with a $ in it
}


@contextmanager
def drawing() -> Iterator[list[str]]:
    """Gives a list, which afterwards holds notes in place of matplotlib's warnings."""
    notes: list[str] = []
    with matplotlib.style.context(["default", _STYLE]), warnings.catch_warnings(record=True) as warned:
        warnings.simplefilter("always")
        yield notes
    if any("Glyph" in str(each.message) for each in warned):
        notes.append("The picture's font lacks some letters of the names, which show as boxes.")
