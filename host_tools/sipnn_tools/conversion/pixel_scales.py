"""Whether pixels are scaled as a model that came quantised, or that takes bytes, expects."""

import numpy as np

from sipnn_tools.conversion.source import Source
from sipnn_tools.passes.ranges import spread_quantisation
from sipnn_tools.samples import Pixels

_MOST_CLIPPED = 0.2  # of the pixels' range
_LEAST_USED = 0.6  # of the input's


def assumed(source: Source) -> str | None:
    """What a camera's model does without --mean and --std."""
    if not (scale := source.pixel_scale):
        return None
    low, high = _black_and_white(scale)
    return f"Pixels are scaled to the input's own range, {low:g} to {high:g}, as by {_options(scale)}."


def misfit(source: Source, given: Pixels) -> str | None:
    """The error report cannot show this, as the original model gets the same wrong values."""
    port = source.graph.inputs[0]
    if known := spread_quantisation(source.graph, to_inputs=True).quantisation.get(port.tensor):
        least, most = ((level - known.zero_point) * known.scale for level in (0, 255))
    elif source.model.input_types.get(port.name) == "uint8":
        least, most = 0, 255
    else:
        return None
    low, high = _black_and_white(given)
    shared = min(high, most) - max(low, least)
    if shared >= (1 - _MOST_CLIPPED) * (high - low) and shared >= _LEAST_USED * (most - least):
        return None
    usual = Pixels.filling(known.scale, known.zero_point) if known else Pixels()
    return (
        f"with {_options(given)}, pixels go from {low:.4g} to {high:.4g}, but input {port.name!r} was made "
        f"for {least:.4g} to {most:.4g}, so the answers are likely to be wrong. "
        + (f"{_options(usual)} fits that range." if usual else "Scale them as in training.")
    )


def _black_and_white(scale: Pixels) -> tuple[float, float]:
    ends = np.subtract([[0], [255]], scale.mean) / scale.std
    return float(ends.min()), float(ends.max())


def _options(scale: Pixels) -> str:
    mean, std = (",".join(f"{value:g}" for value in values) for values in (scale.mean, scale.std))
    return f"--mean {mean} " * any(scale.mean) + f"--std {std}"
