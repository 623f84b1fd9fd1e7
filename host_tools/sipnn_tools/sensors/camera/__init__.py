"""`--camera`: a frame is cropped at its centre, resized by averaging, and converted in colour."""

import math
import re
from fractions import Fraction

import numpy as np
from PIL import Image

from sipnn.kernels._frame import GAIN_BITS, PLACE_BITS
from sipnn.ops.qframe import MOST_MIX, MOST_SHRINKING, MOST_SIDE
from sipnn_tools.errors import SipnnError
from sipnn_tools.progress import Progress
from sipnn_tools.samples import Data, Pixels, Slot, TableLayout
from sipnn_tools.sensors.camera.formats import FORMATS, Reals, colour_mix, to_frame, to_picture
from sipnn_tools.sensors.camera.photos import read_photos
from sipnn_tools.sensors.chain import Chain, Feed
from sipnn_tools.sensors.feeding import Integers, feed_model
from sipnn_tools.sensors.front_end import FrontEnd, Recordings, SensorOptions

Box = tuple[float, float, float, float]  # left, top, width and height

_SPELLINGS = {"gray": "grey", "grayscale": "grey", "greyscale": "grey", "yuyv": "yuv422"}
_NEAR = 0.51  # of a level: a grid this close to the pixels' own is taken to be that
_NUDGE = 1e-3  # of a photo's pixel


class Camera(FrontEnd):
    in_rows = True

    def __init__(self, options: SensorOptions, slot: Slot) -> None:
        self.options, self.slot = options, slot
        self.width, self.height, self.dtype = _parsed(str(options.camera))
        self.shape = self.height, self.width
        self._rows, self._columns, self._channels, self._channels_first = slot.picture()
        if self._channels == 4:
            raise SipnnError(f"input {slot.name!r} takes 4 channels, but a camera gives 1 or 3.")
        self._step = min(Fraction(self.width, self._columns), Fraction(self.height, self._rows))
        if self._step > MOST_SHRINKING:
            raise SipnnError(
                f"a frame of {self.width}x{self.height} is more than {MOST_SHRINKING} times the model's "
                f"{self._columns}x{self._rows} across. Set the camera to a smaller size."
            )
        width, height = float(self._step * self._columns), float(self._step * self._rows)
        self.crop: Box = (self.width - width) / 2, (self.height - height) / 2, width, height
        sides = (self.width, self._columns), (self.height, self._rows)
        self._starts, self._ties = zip(*(_start(*each, self._step) for each in sides), strict=True)
        scaling = Pixels(options.mean, options.std).per_channel(slot)
        self._mean, self._std = (np.ravel(each).astype(np.float64) for each in scaling)

    def describe(self) -> str:
        *_, width, height = self.crop
        whole = (width, height) == (self.width, self.height)
        part = "which" if whole else f"whose middle {width:.0f}x{height:.0f}"
        return (
            f"a {self.width}x{self.height} frame in {self.dtype}, {part} becomes "
            f"{self._columns}x{self._rows} {'RGB' if self._channels == 3 else 'grey'}"
        )

    def add_layers(self, chain: Chain, feed: Feed) -> None:
        shape = self._rows, self._columns, self._channels
        if (mix := self._mix_for(feed)) is None:
            pixels = self._add_frame_layer(chain, self._mix(1, 0), None)
            scaling = 1 / self._std, -self._mean / self._std
            values = Integers(pixels, "uint8", self._rows * self._columns, self._channels, *scaling)
            feed_model(chain, feed, values, channels_first=self._channels_first)
        elif feed.shape == shape:
            self._add_frame_layer(chain, mix, feed.blob)
        else:
            pixels = self._add_frame_layer(chain, mix, None)
            chain.add("QReshape", "camera shape", [pixels], feed.shape, output=feed.blob)

    def read(
        self, data: Data, layout: TableLayout, progress: Progress, most: int | None = None
    ) -> Recordings:
        return read_photos(data, self.frame_of, self.slot, self.shape, layout, progress, most)

    def frame_of(self, photo: Image.Image) -> bytes:
        """The model gets as much of the photo as it can. Where the frame reaches beyond it, that is black."""
        left, top, width, _ = self.photo_box(photo.size)
        scale = self.width / width
        # In whole pixels of the frame, then the same part in the photo's.
        x, y = (max(0, math.floor(-start * scale + 1e-6)) for start in (left, top))
        right, bottom = self.width - x, self.height - y
        box = np.array([x, y, right, bottom]) / scale + (left, top) * 2
        # With the layer's own way of breaking ties, a photo of the model's size reaches it unblurred.
        box += np.multiply(self._ties * 2, _NUDGE)
        rim = math.ceil(1 / scale) + 1  # for the frame's pixels that lie partly beyond the photo
        rimmed = np.pad(np.asarray(photo.convert("RGB")), [(rim, rim), (rim, rim), (0, 0)], "edge")
        part = Image.fromarray(rimmed).resize((right - x, bottom - y), Image.Resampling.BOX, tuple(box + rim))
        frame = Image.new("RGB", (self.width, self.height))
        frame.paste(part, (x, y))
        return to_frame(frame, self.dtype)

    def photo_box(self, size: tuple[int, int]) -> Box:
        """Where the frame lies on an upright photo of this size."""
        scale = min(size[0] / self.crop[2], size[1] / self.crop[3])
        width, height = self.width * scale, self.height * scale
        return (size[0] - width) / 2, (size[1] - height) / 2, width, height

    def picture(self, frame: bytes) -> Image.Image:
        return to_picture(frame, (self.width, self.height), self.dtype)

    def _mix_for(self, feed: Feed) -> Reals | None:
        """None unless the frame's layer can make this input by itself."""
        reordered = self._channels_first and feed.planes != self._channels
        if reordered or len(feed.scales) not in (1, self._channels):
            return None
        if len(feed.scales) > 1 and feed.shape[-1] != self._channels:
            return None
        slope = 1 / (self._std * feed.scales)
        intercept = np.array(feed.zero_points) - self._mean * slope
        if np.abs([intercept, 255 * (slope - 1) + intercept]).max() < _NEAR:
            return self._mix(1, 0)
        mix = self._mix(slope, intercept)
        reach = np.abs(mix[:, :3]).sum(1) * FORMATS[self.dtype].highest + np.abs(mix[:, 3])
        return mix if reach.max() < (MOST_MIX >> GAIN_BITS) - 1 else None

    def _mix(self, slope: Reals | float, intercept: Reals | float) -> Reals:
        mix = colour_mix(self.dtype, self._channels) * np.reshape(slope, (-1, 1))
        mix[:, 3] += intercept + 0.5
        return mix

    def _add_frame_layer(self, chain: Chain, mix: Reals, output: str | None) -> str:
        step = self._step
        form = FORMATS[self.dtype]
        ids = [form.as_grey if self._channels == 1 else form.number, self.height]
        ids += [*self._starts, _fixed(step)]
        ids += np.rint(mix.ravel() * (1 << GAIN_BITS)).astype(int).tolist()
        side = max(float(step), 1.0)
        each = form.work * side * side + 8 * side + 12 + 5 * self._channels
        shape = self._rows, self._columns, self._channels
        work = int((each * self._columns + 450) * self._rows) + 35000
        return chain.add("QFrame", "camera", [chain.source], shape, ids, output=output, work=work)


