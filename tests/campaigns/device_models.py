"""The small models that the device campaign damages. Between them they use every operation."""

import tempfile
from dataclasses import replace
from functools import cache
from pathlib import Path

import numpy as np

import sipnn_tools
from sipnn_tools.compiler.jit import runtime
from sipnn_tools.plan.result import ArenaTooSmallError
from support import int8_operators
from support.device import make_pair
from support.float_runs import DEVICE_KINDS, random_layers
from support.onnx_models import EXPORTS, Model
from support.own_layers import own_layer_pairs
from support.quantising import conv, dense, draw, read
from support.random_programs import Sketch
from support.seeded_pairs import seeded_pairs
from support.stream_models import stream_pairs

LABELS = ["cat", "dög", "a bird"]
PIXELS = np.random.default_rng(0).integers(0, 256, (8, 3, 4, 5))


def _blocks(seed, fused=False, **options):
    """With `fused`, in as little memory as fusing allows."""
    sketch = Sketch(seed)
    pick = sketch.rng.choice
    x = sketch.conv(sketch.input(int(pick([12, 17])), int(pick([3, 6])), int(pick([1, 3]))), 5, 3)
    wide = sketch.table(sketch.conv(x, 14, 1))
    x = sketch.add(x, sketch.conv(sketch.depthwise(wide, 3, 1, int(pick([1, 2]))), 5, 1))
    x = sketch.concat(sketch.pool(x, 3, 2), sketch.depthwise(x, 3, 2))
    x = sketch.blend(x, sketch.constant(1, 1, 10))
    program = replace(sketch.program(sketch.dense(sketch.pool(x), 3)), labels=LABELS)
    try:
        return make_pair(program, arena=8 if fused else None, **options)
    except ArenaTooSmallError as error:
        return make_pair(program, arena=error.needed, **options)


def _window(kind, seed):
    """With one layer, an edit that suits it cannot upset another."""
    sketch = Sketch(seed)
    pick = sketch.rng.choice
    x = sketch.input(int(pick([1, 4, 7])), int(pick([1, 5, 9])), int(pick([1, 3, 4, 18])))
    window = int(pick([1, 2, 3])), int(pick([1, 2]))
    y = sketch.conv(x, 6, *window) if kind == "conv" else getattr(sketch, kind)(x, *window)
    return make_pair(sketch.program(y))


def _converted(path, calibrated=False, **options):
    if calibrated:
        (options["calibration"],) = draw(read(path), 8)
    return sipnn_tools.convert(path, **options).pair


def _own(write, **options):
    model = Model()
    write(model)
    with tempfile.TemporaryDirectory() as folder:
        return _converted(model.save(Path(folder)), **options)


def _classifier(m):
    x = m.Relu(conv(m, m.Sigmoid(conv(m, m.input(1, 2, 6, 5), 2, 4)), 4, 6, group=2))
    m.Softmax(dense(m, m.Flatten(m.GlobalAveragePool(x)), 6, 3))


def _image_to_image(m):
    m.Erf(conv(m, conv(m, m.input(1, 3, 4, 5), 3, 4), 4, 4, group=4))


def _log_scores(m):
    m.LogSoftmax(dense(m, m.input(1, 1500), 1500, 3))


def _power(m):
    x = m.input(1, 6)
    m.Pow(m.Sigmoid(x), dense(m, x, 6, 6))


def _stream(m):
    m.GRU(m.input("T", 1, 3), m.weights(1, 15, 3), m.weights(1, 15, 5), m.weights(1, 30), hidden_size=5)


def _pairs():
    for seed in range(3):
        yield f"blocks {seed}", _blocks(seed, window=200)
        yield f"fused {seed}", _blocks(seed + 3, fused=True)
        yield f"row-fed {seed}", _blocks(seed + 6, fused=True, input_rows=True)
    for kind in ("conv", "depthwise", "pool"):
        for seed in range(6):
            yield f"{kind} {seed}", _window(kind, seed)
    for kind in int8_operators.KINDS:
        for seed in range(4 if kind == "binary" else 2):
            yield f"int8 {kind} {seed}", make_pair(int8_operators.lowered(kind, seed).program)
    yield "scales", make_pair(int8_operators.through_floats(7)[0])
    yield "int8", _own(_classifier, calibrated=True, labels=LABELS)
    yield "mixed", _own(_classifier, calibrated=True, float_output=True)
    yield "fp16", _own(_classifier, dtype="fp16", labels=LABELS)
    yield "fp32 image", _own(_image_to_image, dtype="fp32")
    yield "int8 image", _own(_image_to_image, calibration=PIXELS, mean=[0, 1, 2], std=[1, 3, 2])
    yield "log scores", _own(_log_scores, calibrated=True)
    yield "power", _own(_power, calibrated=True)
    yield from own_layer_pairs().items()
    yield "stateful", _own(_stream, stateful=True)
    yield from stream_pairs().items()
    yield from seeded_pairs().items()
    for name in ("torch_script_sequence", "torch_script_generator", "keras_unet"):
        yield name, _converted(EXPORTS / f"{name}.onnx", dtype="fp16")


def _with_snapshot(files):
    with tempfile.TemporaryDirectory() as folder:
        for suffix, data in files.items():
            Path(folder, "m" + suffix).write_bytes(data)
        assert runtime().save_snapshot(Path(folder, "m" + next(iter(files))))
        return files | {".snap": Path(folder, "m.snap").read_bytes()}


@cache
def converted_models():
    """By name, each model's files by their suffix, with the .param first."""
    return {name: _with_snapshot({".param": pair.param, ".bin": pair.bin}) for name, pair in _pairs()}


@cache
def stock_models():
    models = {}
    for kind in DEVICE_KINDS:
        for model in random_layers(kind, range(3)):
            text = model.text(new_arrays=model.seed == 1).encode()
            param = {".param.bin": model.binary()} if model.seed == 2 else {".param": text}
            models[f"stock {kind} {model.seed}"] = _with_snapshot(param | {".bin": model.weights})
    return models
