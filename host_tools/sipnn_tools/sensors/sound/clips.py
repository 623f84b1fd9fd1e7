"""Users' sound files and arrays, as 16-bit samples of one channel at one rate."""

import math
import os
import re
from collections import defaultdict
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
import soxr
from numpy.typing import NDArray

from sipnn_tools.errors import SipnnError
from sipnn_tools.progress import Progress
from sipnn_tools.samples import Data, Slot
from sipnn_tools.samples.arrays import read_arrays
from sipnn_tools.samples.folders import classes_of, evenly_spread, files_in
from sipnn_tools.samples.model import Array
from sipnn_tools.samples.sound_files import READABLE, UNREADABLE
from sipnn_tools.sensors.motion.series import NotRecordingsError
from sipnn_tools.wording import listed

Pcm = NDArray[np.int16]

_FULL_SCALE = 32768
_BLOCK = 1 << 20
_MOST_CHANNELS = 8  # of an array. A longer last axis is time
_LOUDEST_FLOAT = 4.0  # beyond which floats are not on the scale of -1 to 1
_CANCELLED, _SILENT = 0.1, 0.03  # of the loudest channel's level
_LONGEST_HEADER = 1024  # bytes


@dataclass
class Clip:
    name: str
    samples: Pcm
    answer: str | int | float | None = None


@dataclass
class Clips:
    source: str
    each: list[Clip] = field(default_factory=list)
    remarks: defaultdict[str, list[str]] = field(default_factory=lambda: defaultdict(list))  # and of whom

    def notes(self) -> list[str]:
        return [
            f"{self.source}: "
            + f"in {listed(names, 3)}, " * (len(names) < len(self.each) and all(names))
            + f"{remark}."
            for remark, names in self.remarks.items()
        ]


def read_clips(
    data: Data, rate: int, progress: Progress, most: int | None = None, features: int = 0
) -> Clips:
    """A file, all in and below a folder, or an array. Rows of so many `features` are no sound."""
    clips = Clips(os.fspath(data) if isinstance(data, str | os.PathLike) else "the array")
    try:
        if not isinstance(data, str | os.PathLike):
            _add_array(clips, np.asarray(data), None, features)
        elif not (path := Path(data)).exists():
            raise SipnnError("there is no such file or folder.")
        elif path.is_dir():
            _add_folder(clips, path, rate, progress, most)
        elif path.suffix.lower() in (".npy", ".npz"):
            arrays = read_arrays(path, [Slot("x", ())])
            _add_array(clips, arrays.inputs[0], arrays.answers, features)
            clips.remarks[f"an array states no rate, so its samples are taken to be at {rate:,} Hz"] += [""]
        else:
            _add_file(clips, path, rate)
    except SipnnError as error:
        raise type(error)(f"{clips.source}: {error}") from None
    except OSError as error:
        raise SipnnError(f"{error.filename or clips.source}: {error.strerror}.") from None
    return clips


def _add_folder(clips: Clips, folder: Path, rate: int, progress: Progress, most: int | None) -> None:
    names = files_in(folder, READABLE)
    exported = {name.with_suffix("") for name in names}
    others = [
        name.as_posix() for name in files_in(folder, UNREADABLE) if name.with_suffix("") not in exported
    ]
    unread = f"sipnn cannot read the format of {listed(others, 3)}"
    if others and not names:
        raise SipnnError(f"{unread}. Export the sounds as WAV.")
    if others:
        clips.remarks[f"{unread}. Such files are left out until you export them as WAV"] += [""]
    if not names:
        raise SipnnError(f"the folder holds no sound files ({', '.join(READABLE)}).")
    if 0 < len(loose := [name.name for name in names if len(name.parts) == 1]) < len(names):
        clips.remarks[f"subfolders do not count as classes, because of {listed(loose, 3)} beside them"] += [
            ""
        ]
    if most and len(names) > most:
        clips.remarks[f"{most:,} of the {len(names):,} files are read, evenly spread"] += [""]
    names = evenly_spread(names, most)
    classes = None if loose else classes_of(names)
    for index, name in enumerate(names):
        _add_file(clips, folder / name, rate, name.as_posix(), classes[index] if classes else None)
        progress("Reading sounds", index + 1, len(names))


