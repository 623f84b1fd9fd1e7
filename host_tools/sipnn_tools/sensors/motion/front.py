"""--raw, --stride and --features: a window of a sensor's integers, as they are or as statistics."""

import numpy as np

from sipnn_tools.errors import SipnnError
from sipnn_tools.progress import Progress
from sipnn_tools.samples import Data, Slot, TableLayout
from sipnn_tools.sensors.chain import Chain, Feed
from sipnn_tools.sensors.feed_entries import Reals
from sipnn_tools.sensors.feeding import Integers, feed_model, slide
from sipnn_tools.sensors.front_end import FrontEnd, Recording, Recordings, SensorOptions
from sipnn_tools.sensors.motion.axes import Axes, axes_of, is_flat
from sipnn_tools.sensors.motion.series import NUMPY_TYPES, Series, Wanted, as_type, read_series
from sipnn_tools.sensors.motion.statistics import Statistics, results_of
from sipnn_tools.wording import listed


def front_end(options: SensorOptions, slot: Slot) -> "Motion":
    if options.raw is None and not options.features:
        raise SipnnError(
            f"{'--stride' if options.stride else '--window'} needs to know what the sensor gives. Add --raw "
            f"with one of {', '.join(NUMPY_TYPES)}, or --audio for sound."
        )
    if options.raw is not None and options.raw not in NUMPY_TYPES:
        raise SipnnError(f"--raw {options.raw!r} is not one of {', '.join(NUMPY_TYPES)}.")
    return Features(options, slot) if options.features else Motion(options, slot, axes_of(slot, options))


class Motion(FrontEnd):
    layout = "WC"

    def __init__(self, options: SensorOptions, slot: Slot, axes: Axes) -> None:
        self.options, self.slot, self.axes = options, slot, axes
        self.dtype = options.raw or "int16"
        self.stride = options.stride or axes.steps
        self.notes = (axes.doubt[0].upper() + axes.doubt[1:],) if axes.doubt else ()
        self.shape = self.stride, axes.channels
        self.runs_to_fill, spare = divmod(axes.steps, self.stride)
        if spare:
            strides = [each for each in range(1, axes.steps + 1) if axes.steps % each == 0]
            nearest = min(strides, key=lambda each: abs(each - self.stride))
            raise SipnnError(
                f"--stride {self.stride} does not divide the window of {axes.steps} steps. "
                f"The nearest that does is {nearest}.{''.join(f' {note}' for note in self.notes)}"
            )

    def add_layers(self, chain: Chain, feed: Feed) -> None:
        mean, std = np.array(self.options.mean), np.array(self.options.std)
        values = Integers(chain.source, self.dtype, self.stride, self.axes.channels, 1 / std, -mean / std)
        feed_model(chain, feed, values, self.axes.steps, self.axes.channels_first)

    def read(
        self, data: Data, layout: TableLayout, progress: Progress, most: int | None = None
    ) -> Recordings:
        # Unless something goes by channel, a flat input takes the same bytes however many there are.
        axes, options = self.axes, self.options
        wanted = Wanted(
            axes.steps,
            self.dtype,
            axes.channels,
            self.slot,
            self._remedy(),
            is_flat(self.slot) and axes.channels == 1 and bool(axes.doubt) and not options.stride,
            axes.channels_first,
            options.mean,
            options.std,
        )
        each, notes = read_series(data, wanted, layout, progress, most)
        recordings = [self.recording(series) for series in each]
        size = self.stride * self.axes.channels
        if cut := [series.name or "an array" for series in each if series.values.size % size]:
            notes.append(
                f"The last steps do not make a whole run, and are left out: {listed(dict.fromkeys(cut), 3)}."
            )
        return Recordings(recordings, notes)

    def recording(self, series: Series) -> Recording:
        values, size = as_type(series, self.dtype).ravel(), self.stride * self.axes.channels
        runs = values[: values.size - values.size % size].reshape(-1, size)
        return Recording(series.name, [run.tobytes() for run in runs], series.answer)

    def describe(self) -> str:
        steps, channels = self.axes.steps, self.axes.channels
        text = f"{self.stride} time step{'s' * (self.stride > 1)} of {channels} {self.dtype} value"
        return text + "s" * (channels > 1) + f", for a window of {steps}" * (self.stride < steps)

    def _remedy(self) -> str:
        return " If the model's are others, give its time steps with --window."


class Features(Motion):
    def __init__(self, options: SensorOptions, slot: Slot) -> None:
        if options.window is None:
            raise SipnnError("--features needs --window: how many time steps each statistic is taken over.")
        results = results_of(options.features)
        channels, spare = divmod(slot.size, results)
        if spare:
            raise SipnnError(
                f"input {slot.name!r} takes {slot.size} values, but --features gives {results} for each "
                "channel. Name the features that the model was trained on."
            )
        super().__init__(options, slot, Axes(options.window, channels))
        for flag, values in (("--mean", options.mean), ("--std", options.std)):
            if len(values) not in (1, channels, slot.size):
                raise SipnnError(
                    f"{flag} has {len(values)} values, but there are {channels} channels and {slot.size} "
                    "features. Give one value, one for each channel, or one for each feature."
                )
        counts = {len(options.mean), len(options.std)}
        self.standardised = results > 1 and slot.size in counts
        if self.standardised and counts - {1, slot.size}:
            raise SipnnError(
                f"--mean has {len(options.mean)} values and --std {len(options.std)}. Give both for each "
                "channel, or both for each feature."
            )
        mean, std = self._scaling(channels, not self.standardised)
        self.statistics = Statistics(options.features, self.dtype, options.window, mean, std)

    def add_layers(self, chain: Chain, feed: Feed) -> None:
        step = self.axes.channels * np.dtype(NUMPY_TYPES[self.dtype]).itemsize
        window = chain.source
        if kept := self.axes.steps - self.stride:
            window = slide(chain, window, self.stride * step, kept * step)
        blob = self.statistics.add_layers(chain, window)
        scale, offset = self.statistics.scaling()
        mean, std = self._scaling(self.slot.size, self.standardised)
        shape = feed.planes, self.slot.size // feed.planes
        scaling = (scale / std).reshape(shape), ((offset - mean) / std).reshape(shape)
        feed_model(chain, feed, Integers(blob, "int32", *shape, *scaling))

    def describe(self) -> str:
        return f"{super().describe()}; the model gets each channel's {', '.join(self.options.features)}"

    def _scaling(self, count: int, applies: bool) -> tuple[Reals, Reals]:
        mean, std = (self.options.mean, self.options.std) if applies else (0.0, 1.0)
        return np.resize(mean, count), np.resize(std, count)

    def _remedy(self) -> str:
        results = self.slot.size // self.axes.channels
        return f" It takes {self.slot.size} values, and --features gives {results} for each channel."
