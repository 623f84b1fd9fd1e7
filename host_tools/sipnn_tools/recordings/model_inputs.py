"""What a front end hands its model. The board's own kernels work that out."""

from collections.abc import Iterator, Sequence

import numpy as np

from sipnn_tools.errors import SipnnError
from sipnn_tools.graph.ops import Floats
from sipnn_tools.host_runtime.net import load_here
from sipnn_tools.program import Port, Program
from sipnn_tools.progress import Progress, quiet
from sipnn_tools.samples import Samples
from sipnn_tools.samples.model import Array
from sipnn_tools.sensors.attaching import attached
from sipnn_tools.sensors.front_end import FrontEnd, Recording, Recordings
from sipnn_tools.wording import listed
from sipnn_tools.write.unbudgeted import unbudgeted_pair


def model_inputs(front: FrontEnd, recordings: Sequence[Recording]) -> list[Floats]:
    """For each recording, real numbers in the shape [runs, *the model's input]."""
    return [
        np.array(list(rows), np.float32).reshape(-1, *front.slot.shape) for rows in _rows(front, recordings)
    ]


def as_samples(
    front: FrontEnd,
    recordings: Recordings,
    stream: bool,
    most: int | None = None,
    progress: Progress = quiet,
) -> Samples:
    """The runs whose windows are full, and at `most` so many. A `stream` has its first runs instead."""
    first = 0 if stream else front.runs_to_fill - 1
    runs = [
        (place, run) for place, each in enumerate(recordings.each) for run in range(first, len(each.runs))
    ]
    if not runs:
        raise SipnnError(
            f"the model's window fills in {front.runs_to_fill} runs, but the longest recording lasts only "
            f"{max(len(each.runs) for each in recordings.each)}. A run takes {front.describe()}."
        )
    if most and len(runs) > most:
        picks = range(most) if stream else np.linspace(0, len(runs) - 1, most).round().astype(int)
        runs = [runs[index] for index in picks]
    wanted, values = set(runs), np.empty((len(runs), *front.slot.shape), np.float32)
    done = 0
    for place, rows in enumerate(_rows(front, recordings.each[: runs[-1][0] + 1])):
        for run, row in enumerate(rows):
            if (place, run) in wanted:
                values[done] = row.reshape(front.slot.shape)
                done += 1
                progress("Running the front end", done, len(runs))
    origins = [recordings.each[place] for place, _ in runs]
    notes = recordings.notes + too_short(front, recordings.each) * (not stream)
    return Samples([values], answers_of(origins), [each.name for each in origins], notes=notes)


def too_short(front: FrontEnd, recordings: Sequence[Recording]) -> list[str]:
    """A note, if some recordings give no whole window."""
    short = [each.name or "an array" for each in recordings if len(each.runs) < front.runs_to_fill]
    return [f"Too short to fill the model's window: {listed(short, 5)}."] * bool(short)


def answers_of(recordings: Sequence[Recording]) -> Array | None:
    answers = [each.answer for each in recordings]
    return None if None in answers else np.array(answers)


def _rows(front: FrontEnd, recordings: Sequence[Recording]) -> Iterator[Iterator[Floats]]:
    feed = _float_feed(front)
    alone = attached(front, Program([], [feed], [feed]))
    with load_here(unbudgeted_pair(alone, front.in_rows)) as net:
        for recording in recordings:
            net.net.reset()
            yield (net.decode(net.run([data])[0]) for data in recording.runs)


def _float_feed(front: FrontEnd) -> Port:
    slot = front.slot
    if front.options.camera is not None:
        height, width, channels, first = slot.picture()
        return Port(slot.name, "features", (height, width, channels), "HWC", channels if first else 1)
    shape = slot.shape[1:] if len(slot.shape) > 1 and slot.shape[0] == 1 else slot.shape
    return Port(slot.name, "features", shape)
