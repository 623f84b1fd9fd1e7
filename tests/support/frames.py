"""Models that are nothing but a camera's front end, and what Pillow makes of the same frames."""

from dataclasses import replace
from functools import cache
from importlib.util import find_spec
from pathlib import Path

import numpy as np
from PIL import Image, ImageOps

from sipnn_tools.program import Port, Program
from sipnn_tools.samples import Slot
from sipnn_tools.sensors.attaching import attached, run_size
from sipnn_tools.sensors.camera import Camera
from sipnn_tools.sensors.camera.formats import FORMATS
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


def noise_frame(front, seed=0):
    return np.random.default_rng(seed).bytes(run_size(front))


def random_camera_program(seed):
    """Any format, shrunk or enlarged, with a scaling that may clip."""
    rng = np.random.default_rng(seed)
    name = list(FORMATS)[seed % len(FORMATS)]
    width, height = rng.integers(1, 40, 2).tolist()
    shape = *rng.integers(2, 20, 2).tolist(), int(rng.choice([1, 3]))
    mean, std = (tuple(rng.uniform(*ends, shape[2])) for ends in ((0, 128), (0.7, 2)))
    front = camera(f"{width + width % 2 * (name == 'yuv422')}x{height}:{name}", shape, mean, std)
    return alone(front, 1.0, int(rng.integers(0, 128)))
