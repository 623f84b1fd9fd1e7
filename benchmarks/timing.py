"""How far the estimate in `convert`'s report is from the instructions that the emulated boards count.

python benchmarks/timing.py [MODELS] [--on qemu-m0 ...]
"""

import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from command_line import models_parser

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))

from sipnn_tools import convert
from sipnn_tools.board.bench import bench
from sipnn_tools.board.interpreters import EMULATED
from sipnn_tools.cli.terminal import table
from support.command import DIGITS


def models(folder: Path) -> Iterator[tuple[str, Path, dict[str, Any]]]:
    digits = {"calibration": DIGITS / "calibration.npy"}
    yield "digits", DIGITS / "digits.onnx", digits
    yield "digits, fp32", DIGITS / "digits.onnx", {}
    for name in ("kws", "ic", "vww", "ad"):
        yield name, folder / name / "model_int8.tflite", {}
    mnist = folder / "mnist"
    yield "mnist", mnist / "model.onnx", {"calibration": np.load(mnist / "calibration.npy")[:20]}
    yield "mnist, fp32", mnist / "model.onnx", {}
    yield "mnist_lstm_int8", folder / "tflite/mnist_lstm_int8.tflite", {}
    yield "hey_jarvis, from sound", folder / "wake_word/hey_jarvis.json", {}
    yield "micro_speech, from sound", folder / "tflite/micro_speech.tflite", {"audio": "micro-speech"}
    camera = {"camera": "160x120:rgb565", "std": 255}
    yield "fomo, from a frame", folder / "tflite/fomo_face_detection.tflite", camera


def main() -> None:
    parser = models_parser(__doc__)
    parser.add_argument("--on", nargs="+", choices=EMULATED, default=list(EMULATED))
    arguments = parser.parse_args()
    rows = [["estimate / count", *arguments.on]]
    with tempfile.TemporaryDirectory() as scratch:
        for name, path, options in models(arguments.models):
            rows.append([name])
            for on in arguments.on:
                made = convert(path, Path(scratch) / "model", board=on, **options)
                assert made.timing
                rows[-1].append(f"{made.timing.instructions / bench(made.paths[0], on=on).cost:.2f}")
    table(rows, " >>>>")


if __name__ == "__main__":
    main()