def _add_file(clips: Clips, path: Path, rate: int, in_folder: str = "", answer: str | None = None) -> None:
    import soundfile  # here, so that all else works on a system that lacks libsndfile

    name, size = in_folder or "it", path.stat().st_size
    if not size:
        raise SipnnError(f"{name} is an empty file. Remove it, or record it again.")
    try:
        with path.open("rb") as opened, soundfile.SoundFile(opened) as file:
            blocks = []  # a header may claim any length
            while len(block := file.read(_BLOCK, "float32", always_2d=True)):
                blocks.append(block)
            cut_short = re.search(r"^data : \d+ \(should be", file.extra_info, re.MULTILINE)
    except soundfile.LibsndfileError as error:
        raise SipnnError(
            f"cannot read {name} as sound: {error.error_string.rstrip('.')}. Export it as WAV. "
            "Bare samples go in a .npy file, or a .raw one."
        ) from None
    if not blocks and size > _LONGEST_HEADER:
        raise SipnnError(
            f"{name} has {size:,} bytes, but its header counts no samples, as when a recorder is stopped "
            "before it closes the file. Import it into a sound editor as raw data, and export it as WAV."
        )
    if not blocks:
        raise SipnnError(f"{name} holds no samples. Remove it, or record it again.")
    remarks = [] if file.subtype == "PCM_16" else [f"the samples ({file.subtype_info}) are made 16-bit PCM"]
    if cut_short:
        remarks.append("the sound ends sooner than the header says")
    values = _one_channel(_checked(np.concatenate(blocks), name), name, remarks)
    if file.samplerate != rate:
        values = soxr.resample(values, file.samplerate, rate)
        remarks.append(f"the sound is resampled from {file.samplerate:,} to {rate:,} Hz")
    _add(clips, Clip(in_folder or path.name, _pcm(values, remarks), answer), remarks)


def _add_array(clips: Clips, values: Array, answers: Array | None, features: int) -> None:
    """[samples], [samples, channels] or [clips, samples]: integers of 16 bits, or floats from -1 to 1."""
    if values.dtype.kind not in "iuf" or not values.size:
        raise SipnnError("it holds no samples of sound.")
    if values.squeeze().ndim > 2 or (values.ndim > 1 and math.prod(values.shape[1:]) == features):
        raise NotRecordingsError(
            f"its shape is {list(values.shape)}, but with --audio an array is sound, not features: "
            "[samples], [samples, channels] or [clips, samples]."
        )
    if values.dtype.kind != "f":
        if values.dtype.kind == "u" or values.min() < -_FULL_SCALE or values.max() >= _FULL_SCALE:
            raise SipnnError(
                f"its samples are {values.dtype}, from {values.min()} to {values.max()}. Give them as int16, "
                "or as floats from -1 to 1. A microphone's own bytes go in a .raw file."
            )
        values = values / _FULL_SCALE
    values = np.atleast_1d(_checked(values, "it").squeeze())
    remarks: list[str] = []
    if values.ndim == 2 and values.shape[1] <= _MOST_CHANNELS:
        values = _one_channel(values, "it", remarks)
    rows = np.atleast_2d(_pcm(values, remarks))
    if answers is not None and answers.size != len(rows):
        raise SipnnError(f"it has {len(rows)} clips, but {answers.size} classes. Give one for each clip.")
    for index, row in enumerate(rows):
        name = f"clip {index + 1}" if len(rows) > 1 else ""
        _add(clips, Clip(name, row, None if answers is None else answers.ravel()[index].item()), remarks)


def _add(clips: Clips, clip: Clip, remarks: list[str]) -> None:
    clips.each.append(clip)
    for remark in remarks:
        clips.remarks[remark].append(clip.name)


def _checked(values: Array, name: str) -> Array:
    if not np.isfinite(values).all():
        raise SipnnError(f"{name} holds NaN or infinity. Remove or mend those samples.")
    if (peak := np.abs(values).max()) > _LOUDEST_FLOAT:
        raise SipnnError(
            f"{name} holds floats up to {peak:.5g}, but floats of sound go from -1 to 1. "
            "Divide them by their full scale, such as 32768, or save them as int16."
        )
    return values


def _one_channel(values: Array, name: str, remarks: list[str]) -> Array:
    """Their mean. Silent ones, such as the other half of an I2S frame, would only lower the level."""
    channels, levels = values.shape[1], values.std(0, np.float64)
    live = values[:, levels >= _SILENT * levels.max()]
    mixed = live.mean(1)
    if live.shape[1] < channels:
        remarks.append(f"of the {channels} channels, those that are silent are left out")
    if live.shape[1] > 1:
        if mixed.std() < _CANCELLED * levels.max():
            raise SipnnError(f"{name} has channels that cancel each other when mixed. Save only one of them.")
        remarks.append(f"{live.shape[1]} channels are mixed into one")
    return mixed


def _pcm(values: Array, remarks: list[str]) -> Pcm:
    levels = np.rint(values.astype(np.float32) * _FULL_SCALE)
    if (np.abs(levels) > _FULL_SCALE).any():
        remarks.append("samples beyond full scale are clipped")
    return levels.clip(-_FULL_SCALE, _FULL_SCALE - 1).astype(np.int16)
