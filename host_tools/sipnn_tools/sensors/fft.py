"""The table of `kernels/_fft.py`."""

import numpy as np
from numpy.typing import ArrayLike

_ONE = 1 << 14


def fft_table(size: int) -> bytes:
    passes = np.outer(np.arange(size // 8), [2, 4, 6])
    return twiddles(passes / size) + twiddles(np.arange(size // 4 + 1) / size)


def twiddles(turns: ArrayLike) -> bytes:
    """exp(-2 pi i turns). A word of three quarters of a turn would be beyond 31 bits."""
    values = _ONE * np.exp(-2j * np.pi * np.ravel(turns))
    return np.rint(values.view(np.float64)).astype("<i2").tobytes()
