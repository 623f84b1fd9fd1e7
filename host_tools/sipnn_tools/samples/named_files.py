"""The classes of a sensor's recordings that are named after them, as walk.csv or walk_2.npy."""

import re
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from sipnn_tools.samples.model import Array

_RECORDING = re.compile(r"(.+?)(?:[ ._-]+\d+)?\.(?:csv|tsv|txt|np[yz]|raw)(?:\[\d+\])?")


def classes_in_names(names: Sequence[str], labels: Sequence[str]) -> Array | None:
    """None unless each name is a label's, and there are several of those."""
    known = {label.lower(): label for label in labels}
    found = {name: _RECORDING.fullmatch(Path(name).name.lower()) for name in set(names)}
    classes = {name: known.get(match[1]) if match else None for name, match in found.items()}
    if None in classes.values() or len(set(classes.values())) < 2:
        return None
    return np.array([classes[name] for name in names])
