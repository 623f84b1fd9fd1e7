"""What feeds a model: real numbers, pixels or a sensor. That decides the graph's start, and the samples."""

import json
from dataclasses import dataclass, replace

import numpy as np
from numpy.typing import ArrayLike

from sipnn_tools.conversion.assembly import Dtype, shortest_metadata
from sipnn_tools.conversion.classes import Labels, checked_labels
from sipnn_tools.conversion.source import Source
from sipnn_tools.decisions.heads import Head, find_head
from sipnn_tools.decisions.settings import detector_settings, trigger_settings
from sipnn_tools.errors import SipnnError
from sipnn_tools.graph.model import Graph
from sipnn_tools.host_runtime.model_files import SETTINGS
from sipnn_tools.host_runtime.net import PIXELS, SHAPES
from sipnn_tools.host_runtime.ports import SIGNED
from sipnn_tools.progress import Progress
from sipnn_tools.read.result import Reference
from sipnn_tools.recordings.model_inputs import as_samples
from sipnn_tools.recordings.reading import read_recordings
from sipnn_tools.samples import Data, Pixels, Samples, TableLayout, are_pictures, load_samples
from sipnn_tools.samples.loading import SCALE_ADVICE
from sipnn_tools.samples.ranges import misfit
from sipnn_tools.sensors.attaching import run_size
from sipnn_tools.sensors.choice import front_end
from sipnn_tools.sensors.front_end import FrontEnd, SensorOptions
from sipnn_tools.sensors.motion.evidence import with_evidence
from sipnn_tools.sensors.motion.series import NotRecordingsError
from sipnn_tools.sensors.pixels import taking_channels_last, taking_pixels

READ_WITH = "sipnn.read"  # in the metadata. JSON: the --state and --fix that `run --against` needs too
_CALIBRATION_VALUES = 1 << 25  # read from a folder, which may be a whole training set
_MOST_RUNS = 4000  # to calibrate on, as a recording's windows overlap


