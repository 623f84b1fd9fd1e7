"""Users' recordings of a sensor: arrays, tables and folders of them."""

import math
import os
from dataclasses import dataclass, field, replace
from itertools import pairwise
from pathlib import Path

import numpy as np

from sipnn_tools.errors import SipnnError
from sipnn_tools.progress import Progress
from sipnn_tools.samples import Data, Samples, Slot, TableLayout
from sipnn_tools.samples.arrays import read_arrays
from sipnn_tools.samples.folders import classes_of, evenly_spread, files_in
from sipnn_tools.samples.model import Array
from sipnn_tools.samples.raw_files import is_raw_file, read_runs
from sipnn_tools.samples.tables import read_rows
from sipnn_tools.wording import listed

NUMPY_TYPES = {"int8": "i1", "uint8": "u1", "int16": "<i2", "int16be": ">i2", "uint16": "<u2", "int32": "<i4"}

_ARRAYS = (".npy", ".npz")
_TABLES = (".csv", ".tsv", ".txt")
_SUFFIXES = (*_ARRAYS, *_TABLES, ".raw")


class NotRecordingsError(SipnnError):
    """The samples are no sensor's values. They may be what the model itself takes."""


@dataclass(frozen=True)
class Wanted:
    window: int
    dtype: str
    channels: int = 0  # or 0 without a model
    slot: Slot | None = None
    remedy: str = ""  # for another number of channels
    any_channels: bool = False  # that share out the window's values evenly
    channels_first: bool = False  # in a row that holds a whole window
    mean: tuple[float, ...] = (0.0,)
    std: tuple[float, ...] = (1.0,)

    @property
    def size(self) -> int:
        return self.window * self.channels


@dataclass
class Series:
    name: str
    values: Array  # whole numbers: [steps, channels]
    answer: str | int | float | None = None


@dataclass
class _Found:
    each: list[Series] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


def read_series(
    data: Data, wanted: Wanted, layout: TableLayout, progress: Progress, most: int | None = None
) -> tuple[list[Series], list[str]]:
    """From one source, with notes. Of a folder it takes at `most` so many files."""
    source = Path(data) if isinstance(data, str | os.PathLike) else None
    if source and source.is_dir():
        found = _read_folder(source, wanted, layout, progress, most)
    else:
        found = _read(source or np.asarray(data), source.name if source else "", wanted, layout)
    return found.each, [f"{source or 'the array'}: {note}" for note in found.notes]


def holds(dtype: str, values: Array) -> bool:
    limits = np.iinfo(NUMPY_TYPES[dtype])
    return limits.min <= int(values.min()) and int(values.max()) <= limits.max


def as_type(series: Series, dtype: str) -> Array:
    values = series.values
    if not holds(dtype, values):
        fitting = [each for each in NUMPY_TYPES if holds(each, values)]
        raise SipnnError(
            f"{series.name or 'the array'}: its values go from {values.min():.0f} to {values.max():.0f}, "
            f"which {dtype} cannot hold. Give the sensor's own integers"
            + "".join(f", or --raw {x}" for x in fitting[:1])
            + "."
        )
    return values.astype(NUMPY_TYPES[dtype])


def _read_folder(
    folder: Path, wanted: Wanted, layout: TableLayout, progress: Progress, most: int | None
) -> _Found:
    found, names = _Found(), files_in(folder, _SUFFIXES)
    if not names:
        raise SipnnError(f"{folder}: the folder holds no recordings ({', '.join(_SUFFIXES)}).")
    texts = [name for name in names if name.suffix.lower() == ".txt"]
    if len(texts) == len(names):
        texts = [name for name in texts if name.stem.lower() in ("readme", "labels", "notes", "license")]
    if 0 < len(texts) < len(names):
        found.notes.append(f"not read as recordings: {listed((name.as_posix() for name in texts), 3)}.")
        names = [name for name in names if name not in texts]
    if len(chosen := evenly_spread(names, most)) < len(names):
        found.notes.append(f"{len(chosen):,} of the {len(names):,} files are read, evenly spread.")
    classes = classes_of(chosen)
    noted: dict[str, list[str]] = {}
    for index, name in enumerate(chosen):
        part = _read(folder / name, name.as_posix(), wanted, layout)
        for series in part.each:
            unnamed = classes and series.answer is None
            found.each.append(replace(series, answer=classes[index]) if classes and unnamed else series)
        for note in part.notes:
            noted.setdefault(note, []).append(name.as_posix())
        progress("Reading recordings", index + 1, len(chosen))
    found.notes += [f"in {listed(which, 3)}, {note}" for note, which in noted.items()]
    return found


