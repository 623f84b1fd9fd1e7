"""Picks the reader for each source, and checks what it read against the model's inputs."""

import math
import os
from collections.abc import Callable, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import TypeVar

import numpy as np

from sipnn_tools.errors import SipnnError
from sipnn_tools.graph.model import Shape
from sipnn_tools.graph.ops import Floats
from sipnn_tools.progress import Progress, quiet
from sipnn_tools.samples.arrays import read_arrays
from sipnn_tools.samples.images import is_image, read_images
from sipnn_tools.samples.model import Array, Pixels, Samples, Slot
from sipnn_tools.samples.sound_files import holds_sound
from sipnn_tools.samples.tables import TableLayout, read_table

Source = str | os.PathLike[str] | Array
Data = Source | Sequence[Source]
Model = TypeVar("Model")

_ARRAYS = (".npy", ".npz")
_TABLES = (".csv", ".tsv", ".txt")
SCALE_ADVICE = (
    "pixels from 0 to 255, and the model does not say on which scale it wants them. "
    "Add --std 255 if it takes 0 to 1, --mean 127.5 --std 127.5 for -1 to 1, or --std 1 for 0 to 255."
)


def load_samples(
    data: Data,
    slots: Sequence[Slot],
    takes_pixels: bool = False,
    scale: Pixels | None = None,
    progress: Progress = quiet,
    most_images: int | None = None,
    layout: TableLayout | None = None,
) -> Samples:
    """`data` is a source for each input in turn, or one .npz or table that holds them all.

    Pixels are returned as they are if the model `takes_pixels`. Otherwise image files need a `scale`.
    Of a folder with more than `most_images`, that many are read, evenly spread, if it is the only source.
    """
    sources = sources_of(data)
    layout = layout or TableLayout()
    if len(sources) == len(slots):
        most = most_images if len(slots) == 1 else None
        parts = [
            _read(source, [slot], progress, most, layout) for source, slot in zip(sources, slots, strict=True)
        ]
    elif len(sources) == 1 and _name(sources[0]).lower().endswith((".npz", *_TABLES)):
        parts = [_read(sources[0], slots, progress, None, layout)]
    else:
        raise SipnnError(
            f"the model's inputs are {', '.join(repr(slot.name) for slot in slots)}, but the samples come in "
            f"{len(sources)} file{'s' * (len(sources) != 1)}. Give one for each input, in that order, "
            "or one .npz with an array named after each."
        )
    answers = next((part.answers for part in parts if part.answers is not None), None)
    notes = [
        f"{_name(each)}: {note}" for each, part in zip(sources, parts, strict=True) for note in part.notes
    ]
    inputs = [x for part in parts for x in part.inputs]
    samples = replace(parts[0], inputs=inputs, answers=answers, notes=notes)
    if len({len(values) for values in samples.inputs}) > 1:
        counts = (f"{len(x)} for {slot.name!r}" for x, slot in zip(samples.inputs, slots, strict=True))
        raise SipnnError(f"every input needs the same number of samples, but there are {', '.join(counts)}.")
    for index, part in enumerate(parts):
        if index == 0 and (takes_pixels or scale):
            if not part.pictures:
                _check_pixels(samples.inputs[0], _name(sources[0]))
            if scale:
                samples.inputs[0] = scale.normalise(slots[0], samples.inputs[0])
        elif part.pictures:
            advice = "image files can feed the first input only. Give the others as .npy."
            raise SipnnError(
                f"{_name(sources[index])}: {advice if index else 'image files hold ' + SCALE_ADVICE}"
            )
    return samples


def sources_of(data: Data) -> list[Source]:
    return [data] if isinstance(data, str | os.PathLike | np.ndarray) else list(data)


def are_pictures(data: Data) -> bool:
    """Whether the first input's samples are image files."""
    first = data[0] if isinstance(data, list | tuple) and data else data
    return isinstance(first, str | os.PathLike) and (Path(first).is_dir() or is_image(Path(first)))


def with_shape_of(data: Data | None, read: Callable[[Shape | None], Model]) -> tuple[Model, list[str]]:
    """`read(None)`; or, where that fails, as a model with an open shape does, `read` of a sample's shape."""
    try:
        return read(None), []
    except SipnnError:
        with suppress(SipnnError, OSError, MemoryError):
            if shape := _sample_shape(data):
                return read(shape), [f"The input's shape, {list(shape)}, is that of the samples."]
        raise


