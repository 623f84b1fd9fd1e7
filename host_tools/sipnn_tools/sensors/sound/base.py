"""What the front ends for sound share: samples are cut into frames, and each frame becomes a few values."""

from dataclasses import dataclass

import numpy as np

from sipnn.raw_types import SIZES
from sipnn_tools.errors import SipnnError
from sipnn_tools.progress import Progress
from sipnn_tools.samples import Data, Slot, TableLayout
from sipnn_tools.sensors.chain import Chain, Feed
from sipnn_tools.sensors.feeding import Integers, feed_model, slide
from sipnn_tools.sensors.front_end import FrontEnd, Recording, Recordings, SensorOptions
from sipnn_tools.sensors.sound.clips import Pcm, read_clips
from sipnn_tools.wording import listed

# For each --raw type, as `QPcm` takes them: the places of its two highest bytes, and what makes it signed.
_TO_INT16 = {
    "int16": (1, 0, 0),
    "int32": (3, 2, 0),
    "uint16": (1, 0, 128),
    "int16be": (0, 1, 0),
    "int8": (0, -1, 0),
    "uint8": (0, -1, 128),
}
_NOTABLE_SECONDS = 0.1


@dataclass(frozen=True)
class Framing:
    rate: int  # samples a second
    window: int  # samples in a frame
    hop: int  # from one frame to the next
    values: int  # that a frame gives the model
    lead: int = 0  # zeros that the training library puts at each end of a recording

    @property
    def overlap(self) -> int:
        return max(self.window - self.hop, 0)


class Sound(FrontEnd):
    """A subclass's `add_layers` goes from `samples()` to `feed()`. Without a slot, a run gives one frame."""

    def __init__(self, options: SensorOptions, slot: Slot | None, framing: Framing) -> None:
        self.options, self.framing, self.alone = options, framing, slot is None
        self.slot = slot or Slot("features", (1, framing.values))
        self.dtype = options.raw or "int16"
        if self.dtype not in _TO_INT16:
            raise SipnnError(f"with --audio, --raw is one of {', '.join(_TO_INT16)}, not {self.dtype!r}.")
        if any(options.mean) or set(options.std) != {1}:
            raise SipnnError("--mean and --std do not go with --audio, which sets the scale. Leave them out.")
        self.frames, self.time_last = _frames(self.slot, framing.values)  # that the model takes
        self.stride = 1 if self.alone else options.stride or self.frames  # frames that a run adds
        if self.frames % self.stride:
            divisors = (str(each) for each in range(1, self.frames + 1) if self.frames % each == 0)
            raise SipnnError(
                f"--stride {self.stride} does not divide the {self.frames} frames that input "
                f"{self.slot.name!r} takes. These do: {listed(divisors, 20)}."
            )
        self.shape = (self.stride * framing.hop,)
        self.seconds_a_run = self.shape[0] / framing.rate
        self.runs_to_fill = self.frames // self.stride
        if self.alone:
            self.runs_to_fill += -((framing.lead - framing.overlap) // framing.hop)

    @property
    def history(self) -> int:
        """The samples that are kept from run to run. The first frame starts with them."""
        return self.framing.overlap

    def samples(self, chain: Chain) -> str:
        """A blob of int16: the history, then this run's samples."""
        blob, count = chain.source, self.shape[0]
        if self.dtype != "int16":
            ids = [dict(SIZES)[self.dtype], *_TO_INT16[self.dtype]]
            blob = chain.add("QPcm", "samples", [blob], (count, 2), ids, work=10 * count)
        return slide(chain, blob, 2 * count, 2 * self.history) if self.history else blob

    def feed(self, chain: Chain, feed: Feed, values: Integers) -> None:
        """From this run's frames to the model."""
        feed_model(chain, feed, values, self.frames, self.time_last)

    def describe(self) -> str:
        count, rate = self.shape[0], self.framing.rate
        return f"{1000 * count / rate:.4g} ms of sound: {count:,} {self.dtype} samples at {rate:,} Hz"

    def read(
        self, data: Data, layout: TableLayout, progress: Progress, most: int | None = None
    ) -> Recordings:
        features = self.slot.size if self.framing.values > 1 and not self.alone else 0
        clips = read_clips(data, self.framing.rate, progress, most, features)
        found = Recordings([])
        for clip in clips.each:
            runs, remark = self.cut(clip.samples)
            if self.alone and len(runs) < self.runs_to_fill:
                raise SipnnError(
                    f"{clip.name or clips.source} has {len(clip.samples):,} samples at "
                    f"{self.framing.rate:,} Hz, too few for one frame. Leave it out, or add silence."
                )
            found.each.append(Recording(clip.name, [self._as_sensor(run) for run in runs], clip.answer))
            if remark:
                clips.remarks[remark].append(clip.name)
        found.notes = clips.notes()
        return found

    def cut(self, samples: Pcm) -> tuple[Pcm, str]:
        """A row for each run, and a remark if that adds or drops much."""
        framing, size, remark = self.framing, self.shape[0], ""
        if self.alone:
            early = (framing.lead - framing.overlap) % framing.hop
            samples = np.pad(samples, (early, framing.lead + max(framing.hop - framing.window, 0)))
        elif (missing := self.runs_to_fill * size - len(samples)) > 0:
            samples = np.pad(samples, (0, missing))
            remark = f"silence is added to fill the model's window of {len(samples) / framing.rate:.3g} s"
        elif len(samples) % size > _NOTABLE_SECONDS * framing.rate:
            remark = f"the end is left out, as it is shorter than a run of {size / framing.rate:.3g} s"
        return samples[: len(samples) // size * size].reshape(-1, size), remark

    def _as_sensor(self, samples: Pcm) -> bytes:
        high, low, flip = _TO_INT16[self.dtype]
        stored = np.zeros((len(samples), dict(SIZES)[self.dtype]), np.uint8)
        if low >= 0:
            stored[:, low] = samples & 255
        stored[:, high] = samples >> 8 & 255 ^ flip
        return stored.tobytes()


def _frames(slot: Slot, values: int) -> tuple[int, bool]:
    """The frames that the input holds, and whether time is its last axis."""
    axes = [length for length in slot.shape if length > 1]
    flat = len(axes) <= 1 and slot.size % values == 0
    if flat or (len(axes) == 2 and values in axes):
        return slot.size // values, not flat and axes[1] != values
    raise SipnnError(
        f"the front end gives {values} values a frame, but input {slot.name!r} has the shape "
        f"{list(slot.shape)}, which is not frames of {values}. Give --audio the settings that the model was "
        "trained with."
    )
