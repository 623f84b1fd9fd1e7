"""What a model asks of its samples, and what is read."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray

from sipnn_tools.errors import SipnnError
from sipnn_tools.graph.model import Shape
from sipnn_tools.graph.ops import Floats

Array = NDArray[Any]

_USUAL_SCALES = ((0.0, 255.0), (127.5, 127.5), (0.0, 1.0))  # as mean and std
_HEADROOM = 0.15  # by which a quantiser may have widened an input's range


@dataclass(frozen=True)
class Slot:
    """One of a model's inputs, in the original model's shape."""

    name: str
    shape: Shape
    channels_first: bool | None = None  # None where the model does not show it to be an image
    takes_nan: bool = False  # as a missing value
    layout: str = ""  # as in `graph.model.Port`

    @property
    def size(self) -> int:
        return math.prod(self.shape)

    def picture(self) -> tuple[int, int, int, bool]:
        """Its height, width and channels as a picture, and whether the channels come first."""
        shape = self.shape
        while len(shape) > 3 and shape[0] == 1:
            shape = shape[1:]
        if len(shape) == 3:
            first = shape[-1] not in (1, 3, 4) if self.channels_first is None else self.channels_first
            channels, height, width = shape if first else (shape[2], *shape[:2])
            if channels in (1, 3, 4) and min(height, width) > 1:
                return height, width, channels, first and channels > 1
        if len(shape) == 2 and min(shape) > 1:
            return shape[0], shape[1], 1, False
        raise SipnnError(
            f"input {self.name!r} has the shape {list(self.shape)}, which is no picture of 1, 3 or 4 "
            "channels. Give its samples as .npy or CSV, without --mean and --std."
        )


@dataclass(frozen=True)
class Pixels:
    """The original model takes (pixel - mean) / std, for pixels from 0 to 255."""

    mean: Sequence[float] = (0.0,)
    std: Sequence[float] = (1.0,)

    @staticmethod
    def given(mean: ArrayLike | None, std: ArrayLike | None) -> "Pixels | None":
        if mean is None and std is None:
            return None
        pairs = ((mean, 0), (std, 1))
        pixels = Pixels(*(np.ravel(idle if given is None else given).tolist() for given, idle in pairs))
        if not np.isfinite([*pixels.mean, *pixels.std]).all() or min(pixels.std) <= 0:
            raise SipnnError("--mean and --std must be finite, and --std above 0.")
        if max(pixels.std) < 1 or 0 < max(pixels.mean) < 1:
            advice = [",".join(f"{255 * each:g}" for each in values) for values in (pixels.mean, pixels.std)]
            raise SipnnError(
                "--mean and --std are on the pixels' scale of 0 to 255, but these look made for 0 to 1. "
                f"Write --mean {advice[0]} --std {advice[1]}."
            )
        return pixels

    @staticmethod
    def filling(scale: ArrayLike, zero_point: ArrayLike) -> "Pixels | None":
        """The usual scale of pixels, if any, whose range is that of a quantised input."""
        ends = np.array([np.multiply(np.subtract(level, zero_point), scale) for level in (0, 255)]).T
        for mean, std in _USUAL_SCALES:
            if np.abs(ends * std + mean - (0, 255)).max() < _HEADROOM * 255:
                return Pixels([mean], [std])
        return None

    def per_channel(self, slot: Slot) -> tuple[Floats, Floats]:
        """The mean and the std, shaped to broadcast over the slot's shape."""
        _, _, channels, first = slot.picture()
        shape = [1] * len(slot.shape)
        shape[-3 if first else -1] = channels
        for flag, values in (("--mean", self.mean), ("--std", self.std)):
            if len(values) not in (1, channels):
                raise SipnnError(
                    f"{flag} has {len(values)} values, but input {slot.name!r} has {channels} "
                    f"channel{'s' * (channels > 1)}. Give one value, or one for each channel."
                )
        mean, std = (np.resize(values, shape).astype(np.float32) for values in (self.mean, self.std))
        return mean, std

    def normalise(self, slot: Slot, pixels: Floats) -> Floats:
        mean, std = self.per_channel(slot)
        return (pixels - mean) / std


@dataclass
class Samples:
    inputs: list[Floats]  # [samples, *shape] for each input
    answers: Array | None = None  # each sample's class, as the file gives it
    names: list[str] = field(default_factory=list)  # where each sample is a file
    pictures: bool = False  # the first input came from image files, and so holds pixels from 0 to 255
    left_out: int = 0  # image files beyond those that were asked for
    notes: list[str] = field(default_factory=list)  # what the reader left out or decided

    def __len__(self) -> int:
        return len(self.inputs[0])

    def __getitem__(self, index: int) -> list[Floats]:
        return [values[index] for values in self.inputs]
