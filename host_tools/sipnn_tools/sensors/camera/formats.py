"""The ways in which cameras store a pixel."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from sipnn.kernels._frame import GREY, LUMA, RGB565, RGB565BE, RGB888, YUV422

Reals = NDArray[np.float64]


class Format(NamedTuple):
    number: int  # the kernel's
    as_grey: int  # the same, for a model of one channel
    highest: int  # that a field can hold
    work: int  # about so many Cortex-M4 instructions for a pixel


FORMATS = {
    "rgb565": Format(RGB565, RGB565, 63, 8),
    "rgb565be": Format(RGB565BE, RGB565BE, 63, 9),
    "rgb888": Format(RGB888, RGB888, 255, 8),
    "grey": Format(GREY, GREY, 255, 5),
    "yuv422": Format(YUV422, LUMA, 255, 12),
}
_WORDS = {"rgb565": "<u2", "rgb565be": ">u2"}
_FULL_565 = np.array([31, 63, 31])
# ITU-R BT.601 with the full range of a byte, as JPEG and Pillow have it.
_LUMA = np.array([[0.299, 0.587, 0.114]])
_FROM_YUV = np.array([[1, 0, 1.402], [1, -0.344136, -0.714136], [1, 1.772, 0]])


def colour_mix(name: str, channels: int) -> Reals:
    """For each channel on the scale of 0 to 255, the gains of a pixel's three fields, then an offset."""
    if name == "grey" or (name == "yuv422" and channels == 1):
        return np.array([[1.0, 0, 0, 0]] * channels)
    if name == "yuv422":
        return np.column_stack([_FROM_YUV, _FROM_YUV @ (0, -128, -128)])
    to_rgb = np.diag(255 / _FULL_565) if name in _WORDS else np.eye(3)
    return np.column_stack([to_rgb if channels == 3 else _LUMA @ to_rgb, np.zeros(channels)])


def to_frame(picture: Image.Image, name: str) -> bytes:
    """From RGB. As a camera does, RGB565 keeps each colour's top bits."""
    if name in _WORDS:
        red, green, blue = np.asarray(picture, np.uint16).transpose(2, 0, 1)
        return (red >> 3 << 11 | green >> 2 << 5 | blue >> 3).astype(_WORDS[name]).tobytes()
    if name == "yuv422":
        pairs = np.asarray(picture.convert("YCbCr"), np.uint16).reshape(-1, 2, 3)
        chroma = (pairs[..., 1:].sum(1) + 1) // 2
        return np.stack([pairs[..., 0], chroma], 2).astype(np.uint8).tobytes()
    return picture.convert("L" if name == "grey" else "RGB").tobytes()


def to_picture(frame: bytes, size: tuple[int, int], name: str) -> Image.Image:
    """In RGB."""
    if name in _WORDS:
        fields = np.frombuffer(frame, _WORDS[name])[:, None] >> np.array([11, 5, 0]) & _FULL_565
        return Image.frombytes("RGB", size, np.rint(fields * (255 / _FULL_565)).astype(np.uint8).tobytes())
    if name == "yuv422":
        pixels = np.frombuffer(frame, np.uint8).reshape(-1, 4)[:, [0, 1, 3, 2, 1, 3]]
        return Image.frombytes("YCbCr", size, pixels.tobytes()).convert("RGB")
    return Image.frombytes("L" if name == "grey" else "RGB", size, frame).convert("RGB")