def _read(source: Path | Array, name: str, wanted: Wanted, layout: TableLayout) -> _Found:
    shown = source if isinstance(source, Path) else "the array"
    try:
        samples = _read_file(source, wanted, layout) if isinstance(source, Path) else Samples([source])
        values = _arranged(_whole(samples.inputs[0], wanted, samples.notes), wanted, samples.notes)
        names = [f"{name}[{index}]" for index in range(len(values))] if len(values) > 1 else [name]
        each = _classed(list(map(Series, names, values)), samples.answers, wanted.window, samples.notes)
    except SipnnError as error:
        raise type(error)(f"{shown}: {error}") from None
    except OSError as error:
        raise SipnnError(f"{shown}: {error.strerror}.") from None
    return _Found(each, samples.notes)


def _read_file(path: Path, wanted: Wanted, layout: TableLayout) -> Samples:
    if not path.exists():
        raise SipnnError("there is no such file or folder.")
    if path.suffix.lower() in _ARRAYS:
        return read_arrays(path, [Slot(wanted.slot.name if wanted.slot else "x", ())])
    if path.suffix.lower() in _TABLES:
        return read_rows(
            path,
            layout,
            lambda count: count if _fits_a_row(count, wanted) else wanted.channels,
            wanted.remedy,
        )
    if not is_raw_file(path):
        raise SipnnError(
            f"a recording is a file that ends in one of {', '.join(_SUFFIXES)}, or a folder of them."
        )
    if not wanted.channels:
        raise SipnnError("a .raw file does not say how many channels it has. Load it with numpy.fromfile.")
    dtype = np.dtype(NUMPY_TYPES[wanted.dtype])
    data = b"".join(read_runs(path, wanted.channels * dtype.itemsize))
    return Samples([np.frombuffer(data, dtype).reshape(-1, wanted.channels)])


def _fits_a_row(count: int, wanted: Wanted) -> bool:
    """As a time step, a whole window, or what the model takes."""
    return _are_channels(count, wanted) or count in (wanted.size, wanted.slot and wanted.slot.size)


def _are_channels(count: int, wanted: Wanted) -> bool:
    if wanted.any_channels:
        return 0 < count < wanted.size and wanted.size % count == 0
    return wanted.channels in (0, count)


def _whole(values: Array, wanted: Wanted, notes: list[str]) -> Array:
    if values.dtype.kind not in "iuf":
        raise SipnnError(f"it holds {values.dtype} values, not a sensor's integers.")
    if not values.size or not values.ndim:
        raise SipnnError("it holds no time steps.")
    if values.dtype.kind == "f":
        if not np.isfinite(values).all():
            place = np.argwhere(~np.isfinite(values))[0].tolist()
            raise SipnnError(
                f"it holds NaN or infinity at {place}, counted from 0. Mend or remove that step."
            )
        if (broken := values[values % 1 != 0]).size:
            if (raw := _unscaled(values, wanted)) is None:
                raise NotRecordingsError(
                    f"it holds {broken[0]:g}, but a recording holds the sensor's own integers. Save those. "
                    "Or if these are the model's units, convert with the --mean and --std that make them "
                    f"from {wanted.dtype}, as in --std 8192 for a sensor that gives 8192 for 1 g."
                )
            notes.append(
                "the numbers are not whole, so they are taken to be in the model's units. The sensor's "
                "integers are worked back from them, by --mean and --std."
            )
            return raw
    return values


