"""What a front end hands a model, before there is a model: the numbers to train one on."""

import logging
import os
from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike

from sipnn_tools.errors import SipnnError
from sipnn_tools.graph.ops import Floats
from sipnn_tools.progress import quiet
from sipnn_tools.recordings.model_inputs import model_inputs, too_short
from sipnn_tools.recordings.reading import read_recordings
from sipnn_tools.samples import Data, Slot, TableLayout
from sipnn_tools.samples.loading import sources_of
from sipnn_tools.sensors.choice import sensor_options
from sipnn_tools.sensors.front_end import FrontEnd, Recordings, SensorOptions
from sipnn_tools.sensors.motion import front_end
from sipnn_tools.sensors.motion.series import Series, Wanted, holds, read_series
from sipnn_tools.sensors.motion.statistics import results_of
from sipnn_tools.sensors.sound import front_end_alone


def features(
    data: Data | ArrayLike,
    *,
    audio: str | os.PathLike[str] | None = None,
    features: str | Sequence[str] = (),
    window: int | None = None,
    stride: int | None = None,
    raw: str | None = None,
    mean: ArrayLike | None = None,
    std: ArrayLike | None = None,
    columns: str | Sequence[str | int] | None = None,
    header: int | None = None,
) -> Floats:
    """A row for each whole frame of `audio`, or whole `window` of `features`, by the board's own kernels.

    `data` is a recording, or several, whose rows then follow one another. The options are `convert`'s.
    What the reader converted or left out is logged as a warning.
    """
    options = sensor_options(audio, raw, features, window, stride, None, mean, std)
    if options is None or (options.audio is None and not (options.features and options.window)):
        raise SipnnError("features() needs audio=..., or features=... and window=...")
    layout = TableLayout.given(columns, None, header)
    sound = options.audio is not None
    front, found = (_of_sound if sound else _of_motion)(_sources(data, sound), options, layout)
    for note in [*found.notes, *too_short(front, found.each)]:
        logging.getLogger("sipnn_tools").warning(note)
    rows = [each[front.runs_to_fill - 1 :] for each in model_inputs(front, found.each)]
    return np.concatenate(rows).reshape(-1, front.slot.size)


def _sources(data: Data | ArrayLike, sound: bool) -> Data:
    """A list of numbers or of rows is one recording, as is whatever NumPy can make an array of."""
    if isinstance(data, str | os.PathLike):
        return data
    if isinstance(data, list | tuple):
        if not data:
            raise SipnnError("features() was given no recordings.")
        if isinstance(data[0], str | os.PathLike) or np.ndim(data[0]) > 1 or np.size(data[0]) > len(data):
            return list(data)
    try:
        return np.asarray(data)
    except ValueError:
        if sound and isinstance(data, list | tuple):  # clips of several lengths
            return list(data)
        raise SipnnError(
            "the rows of the data differ in length. Give recordings as [steps, channels]."
        ) from None


def _of_sound(data: Data, options: SensorOptions, layout: TableLayout) -> tuple[FrontEnd, Recordings]:
    front = front_end_alone(options)
    return front, read_recordings(front, data, layout)


def _of_motion(data: Data, options: SensorOptions, layout: TableLayout) -> tuple[FrontEnd, Recordings]:
    wanted = Wanted(options.window or 1, options.raw or "int16", mean=options.mean, std=options.std)
    each: list[Series] = []
    notes = []
    for source in sources_of(data):
        series, more = read_series(source, wanted, layout, quiet)
        each += series
        notes += more
    counts = sorted({series.values.shape[1] for series in each})
    if len(counts) > 1:
        raise SipnnError(f"some recordings have {counts[0]} channels, and others {counts[-1]}.")
    if options.raw is None:  # the types of up to 16 bits give the same numbers
        fitting = (dtype for dtype in ("int16", "uint16") if all(holds(dtype, x.values) for x in each))
        options = replace(options, raw=next(fitting, "int32"))
    front = front_end(options, Slot("features", (1, results_of(options.features) * counts[0])))
    return front, Recordings([front.recording(series) for series in each], notes)
