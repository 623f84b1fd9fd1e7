"""The TOML file of `--audio`, as users write it."""

import re

import numpy as np
import pytest

from sipnn_tools import SipnnError, convert, features
from sipnn_tools.sensors.sound import mel_keys
from sipnn_tools.sensors.sound.mel import PRESETS
from sipnn_tools.sensors.sound.mel_settings import mel_settings
from support.boards import ROOT
from support.spectrograms import CLIP, passing_on, saved

TF = 'convention = "tensorflow"\nframe_length = 480\nframe_step = 320\n'
LIBROSA = 'convention = "librosa"\nsr = 16000\nn_fft = 512\nhop_length = 160\nn_mels = 40\n'
TORCH = 'convention = "torchaudio"\n'


@pytest.mark.parametrize(
    "text",
    [
        "\ufeff" + TF.replace("\n", "\r\n"),
        TF.upper(),
        TF.replace("480", "480.0  # 30 ms").replace('"', "'"),
        TF.replace("frame_length", "win_length").replace("frame_step", "hop_length"),
        TF + 'fft_length = "none"',
        TF + 'window_fn = "hann_window"\nupper_edge_hertz = "None"',
    ],
)
def test_other_spellings_give_the_same_numbers(tmp_path, text):
    found = features(CLIP, audio=saved(tmp_path, text))
    assert np.array_equal(found, features(CLIP, audio=saved(tmp_path, TF)))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "convention is missing"),
        ("convention = librosa", "not TOML.*line 1.*straight quotes"),
        ("[audio]\n" + TF, r"\[audio\] is a table"),
        ('convention = "kaldi"', '"kaldi", but must be one of "tensorflow"'),
        ('convention = "tensorflow"', "frame_length and frame_step are needed"),
        (TF + "n_mel = 40", "Did you mean n_mels"),
        (TF + "num_spectrogram_bins = 257", "cannot be set"),
        (TF + "hop_length = 320", "frame_step and hop_length are the same setting"),
        (TF + "fft_length = 256", "480 samples, but n_fft is only 256"),
        (TF + "upper_edge_hertz = 7600", "7600 Hz, above half the sample_rate of 8000"),
        (TF + "lower_edge_hertz = 3900", "start at 3900 Hz, but end at 3800"),
        (TF + "n_mfcc = 21", "n_mfcc is 21, but there are 20 bands"),
        (TF + "top_db = 80", "gives no decibels"),
        (TF + "lifter = 22", "n_mfcc is not set"),
        (TF + "mean = [1, 2]", "2 numbers, but a frame has 20"),
        (TF + "std = nan", "std is nan"),
        (TF + "power = 2\nfull_scale = 2e9\nlog_offset = 1e-20", "1e-20 is too far below.*2e\\+09"),
        (TORCH + "hop_length = 0.01", "It counts samples"),
        (TORCH + "n_fft = 8192", "8192, but must be a whole number from 4 to 4096"),
        (TORCH + 'log = "log"', "needs log_offset"),
        (TORCH + 'log = "amplitude_to_db"', 'Write stype = "power"'),
        (TORCH + 'stype = "power"\nlog_mels = true', "Leave one out"),
        (TORCH + 'n_mfcc = 13\nnorm = "none"', "Write mel_norm or dct_norm"),
        (LIBROSA, "clip_samples is needed, as top_db"),
        ('convention = "waveform"\nn_fft = 512', "takes only sample_rate and full_scale"),
    ],
)
def test_a_bad_file_is_refused_with_the_cause(tmp_path, text, message):
    with pytest.raises(SipnnError, match=message):
        features(CLIP, audio=saved(tmp_path, text))


@pytest.mark.parametrize(
    ("text", "shape", "stride", "message"),
    [
        (TF, (1, 49, 13), None, r"20 values a frame.*\[1, 49, 13\]"),
        (TF, (1, 49, 20), 5, "--stride 5 does not divide the 49 frames"),
        (LIBROSA + "clip_samples = 8000", (1, 40, 101), None, "gives 51 frames.*takes 101 frames"),
        (LIBROSA, (1, 40, 98), None, "clip_samples is needed.*15520 to 15679"),
        (LIBROSA, (1, 40, 40), None, "time_axis is needed"),
        (LIBROSA, (1, 4040), None, "time_axis is needed"),
        (LIBROSA + 'time_axis = "first"', (1, 40, 101), None, r"40 values.*\[1, 40, 101\]"),
        ('convention = "waveform"', (1, 49, 10), None, r"one row of samples.*\[1, 49, 10\]"),
    ],
)
def test_a_front_end_that_does_not_suit_the_model_is_refused(tmp_path, text, shape, stride, message):
    with pytest.raises(SipnnError, match=message):
        convert(passing_on(tmp_path, *shape), audio=saved(tmp_path, text), stride=stride, dtype="fp32")


@pytest.mark.parametrize(("library", "hop"), [("librosa", 100), ("torchaudio", 200)])
def test_a_hop_of_none_is_the_librarys(library, hop):
    text = f'convention = "{library}"\nwin_length = 400\nhop_length = "none"'
    assert mel_settings(mel_keys.read_keys(text)).hop_length == hop


def test_features_says_when_a_recording_gives_several_clips(tmp_path, caplog):
    audio = saved(tmp_path, TF + "clip_samples = 800")
    assert len(features(CLIP[:800], audio=audio)) == 1 and not caplog.text
    assert len(features(CLIP[:1600], audio=audio)) == 2 and "more rows than recordings" in caplog.text


def test_features_beyond_a_quantised_inputs_range_are_noted(shared, tmp_path):
    def notes(audio):
        sound = shared / "speech/yes_1000ms.wav"
        return " ".join(convert(shared / "kws/model_int8.tflite", audio=audio, validation=sound).notes)

    unscaled = saved(tmp_path, PRESETS["mlperf-kws"] + "full_scale = 32768")
    assert "their values were clipped" in notes(unscaled) and "clipped" not in notes("mlperf-kws")


def test_the_docs_name_every_key():
    words = re.findall(r"`(\w+)", (ROOT / "docs/spectrograms.md").read_text(encoding="utf-8"))
    assert not {*mel_keys._KEYS, *mel_keys._OTHER_NAMES} - set(words)
