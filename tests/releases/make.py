"""Write this version's fixtures. Run it once, for a release: what it wrote is never written again.

python tests/releases/make.py
"""

import json
import shutil
import sys
from functools import partial
from pathlib import Path

import numpy as np

sys.path.insert(0, str(Path(__file__).parents[1]))

import sipnn
from sipnn_tools import convert
from sipnn_tools.compiler.jit import runtime
from sipnn_tools.conversion.source import read_source
from sipnn_tools.host_runtime.net import load_here
from sipnn_tools.read.formats import open_model
from sipnn_tools.read.result import ReadOptions
from sipnn_tools.sensors.attaching import run_size
from sipnn_tools.sensors.choice import stored_front_end
from support import int8_operators
from support.device import make_pair, save
from support.own_layers import own_layer_pairs
from support.seeded_pairs import seeded_pairs
from support.stream_models import converted, signal, stream_pairs

ROOT = Path(__file__).resolve().parents[2]
DIGITS = ROOT / "examples" / "digits"
DIGITS_INT8 = {"calibration": DIGITS / "calibration.npy", "labels": DIGITS / "labels.txt"}

# A name, then the export (or else the digits model) and the options of `convert`.
KINDS = {
    "int8": (None, DIGITS_INT8),
    "four_bits": (None, DIGITS_INT8 | {"flash": "4K"}),
    "fp32": (None, {"dtype": "fp32"}),
    "fp16": ("torch_script_mobile", {"dtype": "fp16"}),
    "fp16_sequence": ("torch_script_sequence", {"dtype": "fp16"}),
    "fused_rows": ("torch_script_mobile", {"dtype": "int8", "input_rows": True, "arena": 2048}),
    "unet": ("torch_script_unet", {"dtype": "int8", "float_output": True}),
    "fp32_unet": ("keras_unet", {"dtype": "fp32"}),
    "mobile": ("torch_script_mobile", {"dtype": "int8"}),
    "attention": ("torch_script_attention", {"dtype": "int8"}),
    "stateful": ("torch_script_step", {"dtype": "int8", "stateful": True}),
    "quantised": ("quantised_ort_uint8", {}),
    "features": ("sklearn_mlp_classes", {"dtype": "int8"}),
}

SEEDS = {"0", "1", "2", "3"}  # of each kind of seeded pair


def _power(m):
    x = m.input(1, 6)
    return [m.Pow(m.Sigmoid(x), m.MatMul(x, m.weights(6, 6)))]


def main():
    folder = Path(__file__).with_name(sipnn.__version__)
    folder.mkdir()
    shutil.copy(ROOT / "boards" / "pico.toml", folder / "board.toml")
    rng = np.random.default_rng(0)
    for name, (export, options) in KINDS.items():
        path = ROOT / "tests" / "exports" / f"{export}.onnx" if export else DIGITS / "digits.onnx"
        if export and options.get("dtype") == "int8":
            slots = read_source(open_model(path), ReadOptions(stateful=options.get("stateful", False))).slots
            options = options | {"calibration": [rng.normal(size=(40, *slot.shape)) for slot in slots]}
        convert(path, folder / name, **options)
        record(folder, name, partial(rng.uniform, 0, 1))
    rare = {
        "argmax": make_pair(int8_operators.lowered("argmax", 0).program),
        "scales": make_pair(int8_operators.through_floats(7)[0]),
        "power": converted(_power, signal(8, 1, 6)).pair,
    }
    seeded = {name: pair for name, pair in seeded_pairs().items() if name.split()[-1] in SEEDS}
    for name, pair in (own_layer_pairs() | stream_pairs() | rare | seeded).items():
        stem = name.replace(" ", "_")
        save(pair, folder, stem)
        record(
            folder, stem, partial(rng.integers, 0, 20) if "embedding" in name else partial(rng.normal, 0, 1)
        )


def record(folder, name, draw):
    """Write a pair's snapshot, and its results on inputs from `draw(shape)`."""
    with load_here(folder / f"{name}.param") as loaded:
        (folder / f"{name}.snap").write_bytes(loaded.files.snapshot)
        runs, front = [], stored_front_end(loaded.files.metadata)
        for _ in range(2):  # the second shows a state that is kept
            if front:
                inputs = [np.random.default_rng(len(runs)).bytes(run_size(front))]
            else:
                inputs = loaded.encode([draw(slot.shape) for slot in loaded.slots()])
            outputs = loaded.run(inputs)
            runs.append(
                {"inputs": [each.hex() for each in inputs], "outputs": [each.hex() for each in outputs]}
            )
        tensors = [*loaded.net.inputs, *loaded.net.outputs]
        ports = [[t.name, t.shape, t.layout, t.dtype, t.scale, t.zero_point] for t in tensors]
        facts = {"ports": ports, "labels": list(loaded.net.labels), "runs": runs}
        if "detector" in name:
            facts["boxes"] = repr(runtime().Detector(loaded.net, 0.3)())
    (folder / f"{name}.json").write_text(json.dumps(facts) + "\n", encoding="utf-8")


if __name__ == "__main__":
    main()
