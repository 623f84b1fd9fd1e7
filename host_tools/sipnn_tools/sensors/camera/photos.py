"""Users' photos and arrays of pixels, as a camera's frames."""

import os
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

import numpy as np
from PIL import Image

from sipnn_tools.errors import SipnnError
from sipnn_tools.graph.model import Shape
from sipnn_tools.progress import Progress
from sipnn_tools.samples import Data, Samples, Slot, TableLayout, are_pictures, load_samples
from sipnn_tools.samples.arrays import read_arrays
from sipnn_tools.samples.images import read_pictures
from sipnn_tools.samples.loading import Source, sources_of
from sipnn_tools.sensors.front_end import Recording, Recordings

ToFrame = Callable[[Image.Image], bytes]


def read_photos(
    data: Data,
    to_frame: ToFrame,
    slot: Slot,
    frame: Shape,
    layout: TableLayout,
    progress: Progress,
    most: int | None,
) -> Recordings:
    """An array or a table holds pictures of the frame's size, or in the shape of the model's input."""
    (source,) = sources_of(data)
    if isinstance(source, str | os.PathLike) and are_pictures(source) and Path(source).exists():
        frames, found = _from_files(source, to_frame, progress, most)
    else:
        slot = _slot_for(source, slot, frame)
        found = load_samples(source, [slot], takes_pixels=True, layout=layout)
        frames = [to_frame(_picture(pixels, slot)) for pixels in found.inputs[0]]
    names = found.names or [""] * len(frames)
    return Recordings(
        [
            Recording(name, [each], answer)
            for name, each, answer in zip(names, frames, _answers(found, len(frames)), strict=True)
        ],
        found.notes,
    )


def _from_files(
    source: str | os.PathLike[str], to_frame: ToFrame, progress: Progress, most: int | None
) -> tuple[list[bytes], Samples]:
    try:
        frames, found = read_pictures(Path(source), to_frame, False, progress, most)
    except SipnnError as error:
        raise SipnnError(f"{os.fspath(source)}: {error}") from None
    if found.left_out:
        found.notes.append(
            f"{len(frames)} of its {len(frames) + found.left_out} images were read, evenly spread."
        )
    found.notes = [f"{os.fspath(source)}: {note}" for note in found.notes]
    return frames, found


def _slot_for(source: Source, slot: Slot, frame: Shape) -> Slot:
    shape: Shape = source.shape if isinstance(source, np.ndarray) else ()
    if isinstance(source, str | os.PathLike) and Path(source).suffix.lower() in (".npy", ".npz"):
        with suppress(SipnnError, OSError, MemoryError):  # `load_samples` will say what is wrong
            shape = read_arrays(Path(source), [slot]).inputs[0].shape
    height, width, channels, first = slot.picture()
    if first and shape[-3:] == (channels, height, width):
        return slot
    for each in ((*frame, 3), (*frame, 1), frame):
        if shape[-len(each) :] == each:
            return Slot(slot.name, each, channels_first=False)
    return slot


def _picture(pixels: np.ndarray, slot: Slot) -> Image.Image:
    height, width, channels, first = slot.picture()
    levels = np.rint(pixels).astype(np.uint8)
    levels = levels.reshape(channels, -1).T if first else levels
    return Image.frombytes("RGB" if channels == 3 else "L", (width, height), levels.tobytes())


def _answers(found: Samples, count: int) -> list[str | int | float | None]:
    answers = found.answers
    if answers is None:
        return [None] * count
    if answers.ndim == 2 and answers.shape[1] > 1 and len(answers) == count and answers.dtype.kind in "biuf":
        answers = answers.argmax(1)  # one-hot
    if answers.size != count:
        raise SipnnError(f"there are {count} pictures, but their classes have the shape {answers.shape}.")
    return list(answers.ravel().tolist())
