"""What `ops.Spectrum` computes."""

from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.typing import NDArray

from sipnn_tools.graph import ops
from sipnn_tools.graph.model import Shape
from sipnn_tools.graph.ops import Floats

MOST_POINTS = 4096


def spectrum_shape(op: ops.Spectrum, rows: int) -> Shape:
    return rows, op.size // 2 + 1 if op.bank is None else len(op.bank), 1 if op.power else 2


def framed(op: ops.Spectrum, x: Floats, rows: int) -> NDArray[Any]:
    """[rows, the window's length], windowed."""
    reach = (rows // len(x) - 1) * op.hop + len(op.window)
    before, after = max(-op.start, 0), max(op.start + reach - x.shape[1], 0)
    padded = np.pad(x, [(0, 0), (before, after)], "reflect" if op.reflect else "constant")
    frames = sliding_window_view(padded[:, op.start + before :][:, :reach], len(op.window), 1)[:, :: op.hop]
    return frames.reshape(rows, -1) * op.window.astype(np.float64)


def spectra(op: ops.Spectrum, x: Floats, rows: int) -> NDArray[Any]:
    bins = np.fft.rfft(framed(op, x, rows), op.size)
    if not op.power:
        return np.stack([bins.real, bins.imag], -1)
    powers = np.abs(bins) ** op.power
    return (powers if op.bank is None else powers @ op.bank.T)[..., None]
