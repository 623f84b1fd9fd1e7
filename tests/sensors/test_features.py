"""`sipnn_tools.features` against NumPy's own statistics."""

import numpy as np
import pytest

import sipnn_tools
from sipnn_tools.errors import SipnnError
from sipnn_tools.sensors.motion.series import NUMPY_TYPES

EVERY = "mean,std,min,max,rms,bands4,ptp,zero-crossings,mean-crossings"


def crossings(x):
    return np.diff(x < 0, axis=0).sum(0)


def bands(x, count):
    size = max(8, 1 << (len(x) - 1).bit_length())
    power = np.abs(np.fft.rfft(x - x.mean(0), size, 0)[1:]) ** 2 * 2 / size / len(x)
    power[-1] /= 2
    return np.sqrt(np.add.reduceat(power, np.arange(count) * (size // 2) // count))


def reference(x):
    rms = np.sqrt((x**2).mean(0))
    rows = x.mean(0), x.std(0), x.min(0), x.max(0), rms, *bands(x, 4), np.ptp(x, 0)
    return np.array([*rows, crossings(x), crossings(x - x.mean(0))])


def signals(dtype, steps):
    """A channel each: noise of three strengths, full scale, constants, silence, and lone outliers."""
    random, limits = np.random.default_rng(steps), np.iinfo(NUMPY_TYPES[dtype])
    low, high, time = limits.min, limits.max, np.arange(steps)
    columns = [
        random.integers(low, high, steps),
        random.integers(0, 100, steps),
        random.integers(0, 2, steps),
    ]
    columns += [np.where(time % 2, low, high), np.where(time % 50 < 25, low, high)]
    columns += [np.full(steps, value) for value in (low, high, 0)]
    columns += [np.where(time == 1, low, high), np.where(time == 1, high, low), np.where(time == 1, 6, 7)]
    return np.stack(columns, 1)


@pytest.mark.parametrize("dtype", NUMPY_TYPES)
@pytest.mark.parametrize("window", [1, 7, 200, 4096])
def test_statistics_are_numpys(dtype, window):
    data = signals(dtype, max(window, 11) // window * window + window)
    rows = sipnn_tools.features(data, features=EVERY, window=window, raw=dtype)
    assert len(rows) == len(data) // window
    for row, x in zip(rows, np.split(data.astype(float), len(rows)), strict=True):
        found, wanted = row.reshape(-1, data.shape[1]), reference(x)
        error = np.abs(found - wanted) - 2e-7 * np.abs(wanted)
        # An int32 keeps 29 bits, and 16 of its spread.
        step = 2 + np.ptp(x, 0) / 2**15 + np.abs(x).max(0) / 2**27 if dtype == "int32" else 3e-4
        assert (error[[0, 1, 2, 3, 4, 9]] <= step).all()
        assert (error[5:9] <= 10 * step + 3e-4 * x.std(0)).all()
        assert (error[10:] <= 0)[:, dtype == "int32" :].all()


def test_the_longest_window_does_not_overflow():
    data = signals("uint16", 16384)
    found = sipnn_tools.features(data, features="mean,std,rms", window=16384).reshape(3, -1)
    np.testing.assert_allclose(found, reference(data.astype(float))[[0, 1, 4]], 2e-7, 3e-4)


def test_windows_slide_and_recordings_follow_one_another():
    data = np.random.default_rng(0).integers(-999, 999, (2, 35, 3))
    wanted = [[*x[at : at + 20].max(0), *x[at : at + 20].min(0)] for x in data for at in (0, 5, 10, 15)]
    for form in (data, list(data), data.tolist(), data.astype(float)):
        assert sipnn_tools.features(form, features=["max", "min"], window=20, stride=5).tolist() == wanted
    assert sipnn_tools.features(data[0].tolist(), features="max,min", window=20).tolist() == wanted[:1]
    assert sipnn_tools.features(data[0, :19], features="max,min", window=20).shape == (0, 6)


def test_mean_and_std_scale_each_channel_or_each_feature():
    data = np.random.default_rng(0).integers(1000, 3000, (64, 2))
    mean, std = np.array([2048, 1500.5]), np.array([512, 3.3])
    found = sipnn_tools.features(data, features=EVERY, window=64, mean=mean, std=std)
    np.testing.assert_allclose(found[0], reference((data - mean) / std).ravel(), 3e-4, 1e-6)
    mean, std = np.array([2000, 1900, 500, 600]), np.array([10, 20, 30, 40])
    found = sipnn_tools.features(data, features="mean,std", window=64, mean=mean, std=std)
    np.testing.assert_allclose(found[0], (np.r_[data.mean(0), data.std(0)] - mean) / std, 0, 1e-4)


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"features": "mean,kurtosis"}, "'kurtosis', which is none of mean, std"),
        ({"features": "mean,mean"}, "'mean' twice"),
        ({"features": "bands9", "window": 16}, "9 bands, but a window of 16 steps has only 8"),
        ({"features": "bands2", "window": 5000}, "5000 steps, but these features take at most 4096"),
        ({"window": 20000}, "20000 steps, but these features take at most 16384"),
        ({"stride": 7}, "--stride 7 does not divide the window of 20 steps. The nearest that does is 5"),
        ({"window": None}, "needs audio=..., or features=... and window="),
        ({"mean": [1, 2]}, "--mean has 2 values, but there are 3 channels"),
        ({"features": "rms", "mean": 1e6}, "beyond any int16"),
        ({"raw": "int8"}, "from 0 to 299, which int8 cannot hold.*--raw int16"),
        ({"raw": "float"}, "'float' is not one of int8"),
    ],
)
def test_bad_options_are_refused(options, words):
    with pytest.raises(SipnnError, match=words):
        sipnn_tools.features(np.arange(300).reshape(100, 3), **{"features": "mean", "window": 20} | options)
