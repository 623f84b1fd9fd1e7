"""Models that are nothing but a camera's front end, and what Pillow makes of the same frames."""

from dataclasses import replace
from functools import cache
from importlib.util import find_spec
from pathlib import Path

import numpy as np
from PIL import Image, ImageOps

from sipnn_tools.program import Port, Program
from sipnn_tools.samples import Slot
from sipnn_tools.sensors.attaching import attached
from sipnn_tools.sensors.camera import Camera
from sipnn_tools.sensors.front_end import SensorOptions


@cache
def photo(name="china"):
    """One of scikit-learn's two, found without its slow import."""
    return Image.open(Path(find_spec("sklearn").origin).parent / "datasets/images" / f"{name}.jpg").convert(
        "RGB"
    )


def camera(text, shape, mean=(0.0,), std=(1.0,), channels_first=False):
    return Camera(SensorOptions(camera=text, mean=mean, std=std), Slot("image", shape, channels_first))


def alone(front, scale=1.0, zero_point=0):
    feed = Port("image", "pixels", front.slot.shape, "HWC", 1, (scale,), (zero_point,))
    return attached(front, Program([], [feed], [replace(feed, name="pixels")]))


def box_filtered(front, frame):
    height, width, channels = front.slot.shape
    picture = front.picture(frame).convert("RGB" if channels == 3 else "L")
    return np.asarray(ImageOps.fit(picture, (width, height), Image.Resampling.BOX), int).ravel()
