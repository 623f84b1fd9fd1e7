"""Samples in NumPy's .npy and .npz files."""

import tokenize
import zipfile
import zlib
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from sipnn_tools.errors import SipnnError
from sipnn_tools.samples.classes import ANSWER_NAMES
from sipnn_tools.samples.model import Array, Samples, Slot

_DAMAGE = (ValueError, EOFError, MemoryError, NotImplementedError, tokenize.TokenError)


def read_arrays(path: Path, slots: Sequence[Slot]) -> Samples:
    try:
        with path.open("rb") as file:
            loaded = np.load(file, allow_pickle=False)
            arrays = {"x": loaded} if isinstance(loaded, np.ndarray) else dict(loaded)
    except (*_DAMAGE, zipfile.BadZipFile, zlib.error):
        raise SipnnError(
            "it is damaged, or holds pickled objects instead of an array of numbers. "
            "Save it again with numpy.save or numpy.savez, from an array of floats."
        ) from None
    arrays = {key: np.asarray(values) for key, values in arrays.items()}
    own = {slot.name for slot in slots}
    answers = next((arrays.pop(key) for key in list(arrays) if key.lower() in ANSWER_NAMES - own), None)
    encoding = {key: arrays.pop(key) for key in ("scale", "zero_point") if key in arrays.keys() - own}
    if encoding and len(slots) > 1:
        raise SipnnError("one scale and zero_point cannot serve several inputs. Save real values instead.")
    return Samples([_decoded(_array_for(slot, arrays, len(slots) == 1), encoding) for slot in slots], answers)


def _array_for(slot: Slot, arrays: dict[str, Array], alone: bool) -> Array:
    for key in (slot.name, "x", "X") if alone else (slot.name,):
        if key in arrays:
            return arrays[key]
    if alone and len(arrays) == 1:
        return next(iter(arrays.values()))
    raise SipnnError(
        f"it has no array named {slot.name!r}{' or x' * alone}, only {list(arrays)}. "
        "Name the samples after their input, and their classes y."
    )


def _decoded(values: Array, encoding: dict[str, Array]) -> Array:
    if not encoding:
        return values
    if any(each.size != 1 or each.dtype.kind not in "iuf" for each in encoding.values()):
        raise SipnnError("its scale and zero_point must each be one number.")
    if values.dtype.kind not in "iu":
        raise SipnnError(
            f"it has a scale or a zero_point, but its samples are {values.dtype}, so those may be applied "
            "already. Save the integers, or leave the two out."
        )
    zero_point, scale = np.float32(encoding.get("zero_point", 0)), np.float32(encoding.get("scale", 1))
    return (values.astype(np.float32) - zero_point) * scale
