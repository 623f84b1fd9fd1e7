"""The front end against what TensorFlow, librosa and torchaudio gave in `make_expected.py`."""

import numpy as np
import pytest

from sipnn_tools import convert, features, run
from support.spectrograms import CLIP, LIBRARY_CASES, passing_on, saved, spoken_words

KWS = LIBRARY_CASES[1]


def each(cases):
    return pytest.mark.parametrize("case", cases, ids=lambda case: case.settings.convention)


def assert_near(found, expected):
    """Most of the error is in the faintest bands."""
    error = np.abs(found.reshape(expected.shape) - expected) / np.ptp(expected)
    assert error.mean() < 4e-4 and error.max() < 0.01


def through_a_model(folder, text, shape, samples=CLIP, **options):
    convert(passing_on(folder, *shape), folder / "m", audio=saved(folder, text), dtype="fp32", **options)
    return run(folder / "m.param", samples).values.reshape(-1, *shape[-2:])


@each(LIBRARY_CASES)
def test_a_model_gets_the_librarys_numbers_and_features_gives_the_same(tmp_path, case):
    text = case.whole_clip + 'time_axis = "first"'
    (found,) = through_a_model(tmp_path, text, (1, *case.expected.shape))
    assert_near(found, case.expected)
    assert np.array_equal(features(CLIP, audio=saved(tmp_path, text)), found.reshape(1, -1))


@each([case for case in LIBRARY_CASES if not case.settings.follows_peak])
def test_without_a_length_features_gives_a_row_for_each_frame(tmp_path, case):
    found = features(CLIP, audio=saved(tmp_path, case.text))
    assert found.shape == case.expected.shape
    assert_near(found, case.expected)


@pytest.mark.parametrize("axes", [(1,), (1, 1)])
@pytest.mark.parametrize("raw", ["int16", "int32"])
def test_time_may_be_the_last_axis(tmp_path, axes, raw):
    case = LIBRARY_CASES[5]
    (found,) = through_a_model(tmp_path, case.whole_clip, (*axes, *case.expected.T.shape), raw=raw)
    assert_near(found.T, case.expected)


@each([case for case in LIBRARY_CASES if not case.settings.follows_peak])
def test_a_streams_frames_fall_where_the_librarys_do(tmp_path, case):
    windows = through_a_model(tmp_path, case.text, (1, 3, case.settings.values), stride=1)
    assert np.array_equal(windows[1:, :2], windows[:-1, 1:])
    hop, span = case.settings.hop_length, case.settings.span
    inner = case.expected[-(-case.settings.lead // hop) : (len(CLIP) - span) // hop]
    newest = np.lib.stride_tricks.sliding_window_view(windows[:, -1], inner.shape)[:, 0]
    assert_near(newest[np.abs(newest - inner).sum((1, 2)).argmin()], inner)


def test_a_streams_window_starts_as_silence_and_top_db_follows_its_peak(tmp_path):
    text = 'convention = "librosa"\nn_fft = 128\nhop_length = 128\nn_mels = 8\ntop_db = 30'
    windows = through_a_model(tmp_path, text, (1, 6, 8), np.pad(CLIP, (256, 0)), stride=2)
    np.testing.assert_allclose(windows[0], -100, atol=0.01)
    np.testing.assert_allclose(np.ptp(windows[1:], (1, 2)), 30, atol=0.01)


def test_the_preset_is_mlperfs_front_end():
    assert_near(features(CLIP, audio="mlperf-kws"), KWS.expected)


def test_silence_gives_the_floor_of_the_logarithm():
    found = features(np.zeros(800, np.int16), audio="mlperf-kws")
    np.testing.assert_allclose(found, [[np.log(1e-6) * np.sqrt(80)] + [0] * 9] * 2, atol=1e-3)


@pytest.mark.parametrize("size", [64, 400, 441, 4096])
@pytest.mark.parametrize("emphasis", [0, 1])
@pytest.mark.parametrize("cycle", [[32767], [-32768], [32767, -32768], [32767] * 4 + [-32768] * 4, [1]])
def test_full_scale_and_dc_do_not_overflow(tmp_path, size, emphasis, cycle):
    x = np.resize(np.int16(cycle), size)
    text = f"n_fft = {size}\npreemphasis = {emphasis}\nwindow = 'boxcar'\nn_mels = 'none'\ncenter = false"
    found = features(x, audio=saved(tmp_path, f"convention = 'torchaudio'\n{text}"))[0]
    expected = np.abs(np.fft.rfft((x - emphasis * np.append(0.0, x[:-1])) / 32768))
    np.testing.assert_allclose(10 ** (found / 20), expected, rtol=1e-3, atol=2e-4 * expected.max() + 1e-5)


def test_kws_names_spoken_words(shared, tmp_path):
    convert(shared / "kws/model_int8.tflite", tmp_path / "kws", audio="mlperf-kws")
    seconds, classes = spoken_words(shared)
    assert len(classes) == 14
    assert (run(tmp_path / "kws.param", seconds).values.argmax(1) == classes).sum() >= 11
