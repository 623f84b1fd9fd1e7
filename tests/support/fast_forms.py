"""Random image models, to which `convert` gives the faster forms of its layers."""

import tempfile
from pathlib import Path

import numpy as np

from sipnn_tools import convert
from support.onnx_models import Model


def random_fast_model(seed):
    """Returns it with its input's shape: a narrow first layer, separable blocks, and an average."""
    m = Model(seed=seed)
    rng = m.rng
    shape = (int(rng.integers(1, 3)), int(rng.integers(30, 41)), 12 * int(rng.integers(3, 5)))
    channels, size = int(rng.integers(5, 10)), int(rng.choice([3, 5]))
    x = m.Conv(m.input(1, *shape), m.weights(channels, shape[0], size, size), pads=[size // 2] * 4)
    for stride in (2, int(rng.integers(1, 3))):
        window = {"group": channels, "pads": [1] * 4, "strides": [stride] * 2}
        x = m.Relu(m.Conv(m.Relu(x), m.weights(channels, 1, 3, 3), m.weights(channels), **window))
        depth, channels = channels, int(rng.integers(5, 14))
        x = m.Conv(x, m.weights(channels, depth, 1, 1), m.weights(channels))
    m.GlobalAveragePool(x)
    return m, shape


def convert_fast_model(seed, **options):
    m, shape = random_fast_model(seed)
    samples = np.random.default_rng(seed).random((4, *shape), np.float32)
    with tempfile.TemporaryDirectory() as folder:
        return convert(m.save(Path(folder)), calibration=samples, dtype="int8", prune=False, **options)


def random_fast_pair(seed):
    return convert_fast_model(seed).pair
