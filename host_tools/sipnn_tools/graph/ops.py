"""The graph's operators: a small vocabulary that every ONNX and ncnn operator is reduced to.

Axes are never negative. Pairs are (vertical, horizontal) and pads are (top, left, bottom, right).
A spatial operator takes [1, C, H, W], or [1, H, W, C] once `channels_last` is set; a 1-D one has H = 1.
"""

import math
from dataclasses import dataclass
from typing import Literal

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float32]
Pair = tuple[int, int]
Pads = tuple[int, int, int, int]
Bounds = tuple[float, float]

UNBOUNDED: Bounds = (-math.inf, math.inf)


@dataclass(eq=False)
class Conv:
    weight: Floats  # [out, in / groups, kernel_h, kernel_w], whatever the layout
    bias: Floats
    stride: Pair = (1, 1)
    dilation: Pair = (1, 1)
    pads: Pads = (0, 0, 0, 0)
    groups: int = 1
    clip: Bounds = UNBOUNDED
    weight_scale: Floats | None = None  # [out], where the model came quantised
    channels_last: bool = False


@dataclass(eq=False)
class Dense:
    """[..., in] to [..., out]."""

    weight: Floats  # [out, in]
    bias: Floats
    clip: Bounds = UNBOUNDED
    weight_scale: Floats | None = None


@dataclass
class MatMul:
    """[batch, m, k] times [batch, k, n], where neither is a weight."""


@dataclass
class Pool:
    """The output's shape says whether the last window may overhang the pads."""

    kind: Literal["max", "average"]
    kernel: Pair
    stride: Pair = (1, 1)
    pads: Pads = (0, 0, 0, 0)
    count_pads: bool = False  # pads count towards an average; an overhang never does
    channels_last: bool = False


@dataclass
class Reduce:
    """The axes are adjacent, and stay with length 1."""

    kind: Literal["mean", "sum", "max", "min"]
    axes: tuple[int, ...]


@dataclass
class Unary:
    """A function of one value, named in `graph.functions`."""

    function: str
    arguments: tuple[float, ...] = ()


@dataclass
class Binary:
    """Two inputs of equal rank, broadcast as in NumPy. For "prelu" the second is the slope."""

    kind: Literal["add", "sub", "mul", "div", "max", "min", "pow", "prelu"]
    clip: Bounds = UNBOUNDED


@dataclass(eq=False)
class Constant:
    value: Floats


@dataclass
class Softmax:
    axis: int
    log: bool = False


@dataclass(eq=False)
class LayerNorm:
    """Over the last axis."""

    gain: Floats
    bias: Floats
    epsilon: float


@dataclass
class ArgMax:
    """The index as a real number. The axis stays with length 1."""

    axis: int
    last: bool = False  # which of equal values wins


@dataclass
class Reshape:
    """To the output's shape."""


@dataclass
class Transpose:
    order: tuple[int, ...]


@dataclass
class Concat:
    axis: int


@dataclass
class Slice:
    """A start and a step for every axis; the output's shape gives the counts."""

    starts: tuple[int, ...]
    steps: tuple[int, ...]


@dataclass
class Pad:
    before: tuple[int, ...]
    after: tuple[int, ...]
    mode: Literal["constant", "edge", "reflect"] = "constant"
    value: float = 0.0


@dataclass
class Resize:
    """Along each spatial axis, output i samples the input at `i * step + origin`, clamped to its edges.

    "nearest" takes the floor of that position, so any other rounding is part of `origin`.
    """

    mode: Literal["nearest", "linear"]
    step: tuple[float, float]
    origin: tuple[float, float]
    channels_last: bool = False


@dataclass(eq=False)
class Recurrent:
    """One direction of a recurrent layer, with ONNX's gate order and default activations.

    Inputs: the sequence [T, in], the hidden state [1, H] and, for an LSTM, the cell state [1, H].
    Outputs: every step's hidden state [T, H], then the final states.
    """

    kind: Literal["rnn", "gru", "lstm"]
    input_weight: Floats  # [gates * H, in]
    hidden_weight: Floats  # [gates * H, H]
    input_bias: Floats
    hidden_bias: Floats
    reverse: bool = False
    linear_before_reset: bool = True
    cell_clip: float = math.inf  # an LSTM's cell state saturates at plus and minus this


@dataclass(eq=False)
class Lookup:
    """For indices of any shape, their rows of the table, along a new last axis. A bad index is an error."""

    table: Floats
    wraps: bool = True  # an index of -1 is the last


@dataclass
class Take:
    """[batch, length, size] and indices [batch, count] to [batch, count, size]. A bad index is an error."""

    wraps: bool = True


@dataclass
class TopK:
    """The indices of the greatest values along the last axis, in order. Of equal ones the earlier wins."""

    least: bool = False


@dataclass(eq=False)
class Trees:
    """[samples, features] to [samples, targets]: the base, plus one leaf of each tree.

    A node is a branch's number, or ~n for leaf n. A branch leads to its low child if the feature is at most
    the threshold, which may be NaN. Branches may share children, but none leads back to itself.
    """

    roots: NDArray[np.int64]
    feature: NDArray[np.int64]
    threshold: Floats
    missing_is_low: NDArray[np.bool_]  # where a feature of NaN leads
    children: NDArray[np.int64]  # [branch, 2]: low, then high
    leaves: list[list[tuple[int, float]]]  # each one's targets, and what it adds to them
    base: NDArray[np.float64]
    ending: Literal["plain", "mirrored", "softmax"] = "plain"  # mirrored: the second is taken from the first


@dataclass
class Couple:
    """[samples, pairs], the probability that class i beats class j for each i < j, to [samples, classes]."""


@dataclass(eq=False)
class Spectrum:
    """[signals, samples] to [signals * frames, values, parts]: the Fourier transforms of windowed frames.

    Frame i starts at `start + i * hop`, and zeros make it up to `size`. The values are size // 2 + 1 bins.
    """

    window: Floats
    size: int
    hop: int
    start: int = 0
    reflect: bool = False  # beyond its ends a signal is mirrored, and not zero
    power: int = 0  # 0 gives two parts, the real and the imaginary one; 1 magnitudes; 2 their squares
    bank: Floats | None = None  # [bands, bins], not negative: the values are these sums of powers instead


Op = (
    Conv
    | Dense
    | MatMul
    | Pool
    | Reduce
    | Unary
    | Binary
    | Constant
    | Softmax
    | LayerNorm
    | ArgMax
    | Reshape
    | Transpose
    | Concat
    | Slice
    | Pad
    | Resize
    | Recurrent
    | Lookup
    | Take
    | TopK
    | Trees
    | Couple
    | Spectrum
)
