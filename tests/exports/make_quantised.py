"""Writes quantised_ort_*.onnx from the torch exports, with onnxruntime's quantiser."""

from pathlib import Path

import numpy as np
from onnxruntime.quantization import CalibrationDataReader, QuantFormat, QuantType, quantize_static

HERE = Path(__file__).parent
MOBILE = ("torch_script_mobile.onnx", (1, 3, 16, 12))
MODELS = {
    "int8_per_channel": (*MOBILE, {"per_channel": True}),
    "uint8": (*MOBILE, {"activation_type": QuantType.QUInt8, "weight_type": QuantType.QUInt8}),
    "operators": (*MOBILE, {"quant_format": QuantFormat.QOperator, "activation_type": QuantType.QUInt8}),
    "audio": ("torch_script_audio.onnx", (1, 3, 20), {}),
    "unet": ("torch_script_unet.onnx", (1, 2, 8, 6), {"per_channel": True}),
}


class Noise(CalibrationDataReader):
    def __init__(self, shape):
        self.samples = iter(np.random.default_rng(0).normal(size=(50, *shape)).astype(np.float32))

    def get_next(self):
        return next(({"x": sample} for sample in self.samples), None)


if __name__ == "__main__":
    for name, (source, shape, options) in MODELS.items():
        quantize_static(HERE / source, HERE / f"quantised_ort_{name}.onnx", Noise(shape), **options)
