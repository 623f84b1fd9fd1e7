"""microWakeWord's manifests, and real models from samples to decisions."""

import json

import numpy as np
import pytest
import soundfile

import sipnn_tools
from sipnn_tools.errors import SipnnError
from sipnn_tools.read.formats import open_model
from sipnn_tools.read.result import ReadOptions, WakeWord
from support.command import refusal, sipnn
from support.sounds import speech, streamed, sweep
from support.tflite_models import Model, packed

MICRO = {"probability_cutoff": 0.9, "feature_step_size": 10, "sliding_window_size": 4}
MANIFEST = {"type": "micro", "wake_word": "Hé, toi", "model": "a word.tflite", "version": 2, "micro": MICRO}
FIRST_VERSION = {"version": 1, "micro": {"probability_cutoff": 0.5, "sliding_window_average_size": 10}}


def loudness(frames=3, bands=40):
    """Its score is high while any sound stands out."""
    m = Model()
    x = m.input(1, frames, bands, dtype="int8", scale=26 / 255, zero=-128)
    weights = m.constant(np.ones((1, frames * bands), np.int8), scale=1 / (frames * bands))
    m.FULLY_CONNECTED(x, weights, None, out=m.tensor(1, 1, dtype="int8", scale=1 / 256, zero=-128))
    return packed(m.file)


def text(changes=None, **how):
    return json.dumps(MANIFEST | (changes or {}), **how)


@pytest.fixture
def saved(tmp_path):
    (tmp_path / "a word.tflite").write_bytes(loudness())

    def save(content):
        (tmp_path / "word.json").write_bytes(content.encode() if isinstance(content, str) else content)
        return tmp_path / "word.json"

    return save


@pytest.mark.parametrize(
    "content",
    [
        text(),
        text(indent="\t", ensure_ascii=False).replace("\n", "\r\n"),
        *(text(ensure_ascii=False).encode(encoding) for encoding in ("utf-8-sig", "utf-16")),
        text({"version": "2", "micro": {key: str(value) for key, value in MICRO.items()}}),
        text({"version": 2.0, "wake_word": " Hé,\ntoi ", "unknown": [1]}),
        *(text({"model": start + "a word.tflite"}) for start in ("./", ".\\")),
        text({"model": "https://example.org/raw/main/a%20word.tflite?raw=true"}),
    ],
    ids=range(9),
)
def test_manifests_as_people_save_them(saved, content):
    manifest = open_model(saved(content))
    model = manifest.read(ReadOptions())
    assert model.wake_word == WakeWord(0.9, 4, 3) and model.graph.labels == ["Hé, toi"]
    assert manifest.audio(None) == "micro-wake-word"


def test_the_first_version_has_a_frame_every_20_ms(saved, tmp_path):
    (tmp_path / "a word.tflite").write_bytes(loudness(1))
    path = saved(text(FIRST_VERSION))
    assert open_model(path).read(ReadOptions()).wake_word == WakeWord(0.5, 10, 1)
    assert sipnn_tools.convert(path).sensor.startswith("20 ms of sound: 320 int16")


@pytest.mark.parametrize(
    ("content", "words"),
    [
        ("<!DOCTYPE html>", "is not JSON: .* download the raw file"),
        (text()[:-1] + ",}", "is not JSON: .* line 1"),
        (text(ensure_ascii=False).encode("cp1252"), "is not JSON: .*utf-8"),
        ("[]", 'no "micro" section'),
        (text({"version": 3}), '"version" is 3, but must be 1 or 2'),
        (text({"version": 1}), '"sliding_window_average_size" is missing'),
        (text({"micro": MICRO | {"probability_cutoff": 97}}), "is 97, but must be from 0 to below 1"),
        (text({"micro": MICRO | {"probability_cutoff": "0,97"}}), 'is "0,97", but must be'),
        (text({"micro": MICRO | {"feature_step_size": 15}}), "is 15, but must be 10 or 20"),
        (text({"micro": MICRO | {"sliding_window_size": 2.5}}), "is 2.5, but must be a whole number"),
        (text({"wake_word": " "}), '"wake_word" is " ", but must be some text'),
        (text({"model": "other.tflite"}), r"other\.tflite, which is missing"),
        (text({"model": "http://[/other.tflite"}), r"other\.tflite, which is missing"),
    ],
    ids=range(13),
)
def test_bad_manifests_are_refused(saved, content, words):
    with pytest.raises(SipnnError, match=words):
        open_model(saved(content))


def test_a_manifest_that_does_not_suit_is_refused(saved, tmp_path):
    path, out = saved(text()), tmp_path / "out"
    assert "every 10 ms, which is --audio micro-wake-word, not micro-speech" in refusal(
        "convert", path, "-o", out, "--audio", "micro-speech"
    )
    (tmp_path / "a word.tflite").write_bytes(loudness(3, 32))
    assert "40 values a frame, but input 't0' has the shape [1, 3, 32]" in refusal("convert", path, "-o", out)


@pytest.mark.parametrize("raw", ["int16", "int32"])
def test_from_a_manifest_and_any_wav_file_to_a_decision(saved, tmp_path, raw):
    sound = np.concatenate([np.zeros(2 * 44100), sweep(0.3, 44100), np.zeros(44100)])
    soundfile.write(tmp_path / "a.wav", np.outer(sound, [1, 1]), 44100, "PCM_24")
    options = "-o", tmp_path / "word", "--raw", raw, "--validation", tmp_path / "a.wav"
    report = sipnn("convert", saved(text()), *options).out
    assert f"480 {raw} samples" in report and "resampled from 44,100" in report
    outcome = sipnn("run", tmp_path / "word.param", tmp_path / "a.wav")
    assert "at 0.9, it fires once" in outcome.out and "2.13  Hé, toi" in outcome.out
    assert all(words in outcome.err for words in ("24 bit", "2 channels", "resampled from 44,100"))
    (tmp_path / "short.raw").write_bytes(bytes(1000))
    message = refusal("run", tmp_path / "word.param", tmp_path / "short.raw").replace(",", "")
    assert "1000" in message and {"int16": "960", "int32": "1920"}[raw] in message


@pytest.mark.slow
@pytest.mark.parametrize("word", ["hey_jarvis", "okay_nabu", "vad"])
def test_real_wake_words_peak_and_fire_as_in_the_original(shared, word):
    manifest = shared / "wake_word" / f"{word}.json"
    pair, micro = sipnn_tools.convert(manifest).pair, json.loads(manifest.read_bytes())["micro"]
    mean = np.ones(micro["sliding_window_size"]) / micro["sliding_window_size"] / 255
    fired = []
    with np.load(shared / "wake_word/expected.npz") as expected:
        for name in sorted(path.stem for path in shared.glob("speech/*.wav")):
            both = streamed(pair, speech(shared, name)), expected[f"{word}.{name}"]
            peak, original = (np.convolve(scores.ravel(), mean, "valid").max() for scores in both)
            assert abs(peak - original) < 0.1, name
            assert (peak > micro["probability_cutoff"]) == (original > micro["probability_cutoff"]), name
            fired += [name] * int(peak > micro["probability_cutoff"])
    assert fired and (word != "hey_jarvis" or [name[:10] for name in fired] == [word] * 4)


def test_micro_speech_names_its_recordings(shared):
    pair = sipnn_tools.convert(shared / "tflite/micro_speech.tflite", audio="micro-speech").pair
    clips = (speech(shared, f"{name}_1000ms") for name in ("silence", "noise", "yes", "no"))
    assert [streamed(pair, clip).argmax() for clip in clips] == [0, 0, 2, 3]
