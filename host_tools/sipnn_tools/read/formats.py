"""The table of formats, which chooses a file's reader."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from sipnn_tools.errors import SipnnError
from sipnn_tools.pair import PARAM_SUFFIXES
from sipnn_tools.read.foreign import foreign_kind
from sipnn_tools.read.ncnn import NcnnFile
from sipnn_tools.read.onnx import OnnxFile
from sipnn_tools.read.result import ModelFile
from sipnn_tools.read.tflite import TfliteFile
from sipnn_tools.read.wake_words import Manifest


@dataclass(frozen=True)
class Format:
    suffixes: tuple[str, ...]
    open: Callable[[Path], ModelFile]
    identifier: bytes | None = None  # a flatbuffer's second four bytes


FORMATS = {
    "onnx": Format((".onnx",), OnnxFile),
    "ncnn": Format(PARAM_SUFFIXES, NcnnFile),
    "tflite": Format((".tflite", ".lite", ".tfl"), TfliteFile, b"TFL3"),
    "manifest": Format((".json", ".JSON"), lambda path: Manifest(path, TfliteFile)),
}


def format_of(path: Path) -> str:
    """By what the file holds, or else by its name. ONNX files have no mark, so any other is taken for one."""
    mark = b""
    with suppress(OSError), path.open("rb") as file:
        mark = file.read(8)[4:]
    marked = [name for name, each in FORMATS.items() if each.identifier == mark]
    named = [name for name, each in FORMATS.items() if path.name.endswith(each.suffixes)]
    return [*marked, *named, "onnx"][0]


def open_model(path: Path) -> ModelFile:
    try:
        return FORMATS[format_of(path)].open(path)
    except SipnnError:
        if kind := foreign_kind(path):
            raise SipnnError(f"{path} cannot be converted as it is: it is {kind}") from None
        raise
