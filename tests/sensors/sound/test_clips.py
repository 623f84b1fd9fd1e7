"""Users' sound files and arrays."""

import numpy as np
import pytest
import soundfile

from sipnn_tools import features
from sipnn_tools.errors import SipnnError
from sipnn_tools.progress import quiet
from sipnn_tools.recordings.reading import read_recordings
from sipnn_tools.samples import Slot, load_samples
from sipnn_tools.sensors.choice import front_end, sensor_options
from sipnn_tools.sensors.sound.clips import read_clips
from support.sounds import RATE, pcm, sweep

SOUND = pcm(sweep())


def read(data, **options):
    clips = read_clips(data, RATE, quiet, **options)
    return [clip.samples for clip in clips.each], " ".join(clips.notes())


@pytest.fixture
def saved(tmp_path):
    def save(values, rate=RATE, subtype="PCM_16", name="a.wav", **how):
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        soundfile.write(tmp_path / name, values, rate, subtype, **how)
        return tmp_path / name

    return save


@pytest.mark.parametrize(
    "how",
    [{}, {"format": "WAVEX"}, {"format": "RF64"}, {"endian": "BIG"}, {"name": "Ü b.WAV"}, {"name": "a.flac"}],
)
def test_what_needs_no_converting_is_read_exactly_and_without_a_note(saved, how):
    (found,), notes = read(saved(SOUND, **how))
    assert np.array_equal(found, SOUND) and not notes


@pytest.mark.parametrize(
    ("subtype", "error", "words"),
    [
        ("PCM_U8", 256, "Unsigned 8 bit"),
        ("PCM_24", 1, "Signed 24 bit"),
        ("PCM_32", 1, "Signed 32 bit"),
        ("FLOAT", 1, "32 bit float"),
        ("DOUBLE", 1, "64 bit float"),
        ("ULAW", 512, "U-Law"),
    ],
)
def test_any_depth(saved, subtype, error, words):
    (found,), notes = read(saved(sweep(), subtype=subtype))
    assert np.abs(found - SOUND).max() <= error and words in notes and "made 16-bit" in notes


@pytest.mark.parametrize("name", ["a.aiff", "a.ogg", "a.mp3"])
def test_other_formats(saved, name):
    (found,), _ = read(saved(sweep(), subtype=None, name=name))
    assert np.corrcoef(found, SOUND)[0, 1] > 0.98


@pytest.mark.parametrize(
    ("count", "runs", "words"),
    [(9000, 1, "silence is added to fill the model's window of 1 s"), (40000, 2, "the end is left out")],
)
def test_a_recording_is_cut_into_runs_with_a_note(saved, count, runs, words):
    front = front_end(sensor_options("micro-speech"), Slot("x", (1, 49, 40)))
    samples = np.resize(SOUND, count)
    found = read_recordings(front, saved(samples))
    assert b"".join(found.each[0].runs) == samples.tobytes().ljust(32000, b"\0")[: 32000 * runs]
    assert words in found.notes[0]


@pytest.mark.parametrize("rate", [8000, 11025, 22050, 44100, 48000, 96000])
def test_any_rate(saved, rate):
    def tone(rate):
        return 0.5 * np.sin(2 * np.pi * 1234 * np.arange(rate) / rate)

    (found,), notes = read(saved(tone(rate), rate))
    assert np.abs(found - pcm(tone(RATE)))[200:-200].max() <= 3
    assert f"resampled from {rate:,} to 16,000 Hz" in notes


def test_what_the_new_rate_cannot_hold_does_not_fold_back(saved):
    (found,), _ = read(saved(0.9 * np.sin(2 * np.pi * 12000 * np.arange(9600) / 48000 + 1), 48000))
    assert np.abs(found[200:-200]).max() <= 2


@pytest.mark.parametrize(
    ("gains", "level", "words"),
    [
        ([1, 1], 1, "2 channels are mixed"),
        ([1, 0.5, 0.5, 1, 1, 0.5], 0.75, "6 channels are mixed"),
        ([0, 1], 1, "of the 2 channels, those that are silent are left out"),
    ],
)
def test_any_channels(saved, gains, level, words):
    for data in (saved(pcm(np.outer(sweep(), gains))), np.outer(sweep(), gains)):
        (found,), notes = read(data)
        assert np.abs(found - level * SOUND).max() <= 1 and words in notes


def test_loud_floats_are_clipped_with_a_note(saved):
    (found,), notes = read(saved(np.array([1.5, -1.5, 1, -1]), subtype="FLOAT"))
    assert found.tolist() == [32767, -32768] * 2 and "beyond full scale are clipped" in notes


@pytest.mark.parametrize("length", [b"\xff\xff\xff\xff", (16000 * 2 * 60).to_bytes(4, "little")])
def test_a_recorder_that_was_stopped_early_left_a_wrong_length(saved, length):
    path = saved(SOUND)
    path.write_bytes(path.read_bytes()[:40] + length + SOUND.tobytes())
    (found,), notes = read(path)
    assert np.array_equal(found, SOUND) and "ends sooner than the header says" in notes


def test_a_header_that_was_never_filled_in_is_named_as_the_cause(saved):
    path = saved(SOUND)
    path.write_bytes(path.read_bytes()[:40] + bytes(4) + SOUND.tobytes())
    with pytest.raises(SipnnError, match="16,044 bytes, but its header counts no samples"):
        read(path)