def _sample_shape(data: Data | None) -> Shape:
    """Empty unless `data` is one array."""
    source = data[0] if isinstance(data, list | tuple) and len(data) == 1 else data
    if isinstance(source, str | os.PathLike) and Path(source).suffix.lower() in _ARRAYS:
        source = read_arrays(Path(source), [Slot("x", ())]).inputs[0]
    return source.shape[1:] if isinstance(source, np.ndarray) else ()


def _name(source: Source) -> str:
    return os.fspath(source) if isinstance(source, str | os.PathLike) else "the array"


def _read(
    source: Source, slots: Sequence[Slot], progress: Progress, most: int | None, layout: TableLayout
) -> Samples:
    try:
        if not isinstance(source, str | os.PathLike):
            samples = Samples([np.asarray(source)])
        elif not (path := Path(source)).exists():
            raise SipnnError("there is no such file or folder.")
        elif holds_sound(path) and not (path.is_dir() and any(map(is_image, path.rglob("*")))):
            raise SipnnError(
                "this is sound, but the model has no front end for it. Convert the model with --audio, "
                "and the settings that it was trained with."
            )
        elif are_pictures(path):
            samples = read_images(path, slots[0], progress, most)
        elif path.suffix.lower() in _ARRAYS:
            samples = read_arrays(path, slots)
        elif path.suffix.lower() in _TABLES:
            samples = read_table(path, slots, layout)
        else:
            raise SipnnError("samples must be a .npy, .npz or .csv file, an image or a folder of images.")
        samples.inputs = [_fitted(values, slot) for values, slot in zip(samples.inputs, slots, strict=True)]
    except SipnnError as error:
        raise SipnnError(f"{_name(source)}: {error}") from None
    except MemoryError:
        raise SipnnError(
            f"{_name(source)}: its samples are too large for this computer's memory. Give fewer at a time; "
            "about 100 are enough to calibrate on."
        ) from None
    except OSError as error:
        raise SipnnError(f"{_name(source)}: {error.strerror}.") from None
    return samples


def _squeezed(shape: Shape) -> Shape:
    return tuple(length for length in shape if length != 1)


def _fitted(values: Array, slot: Slot) -> Floats:
    """Axes of length 1 may be missing or extra, and a sample may be flat. Nothing else is guessed."""
    if values.dtype.kind not in "biuf":
        raise SipnnError(f"it holds {values.dtype} values, not real numbers.")
    if not values.size:
        raise SipnnError("it holds no samples.")
    accepted = (_squeezed(slot.shape), (slot.size,))
    if _squeezed(values.shape[1:]) not in accepted and _squeezed(values.shape) not in accepted:
        raise SipnnError(_shape_problem(values.shape, slot))
    with np.errstate(over="ignore"):
        floats = values.astype(np.float32, copy=False).reshape(-1, *slot.shape)
    finite = (np.isfinite(floats) | (np.isnan(floats) & slot.takes_nan)).reshape(len(floats), -1).all(1)
    if not finite.all():
        raise SipnnError(
            f"sample {finite.argmin() + 1} of {len(floats)} holds NaN, infinity or a value too large for "
            "float32. Remove or mend such samples."
        )
    return floats


def _shape_problem(shape: Shape, slot: Slot) -> str:
    one = slot.shape[1:] if slot.shape[0] == 1 and len(slot.shape) > 1 else slot.shape
    wanted, found = _squeezed(one), _squeezed(shape[1:])
    advice = "Save the samples in that shape."
    if len(found) == 3 and found == (*wanted[1:], *wanted[:1]):
        advice = "They look channels last (NHWC): save x.transpose(0, 3, 1, 2) instead."
    elif len(found) == 3 and found == (*wanted[-1:], *wanted[:-1]):
        advice = "They look channels first (NCHW): save x.transpose(0, 2, 3, 1) instead."
    elif sorted(found) == sorted(wanted):
        advice = "Their axes are in another order: transpose them."
    elif slot.shape[0] > 1 and found == _squeezed(slot.shape[1:]):
        advice = f"If {slot.shape[0]} is the batch that the model was exported with, export it with 1."
    elif math.prod(found) == slot.size:
        advice = "Reshape them, if their values are in the model's order."
    return (
        f"its shape is {list(shape)}, but input {slot.name!r} takes samples of the shape "
        f"[N, {', '.join(map(str, one))}]. {advice}"
    )


def _check_pixels(values: Floats, name: str) -> None:
    low, high = values.min(), values.max()
    if low < 0 or high > 255 or (high <= 1 and high > low):
        raise SipnnError(
            f"{name}: with --mean or --std, samples are raw pixels from 0 to 255, but these go from "
            f"{low:.3g} to {high:.3g}. Give the pixels as they were before they were scaled."
        )
