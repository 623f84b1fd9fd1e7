"""`inspect`: what a model's file holds, and where it would run."""

import os
from pathlib import Path

from sipnn_tools.input_shapes import InputShapes, named_shapes
from sipnn_tools.inspection.model_file import OnnxReport, TfliteReport, inspect_file
from sipnn_tools.inspection.pair import PairReport, inspect_pair
from sipnn_tools.pair import find_param
from sipnn_tools.progress import Progress, quiet
from sipnn_tools.read.formats import format_of, open_model
from sipnn_tools.read.onnx import OnnxFile
from sipnn_tools.read.tflite import TfliteFile
from sipnn_tools.read.wake_words import Manifest

__all__ = ["OnnxReport", "PairReport", "TfliteReport", "inspect"]


def inspect(
    model: str | os.PathLike[str],
    *,
    input_shape: InputShapes = None,
    progress: Progress = quiet,
) -> OnnxReport | TfliteReport | PairReport:
    """Describe an .onnx, .tflite or .param. Damage raises SipnnError; one that cannot run has `problems`."""
    path, shapes = Path(model), named_shapes(input_shape)
    progress("Reading the model", 0, 1)
    names_a_pair = path.suffix == ".bin" or not (path.exists() or path.suffix)
    file = None if names_a_pair and format_of(path) != "tflite" else open_model(path)
    if isinstance(file, Manifest):
        file = file.network
    if isinstance(file, OnnxFile | TfliteFile):
        return inspect_file(file, shapes, progress)
    return inspect_pair(find_param(path), shapes, progress)
