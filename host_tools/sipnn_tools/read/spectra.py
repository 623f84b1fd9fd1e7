"""Fourier transforms of real values. `passes/spectra.py` joins them with what stands before and after."""

import math

import numpy as np
from numpy.typing import ArrayLike

from sipnn_tools.graph import ops
from sipnn_tools.graph.spectra import MOST_POINTS, spectrum_shape
from sipnn_tools.read.builder import Builder, finite
from sipnn_tools.read.values import Tensor, check, require


def short_time(build: Builder, x: Tensor, size: int, hop: int, window: ArrayLike = 1) -> Tensor:
    """[..., samples] to [..., frames, size // 2 + 1, 2]."""
    *outer, samples = x.shape
    check(hop > 0 and 0 < size <= samples, f"frames of {size}, {hop} apart, in {samples} samples")
    require(size <= MOST_POINTS, f"frames longer than {MOST_POINTS}")
    op, frames = (
        ops.Spectrum(finite(np.broadcast_to(window, size)), size, min(hop, samples)),
        (samples - size) // hop + 1,
    )
    shape = spectrum_shape(op, math.prod(outer) * frames)
    return build.reshape(
        build.emit(op, [build.reshape(x, (-1, samples))], shape), (*outer, frames, *shape[1:])
    )


def transform(build: Builder, x: Tensor, size: int) -> Tensor:
    """[..., samples], cut or padded to `size`, to [..., size // 2 + 1, 2]."""
    require(size <= MOST_POINTS, f"frames longer than {MOST_POINTS}")
    check(size > 0, f"a transform of {size} points")
    x = build.pad(x, [0] * x.rank, [0] * (x.rank - 1) + [size - x.shape[-1]])
    return build.reshape(short_time(build, x, size, size), (*x.shape[:-1], -1, 2))


def both_sides(build: Builder, pairs: Tensor, size: int) -> Tensor:
    """[..., size // 2 + 1, 2] to [..., size, 2]."""
    if size < 3:
        return pairs
    axis = pairs.rank - 2
    mirrored = build.slice(pairs, {axis: range((size - 1) // 2, 0, -1)})
    return build.concat([pairs, build.binary("mul", mirrored, np.array([1, -1]))], axis)