def front_end(options: SensorOptions, slot: Slot) -> Camera:
    return Camera(options, slot)


def _fixed(place: Fraction) -> int:
    return math.ceil(place * (1 << PLACE_BITS))


def _start(side: int, boxes: int, step: Fraction) -> tuple[int, int]:
    """A pixel goes to the box that holds its centre, and an enlarged box takes the pixel under its own.

    A centre that is exactly on an edge goes the way that Pillow's rounding mostly takes it. That
    is returned too: -1 for the earlier box, and 1 for the later.
    """
    margin = (side - step * boxes) / 2
    ramp = Image.fromarray(np.arange(side, dtype=np.float32)[None])
    pillows = np.asarray(
        ramp.resize((boxes, 1), Image.Resampling.BOX, (float(margin), 0, float(side - margin), 1))
    )[0]

    def difference(start: int) -> float:
        edges = start + np.arange(boxes + 1) * _fixed(step) >> PLACE_BITS
        middles = (edges[:-1] + np.maximum(edges[1:] - 1, edges[:-1])) / 2
        return float(np.abs(middles - pillows).sum())

    exact = _fixed(margin + min(step, Fraction(1)) / 2)
    start = min(exact, max(0, exact - boxes - 1), key=difference)
    return start, -1 if start == exact else 1


def _parsed(text: str) -> tuple[int, int, str]:
    names = ", ".join(FORMATS)
    match = re.fullmatch(r"\s*(\d{1,9})\s*[x*\u00d7]\s*(\d{1,9})\s*:\s*(\S+)\s*", text.lower())
    if not match:
        raise SipnnError(
            f"--camera takes a frame's width, height and format, such as 160x120:rgb565, not {text!r}. "
            f"The formats are {names}."
        )
    width, height, name = int(match[1]), int(match[2]), _SPELLINGS.get(match[3], match[3])
    if name not in FORMATS:
        raise SipnnError(
            f"--camera: the format {name!r} is not one of {names}. Set the camera to one of them."
        )
    if not 0 < min(width, height) <= max(width, height) <= MOST_SIDE:
        raise SipnnError(f"--camera: a frame's sides are from 1 to {MOST_SIDE} pixels, not {width}x{height}.")
    if name == "yuv422" and width % 2:
        raise SipnnError(f"--camera: yuv422 holds pixels in pairs, so its width is even, not {width}.")
    return width, height, name