@dataclass
class Inputs:
    source: Source
    pixels: Pixels | None  # the scaling that goes into the graph
    front: FrontEnd | None
    layout: TableLayout
    progress: Progress
    example: bytes | None = None  # a run from the first recordings that were read
    head: Head | None = None  # a detector's

    @staticmethod
    def of(
        source: Source,
        pixels: Pixels | None,
        sensor: SensorOptions | None,
        layout: TableLayout,
        progress: Progress,
        samples: Data | None,
    ) -> "Inputs":
        if sensor is None:
            return Inputs(source, pixels, None, layout, progress)
        if len(source.slots) > 1:
            raise SipnnError(
                f"a sensor feeds one input, but the model has {[each.name for each in source.slots]}. "
                "Make the others constants with --fix, or state with --state."
            )
        if sensor.camera is not None:
            source.slots[0].picture()
            if not (scale := pixels or source.pixel_scale):
                raise SipnnError(f"a camera gives {SCALE_ADVICE}")
            # A quantised model's first layer is settled, so the camera's does the scaling.
            pixels, left = (None, scale) if source.quantised else (scale, Pixels())
            sensor = replace(sensor, mean=tuple(left.mean), std=tuple(left.std))
        sensor = with_evidence(sensor, source.as_read, source.slots[0], samples, layout)
        front = front_end(replace(sensor, continuous=source.streams), source.slots[0])
        if source.streams and sensor.stride and front.runs_to_fill > 1:
            raise SipnnError(
                f"the model keeps its own state, and a run takes only new steps: {list(front.slot.shape)}. "
                f"With --stride {sensor.stride} it would get each one {front.runs_to_fill} times. "
                "Leave --stride out."
            )
        return Inputs(source, pixels, front, layout, progress)

    def find_head(self, detector: str | None, anchors: ArrayLike | None) -> None:
        source = self.source
        self.head = find_head(
            detector,
            anchors,
            source.graph,
            source.slots[0],
            lambda: self.reference(False, False)[1](self.noise()[0])[0],
        )

    def graph(self, dtype: Dtype, labels: Labels | None, spare_flash: bool) -> tuple[Graph, list[str]]:
        """The graph with all that travels with it, and notes on that."""
        source, pixels = self.source, self.pixels
        graph, slot, notes = source.graph, source.slots[0], list(source.model.notes)
        carried = {key: text for key, text in graph.metadata.items() if not key.startswith("sipnn.")}
        metadata = shortest_metadata(carried) if spare_flash else carried
        if dropped := [key for key in carried if key not in metadata]:
            notes.append(f"To spare flash, the metadata {', '.join(map(repr, dropped))} is left out.")
        notes += [f"No output depends on input {name!r}, so it is left out." for name in source.unused_inputs]
        notes += self.front.notes if self.front else ()
        metadata[SHAPES] = json.dumps([port.shape for port in graph.inputs])
        if source.options.states or source.options.fixed:
            fixed = {name: np.asarray(value).tolist() for name, value in source.options.fixed.items()}
            metadata[READ_WITH] = json.dumps({"states": source.options.states, "fixed": fixed})
        if signed := {place: grid for place, grid in source.signed_ports.items() if place or not self.front}:
            metadata[SIGNED] = json.dumps(signed)
        settings = trigger_settings(source.model.wake_word, self.front, source.streams)
        if self.head:
            settings |= detector_settings(self.head, slot, self.front)
            notes.append(f"Output {graph.outputs[0].name!r} is {self.head.contents}.")
        if settings:
            metadata[SETTINGS] = json.dumps(settings, separators=(",", ":"))
        if pixels:
            graph = taking_pixels(graph, slot, pixels)
            metadata[PIXELS] = f"mean {list(pixels.mean)}, std {list(pixels.std)}"
        if pixels and not self.front:
            notes.append(
                f"The mean and std are inside the model: input {slot.name!r} takes pixels from 0 to 255."
            )
        if dtype != "int8" and (pixels or (self.front and self.front.options.camera)):
            graph = taking_channels_last(graph, slot)
        names = graph.labels if labels is None else checked_labels(graph, labels, self.head)
        return replace(graph, metadata=metadata, labels=names), notes

    def load(self, data: Data | None, to_calibrate: bool) -> Samples | None:
        """As the graph takes them."""
        if data is None:
            return None
        source, front = self.source, self.front
        most = max(50, _CALIBRATION_VALUES // source.slots[0].size) if to_calibrate else None
        if front is None:
            scale = source.pixel_scale if are_pictures(data) and not self.pixels else None
            return load_samples(
                data, source.slots, bool(self.pixels), scale, self.progress, most, self.layout
            )
        try:
            recordings = read_recordings(front, data, self.layout, self.progress, most)
        except NotRecordingsError as error:
            try:
                samples = load_samples(data, source.slots, layout=self.layout)
            except SipnnError:
                raise error from None
            samples.notes.append(
                "The samples are not a sensor's integers, so they went to the model itself, past the front "
                "end. To check --mean, --std and --features too, give recordings."
            )
            return samples
        runs = next(each.runs for each in recordings.each if each.runs)
        self.example = self.example or runs[len(runs) // 2]
        samples = as_samples(front, recordings, source.streams, most and min(most, _MOST_RUNS), self.progress)
        # The original clips what the converted model does, so their difference would not show this.
        port = source.graph.inputs[0]
        known = source.graph.quantisation.get(port.tensor)
        if known and (
            note := misfit(port.name, samples.inputs[0], known.scale, known.zero_point, "the features")
        ):
            samples.notes.append(f"{note} Is the front end set as it was in training?")
        return samples

    def noise(self) -> Samples:
        return self.source.random_samples(self.pixels is not None)

    def sensor_example(self) -> bytes:
        """A run's bytes, for `deploy` to test with. Empty without a front end."""
        size = run_size(self.front) if self.front else 0
        return self.example or np.random.default_rng(0).bytes(size)

    def reference(self, dequantised: bool, stream: bool) -> tuple[str, Reference]:
        """As `Source.reference`, but for samples as the graph takes them."""
        name, original = self.source.reference(dequantised, stream)
        pixels, slot = self.pixels, self.source.slots[0]
        if pixels is None:
            return name, original
        return name, lambda x: original([pixels.normalise(slot, np.asarray(x[0], np.float32)), *x[1:]])
