"""How far float models are from onnxruntime, in the runtime and in ncnn, as a share of the output's range.

python benchmarks/float_accuracy.py [MODELS]
"""

import sys
import tempfile
from pathlib import Path

import numpy as np
from command_line import models_parser

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))

import sipnn_tools
from sipnn_tools.read.onnx import float_reference, read_onnx
from support.float_pairs import error_in_range, in_ncnn, in_runtime

MODELS = ("kws", "ic", "vww", "ad", "mnist")
SAMPLES = 20


def errors(model: Path, dtype: str, stem: Path) -> list[float]:
    samples = np.load(model.with_name("calibration.npy"))[:SAMPLES]
    reference = float_reference(model, read_onnx(model))
    param = sipnn_tools.convert(model, stem, dtype=dtype, board="unix").paths[0]
    return [
        max(error_in_range(run(param, [x]), reference([x])) for x in samples) for run in (in_runtime, in_ncnn)
    ]


def main() -> None:
    models = models_parser(__doc__).parse_args().models
    print("| model | fp32 | fp32 in ncnn | fp16 | fp16 in ncnn |\n|---|---|---|---|---|")
    with tempfile.TemporaryDirectory() as folder:
        for name in MODELS:
            model = models / name / "model.onnx"
            found = [each for dtype in ("fp32", "fp16") for each in errors(model, dtype, Path(folder, name))]
            print(f"| {name} |", " | ".join(f"{each:.1e}" for each in found), "|", flush=True)


if __name__ == "__main__":
    main()
