"""Users' files and arrays, as a front end's recordings."""

import os
from pathlib import Path

from sipnn_tools.errors import SipnnError
from sipnn_tools.progress import Progress, quiet
from sipnn_tools.samples import Data, TableLayout
from sipnn_tools.samples.loading import sources_of
from sipnn_tools.samples.raw_files import is_raw_file, read_runs
from sipnn_tools.sensors.attaching import run_size
from sipnn_tools.sensors.front_end import FrontEnd, Recording, Recordings


def read_recordings(
    front: FrontEnd,
    data: Data,
    layout: TableLayout | None = None,
    progress: Progress = quiet,
    most: int | None = None,
) -> Recordings:
    found = Recordings([])
    for source in sources_of(data):
        if isinstance(source, str | os.PathLike) and is_raw_file(source):
            part = Recordings([Recording(os.fspath(source), read_runs(Path(source), run_size(front)))])
        else:
            part = front.read(source, layout or TableLayout(), progress, most)
        found.each += part.each
        found.notes += [note for note in part.notes if note not in found.notes]
    if not any(recording.runs for recording in found.each):
        raise SipnnError(f"the samples are too short for even one run, which takes {front.describe()}.")
    return found