def test_a_channel_of_dither_does_not_halve_the_level(saved):
    (found,), notes = read(saved(np.stack([SOUND % 3 - 1, SOUND], 1)))
    assert np.array_equal(found, SOUND) and "silent are left out" in notes


def test_a_phones_recordings_are_not_passed_over_in_silence(saved, tmp_path):
    for name in ("a.m4a", "b.M4A"):
        (tmp_path / name).write_bytes(b"\0\0\0\x20ftypM4A ")
    with pytest.raises(SipnnError, match=r"format of a\.m4a, b\.M4A\. Export"):
        read(tmp_path)
    saved(SOUND, name="a.wav")
    assert "format of b.M4A. Such files are left out" in read(tmp_path)[1]


def test_a_file_beside_the_classes_is_named(saved, tmp_path):
    for name in ("no/a.wav", "yes/a.wav", "try.wav"):
        saved(SOUND, name=name)
    assert "do not count as classes, because of try.wav" in read(tmp_path)[1]


@pytest.mark.parametrize("audio", ["micro-speech", "mlperf-kws"])
def test_features_refuses_a_recording_that_would_give_no_row(audio):
    assert len(features([SOUND[:480], SOUND[:799]], audio=audio)) == 2
    with pytest.raises(SipnnError, match="479 samples at 16,000 Hz, too few for one frame"):
        features([SOUND, SOUND[:479]], audio=audio)


def test_folders_name_classes_and_notes_name_files(saved, tmp_path):
    saved(SOUND, name="no/a.wav")
    saved(sweep(rate=48000), 48000, name="yes/b.WAV")
    for clutter in ("yes/._b.wav", "yes/Thumbs.db", "README.txt", ".DS_Store"):
        (tmp_path / clutter).write_text("no sound")
    clips = read_clips(tmp_path, RATE, quiet)
    assert [(clip.name, clip.answer) for clip in clips.each] == [("no/a.wav", "no"), ("yes/b.WAV", "yes")]
    assert clips.notes() == [f"{tmp_path}: in yes/b.WAV, the sound is resampled from 48,000 to 16,000 Hz."]
    found, notes = read(tmp_path, most=1)
    assert len(found) == 1 and "1 of the 2 files are read" in notes


def test_arrays(tmp_path):
    for values in (SOUND, SOUND.astype(int), sweep(), SOUND[None], SOUND[:, None]):
        assert np.abs(read(values)[0][0] - SOUND).max() <= (values.dtype.kind == "f")
    np.savez(tmp_path / "a.npz", x=[SOUND, -SOUND], y=[3, 4])
    clips = read_clips(tmp_path / "a.npz", RATE, quiet)
    assert [clip.answer for clip in clips.each] == [3, 4] and np.array_equal(clips.each[1].samples, -SOUND)
    assert "taken to be at 16,000 Hz" in clips.notes()[0]


@pytest.mark.parametrize(
    ("values", "words"),
    [
        (np.zeros(0), "no samples"),
        (np.array([0, np.nan]), "NaN or infinity"),
        (SOUND.astype(float), r"floats up to 9830, but floats of sound go from -1 to 1"),
        (np.outer(sweep(), [1, -1]), "cancel each other"),
    ],
)
def test_bad_samples_are_refused(saved, values, words):
    for data in (values, saved(values, subtype="FLOAT")):
        with pytest.raises(SipnnError, match=words):
            read(data)


@pytest.mark.parametrize(
    ("values", "words"),
    [
        (SOUND.astype(np.int32) << 16, "int32, from -644218880 to 644218880"),
        (np.full(9, 128, np.uint8), "uint8, from 128 to 128"),
        (np.zeros((2, 49, 40)), r"\[2, 49, 40\], but with --audio an array is sound"),
    ],
)
def test_arrays_that_are_not_plain_sound_are_refused(values, words):
    with pytest.raises(SipnnError, match=words):
        read(values)


def test_what_is_no_sound_is_refused_by_name(saved, tmp_path):
    with pytest.raises(SipnnError, match="holds no sound files"):
        read(tmp_path)
    with pytest.raises(SipnnError, match="no such file"):
        read(tmp_path / "a.wav")
    (tmp_path / "a.wav").touch()
    with pytest.raises(SipnnError, match=r"a\.wav is an empty file"):
        read(tmp_path)
    for content in (b"<html>", SOUND.tobytes(), saved(SOUND).read_bytes()[:30]):
        (tmp_path / "a.wav").write_bytes(content)
        with pytest.raises(SipnnError, match=r"cannot read a\.wav as sound"):
            read(tmp_path)


def test_features_takes_more_uneven_clips_than_the_first_has_samples():
    clips = [SOUND[: 480 + index % 2] for index in range(481)]
    assert features(clips, audio="micro-speech").shape == (481, 40)


def test_sound_for_a_model_without_a_front_end_gets_the_remedy(saved, tmp_path):
    for data in (saved(SOUND, name="yes/a.WAV"), tmp_path):
        with pytest.raises(SipnnError, match="Convert the model with --audio"):
            load_samples(data, [Slot("x", (1, 49, 40))])
