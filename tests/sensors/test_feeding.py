"""A sensor's integers become a model's input, in any order and through a sliding window."""

import numpy as np
import pytest

from sipnn_tools.errors import SipnnError
from sipnn_tools.host_runtime.net import load_here
from sipnn_tools.program import Port, Program
from sipnn_tools.sensors.chain import Chain
from sipnn_tools.sensors.feeding import Integers, feed_model
from sipnn_tools.sensors.motion.series import NUMPY_TYPES
from sipnn_tools.write.unbudgeted import unbudgeted_pair

# window, stride, channels, whether the original has its channels first, and whether the arena has
SHAPES = [
    (12, 12, 3, False, False),
    (12, 4, 3, True, False),
    (10, 5, 7, True, True),
    (9, 2, 1, False, False),
    (84, 21, 3, False, False),
    (70, 19, 2, True, True),
    (7, 5, 2, False, False),
    (4, 2, 41, False, False),
]


def fed_pair(dtype, feed, stride, channels, scale, offset, window, first):
    chain = Chain("raw", 0)
    feed_model(chain, feed, Integers("raw", dtype, stride, channels, scale, offset), window, first)
    size = stride * channels * np.dtype(NUMPY_TYPES[dtype]).itemsize
    source = Port("raw", "raw", (size,), "", 1, (1.0,), (0,))
    return unbudgeted_pair(Program(chain.first + chain.last, [source], [feed]))


@pytest.mark.parametrize("grid", ["float", "one", "each"])
@pytest.mark.parametrize("dtype", NUMPY_TYPES)
def test_the_model_gets_the_scaled_window(dtype, grid):
    random = np.random.default_rng(1)
    limits = np.iinfo(NUMPY_TYPES[dtype])
    for window, stride, channels, first, stored_first in SHAPES:
        reach = float(limits.max) / random.choice([1, 5, 40])
        mean, std = random.uniform(0, reach / 2, channels), random.uniform(reach / 4, reach, channels)
        shape = (channels, window) if stored_first else (window, channels)
        count = {"float": 0, "one": 1, "each": shape[-1]}[grid]
        scales = tuple(np.float32(random.uniform(0.01, 0.03, count)).tolist())
        zero_points = tuple(random.integers(100, 150, count).tolist())
        feed = Port("x", "x", shape, "", channels if first and not stored_first else 1, scales, zero_points)
        raw = random.normal(mean, 2 * std, (7 * stride, channels)).clip(limits.min, limits.max)
        raw[:2] = [[limits.min], [limits.max]]
        raw = raw.astype(NUMPY_TYPES[dtype])
        seen = np.concatenate([np.zeros((window - stride, channels)), raw])
        with load_here(fed_pair(dtype, feed, stride, channels, 1 / std, -mean / std, window, first)) as net:
            for at in range(0, len(raw), stride):
                (data,) = net.run([raw[at : at + stride].tobytes()])
                real = (seen[at : at + window] - mean) / std
                real = real.T if stored_first else real
                if scales:
                    levels = (real / scales + zero_points).clip(0, 255)
                    assert np.abs(np.frombuffer(data, "u1").reshape(shape) - levels).max() < 0.51
                else:
                    found = np.frombuffer(data, "<f4").reshape(shape)
                    np.testing.assert_allclose(found, real, 1e-6, max(1e-6, 0.001 / std.min()))


def test_another_number_of_values_is_refused():
    with pytest.raises(SipnnError, match="takes 30 values, but the front end gives 12 steps of 3"):
        feed_model(Chain("raw", 0), Port("x", "x", (10, 3)), Integers("raw", "int16", 12, 3))
