"""Whether samples suit the range of a quantised input."""

import numpy as np
from numpy.typing import ArrayLike

from sipnn_tools.graph.ops import Floats

_MOST_CLIPPED = 0.02  # of an input's values, before a note
_FEWEST_LEVELS = 3


def misfit(name: str, values: Floats, scale: ArrayLike, zero_point: ArrayLike, whose: str) -> str | None:
    """Values that were not scaled as in calibration would give wrong answers in silence."""
    steps = values / np.asarray(scale, np.float32)
    levels = steps + np.asarray(zero_point, np.float32)
    clipped = np.mean((levels < -1) | (levels > 256))
    if clipped > _MOST_CLIPPED:
        effect = f"{clipped:.0%} of their values were clipped"
    elif np.ptp(values) > 0 and np.abs(steps).max() < _FEWEST_LEVELS and values.size > 16:
        effect = "they were rounded to almost nothing"
    else:
        return None
    ends = np.multiply(np.subtract([[0], [255]], zero_point), scale)
    return (
        f"Input {name!r} was calibrated for {ends.min():.3g} to {ends.max():.3g}, but {whose} go "
        f"from {values.min():.3g} to {values.max():.3g}, so {effect}."
    )
