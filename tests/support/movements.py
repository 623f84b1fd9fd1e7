"""Small models of a sensor's time series, with random weights."""

import tempfile
from pathlib import Path

import numpy as np
import onnx
from onnx import helper, numpy_helper

import sipnn_tools
from sipnn_tools.sensors.motion.series import NUMPY_TYPES
from sipnn_tools.sensors.motion.statistics import results_of

EVERY_FEATURE = "mean,std,min,max,rms,bands2,ptp,zero-crossings,mean-crossings"
FORMS = ("conv", "conv, channels last", "flat", "channels first", "channels last")


def series_model(path, form, steps, channels, seed=0):
    """Save it, and return what it does to a window of [steps, channels]. Features are one flat step."""
    random, node = np.random.default_rng(seed), helper.make_node
    first = form in ("conv", "channels first", "flat, channels first", "flat, then conv")
    shape = (channels, steps) if first else (steps, channels)
    weight = np.float32(random.normal(size=(3, steps, channels)) / np.sqrt(steps * channels))
    if "conv" in form:
        stored = weight.swapaxes(1, 2)
        nodes = [] if first else [node("Transpose", ["x"], ["t"], perm=[0, 2, 1])]
        if "flat" in form:
            nodes = [node("Constant", [], ["s"], value_ints=[1, *shape]), node("Reshape", ["x", "s"], ["t"])]
        nodes += [node("Conv", ["t" if nodes else "x", "w"], ["c"]), node("Flatten", ["c"], ["y"])]
    else:
        stored = (weight.swapaxes(1, 2) if first else weight).reshape(3, -1).T
        nodes = [node("Flatten", ["x"], ["f"]), node("MatMul", ["f", "w"], ["y"])]
    save_model(path, (1, steps * channels) if "flat" in form else (1, *shape), nodes, w=stored)
    return lambda window: np.tensordot(weight, np.reshape(window, (steps, channels)))


def identity_model(path, shape):
    save_model(path, (1, *shape), [helper.make_node("Identity", ["x"], ["y"])])


def save_model(path, shape, nodes, **weights):
    ports = [helper.make_tensor_value_info("x", 1, shape)], [onnx.ValueInfoProto(name="y")]
    stored = [numpy_helper.from_array(values, name) for name, values in weights.items()]
    graph = helper.make_graph(nodes, "series", *ports, stored)
    onnx.save(helper.make_model(graph, ir_version=8, opset_imports=[helper.make_opsetid("", 17)]), path)


def noise(dtype, steps, channels, seed=0):
    """Over the type's whole range."""
    limits = np.iinfo(NUMPY_TYPES[dtype])
    return np.random.default_rng(seed).integers(limits.min, limits.max, (steps, channels), endpoint=True)


def random_motion_pair(seed):
    """Seeds take turns at int8 and float, at values and features, and at the raw types."""
    random = np.random.default_rng(seed)
    raw, stride = list(NUMPY_TYPES)[seed // 4 % len(NUMPY_TYPES)], int(random.choice([4, 5, 9, 19]))
    window, channels = stride * int(random.integers(1, 4)), int(random.integers(2, 4))
    data = noise(raw, 8 * window, channels, seed)
    options = {"raw": raw, "stride": stride, "window": window, "dtype": ("int8", "fp32")[seed % 2]}
    options |= {"mean": data.mean(0), "std": data.std(0)}
    options["mean"][0], options["std"][0] = 0, 2 ** np.ceil(np.log2(data.std()))  # a path of its own
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "model.onnx")
        if seed & 2:
            options["features"] = EVERY_FEATURE
            identity_model(path, (results_of(EVERY_FEATURE.split(",")) * channels,))
        elif seed & 1:  # as sums of floats would differ between cores
            identity_model(path, (channels, window) if random.integers(2) else (window, channels))
        else:
            series_model(path, random.choice(FORMS), window, channels, seed)
        return sipnn_tools.convert(path, calibration=data, **options).pair