def _unscaled(values: Array, wanted: Wanted) -> Array | None:
    """The sensor's integers, if these can be what the model sees of them. Its own samples are no steps."""
    channels = values.shape[-1] if values.ndim > 1 else 1
    own = wanted.slot and values.ndim > 1 and values[0].size == wanted.slot.size != wanted.channels
    if own or wanted.std == (1.0,) or {len(wanted.mean), len(wanted.std)} - {1, channels}:
        return None
    raw = np.round(values * np.array(wanted.std) + np.array(wanted.mean))
    limits = np.iinfo(NUMPY_TYPES[wanted.dtype])
    # Rounded digits can put a value at full scale just beyond it.
    clipped = raw.clip(limits.min, limits.max)
    return clipped if np.abs(raw - clipped).max() < 0.01 * limits.max else None


def _arranged(values: Array, wanted: Wanted, notes: list[str]) -> Array:
    """[recordings, steps, channels]."""
    given, channels = list(values.shape), wanted.channels
    if values.ndim > 3:
        values = values.reshape(len(values), *(length for length in given[1:] if length > 1))
    if values.ndim == 1:
        values = values[None] if channels > 1 and len(values) == wanted.size else values[:, None]
    steps, last = values.shape[-2:]
    if values.ndim <= 3:
        if _are_channels(last, wanted) and (channels or last <= steps):
            return values.reshape(-1, steps, last)
        if values.ndim == 2 and (last == wanted.size or (channels == 1 and last > wanted.window)):
            if wanted.channels_first:
                return values.reshape(steps, channels, -1).swapaxes(1, 2)
            return values.reshape(steps, -1, channels)
        if steps == channels and last >= wanted.window:
            notes.append(f"its shape is {given}, so its channels are taken to come first, and time last.")
            return values.reshape(-1, steps, last).swapaxes(1, 2)
    if not wanted.slot:
        raise SipnnError(f"its shape is {given}, not [steps, channels] or [recordings, steps, channels].")
    error = NotRecordingsError if math.prod(given[1:]) == wanted.slot.size else SipnnError
    raise error(
        f"its shape is {given}, but the model has {channels} channel{'s' * (channels > 1)}, so a recording "
        f"is [steps, {channels}], and several are [recordings, steps, {channels}].{wanted.remedy}"
    )


def _classed(each: list[Series], answers: Array | None, window: int, notes: list[str]) -> list[Series]:
    if answers is None:
        return each
    count, steps = len(each), len(each[0].values)
    if answers.dtype.kind == "S":
        answers = np.char.decode(answers, "utf-8", "replace")
    if answers.ndim == 2 and answers.shape[1] > 1 and _are_one_hot(answers):
        answers = answers.argmax(1)
    if answers.size == count:
        return [replace(x, answer=answer) for x, answer in zip(each, answers.ravel().tolist(), strict=True)]
    if answers.size != count * steps:
        raise SipnnError(
            f"it has {count} recording{'s' * (count > 1)} of {steps} steps, but its classes have the shape "
            f"{list(answers.shape)}. Give one for each recording, or one for each step."
        )
    stretches = []
    for series, classes in zip(each, answers.reshape(count, steps), strict=True):
        for start, end in pairwise([0, *np.flatnonzero(classes[1:] != classes[:-1]) + 1, steps]):
            name = series.name if end - start == steps else f"{series.name} from step {start}".strip()
            stretches.append(Series(name, series.values[start:end], classes[start].item()))
    if len(stretches) == count:
        return stretches
    if all(len(series.values) < window for series in stretches):
        notes.append(f"its class never lasts for a window of {window} steps, so it is left out.")
        return each
    notes.append("its class changes, so each stretch of one class is a recording of its own.")
    return stretches


def _are_one_hot(answers: Array) -> bool:
    return answers.dtype.kind in "biuf" and bool(
        np.isin(answers, (0, 1)).all() and (answers.sum(1) == 1).all()
    )
