"""TFLite Micro's audio front end: against its algorithm in floats and its own output, and on every core."""

import numpy as np
import pytest

import sipnn_tools
from sipnn_tools.board.connection import connect
from sipnn_tools.board.interpreters import EMULATED
from sipnn_tools.errors import SipnnError
from sipnn_tools.samples import Slot
from sipnn_tools.sensors.choice import front_end, sensor_options
from sipnn_tools.sensors.sound.micro import FEATURE_SCALE
from support.device import deployed, make_pair
from support.interpreters import require
from support.sounds import RATE, features_program, pcm, random_microphone_pair, speech, streamed, sweep

STEP = 26 / 255  # of a model's int8 input
HOPS = {"micro-wake-word": 160, "micro-speech": 320}

STREAM = """
import binascii, micropython, sipnn
def stream(stem):
    with sipnn.load(stem + ".param") as net, open(stem + ".raw", "rb") as microphone:
        print(net.kernels)
        while microphone.readinto(net.inputs[0].data):
            micropython.heap_lock()
            net.run()
            micropython.heap_unlock()
            print(binascii.hexlify(net.outputs[0].data).decode())
"""


def in_floats(samples, hop):
    frames = np.lib.stride_tricks.sliding_window_view(samples, 480)[::hop]
    power = np.abs(np.fft.rfft(frames * np.sin(np.pi * (np.arange(480) + 0.5) / 480) ** 2, 512) / 512) ** 2
    mels = np.log1p(np.arange(257) * RATE / 512 / 700)
    edges = np.linspace(np.log1p(125 / 700), np.log1p(7500 / 700), 42)
    triangles = np.array([np.interp(mels, edges[band : band + 3], [0, 1, 0]) for band in range(40)])
    noise, rows = np.zeros(40), []
    for signal in 64 * np.sqrt(power @ triangles.T):
        noise += np.tile([0.025, 0.06], 20) * (signal - noise)
        ratio = np.maximum(signal - noise, 0.05 * signal) * 8 * (8 * noise + 80) ** -0.95
        level = np.floor(64 * np.where(ratio < 2, ratio**2 / 4, ratio - 1))
        rows.append(64 * np.log(np.maximum(8 * level, 1)))
    return FEATURE_SCALE * np.array(rows)


def hard_sounds(count):
    time, rng = np.arange(count), np.random.default_rng(0)
    loud = {
        "highest": np.full(count, 32767),
        "lowest": np.full(count, -32768),
        "half the rate": np.where(time % 2, 32767, -32768),
        "noise": rng.choice([-32768, 32767], count),
        "clicks": np.where(time % 400 == 240, -32768, 0),
        "one step": rng.integers(-1, 1, count),
    }
    loud |= {
        f"square {period}": np.where(time % period < period / 2, 32767, -32768) for period in (4, 16, 64)
    }
    return {name: samples.astype(np.int16) for name, samples in loud.items()}


@pytest.mark.parametrize("audio", HOPS)
@pytest.mark.parametrize("level", [0.03, 0.9])
def test_features_follow_the_algorithm(audio, level):
    samples = pcm(sweep(1, level=level) + np.random.default_rng(0).normal(0, level / 20, RATE))
    found, wanted = sipnn_tools.features(samples, audio=audio), in_floats(samples, HOPS[audio])
    assert found.shape == wanted.shape and wanted.max() > 20
    assert np.abs(found - wanted).mean() < 0.5 * STEP
    # Like the original's, the gain is a whole number, and as low as 10 after a loud sound.
    assert np.abs(found - wanted)[wanted > 12].max() < (3 if level < 0.1 else 8) * STEP


def test_features_are_nearer_to_tflite_micros_than_exact_ones_are(shared):
    with np.load(shared / "speech/micro_features.npz") as original:
        wanted = [FEATURE_SCALE * frames for frames in original.values()]
        clips = [speech(shared, name) for name in original]
    found = sipnn_tools.features(clips, audio="micro-wake-word")
    assert np.abs(found - np.concatenate(wanted)).mean() < 0.4 * STEP
    each = np.split(found, np.cumsum([len(frames) for frames in wanted])[:-1])
    for clip, ours, theirs in zip(clips, each, wanted, strict=True):
        assert np.abs(ours - theirs).mean() < np.abs(in_floats(clip, 160) - theirs).mean()


def test_silence_gives_zeros():
    found = sipnn_tools.features(np.zeros(RATE, np.int16), audio="micro-wake-word")
    assert found.shape == (98, 40) and not found.any()


@pytest.mark.parametrize("name", hard_sounds(1))
def test_full_scale_and_dc_do_not_overflow(name):
    """After silence the gain is at its highest, and after a second the noise is."""
    silence = np.zeros(1600, np.int16)
    samples = np.concatenate([silence, hard_sounds(RATE)[name], silence])
    found, wanted = sipnn_tools.features(samples, audio="micro-wake-word"), in_floats(samples, 160)
    onset = slice(8, 11)  # whose step reaches every band, so rounding hides none
    if name != "one step":
        assert np.abs(found - wanted)[onset][wanted[onset] > 20].mean() < STEP
    assert found.min() >= 0 and found.max() < 32 and not found[-8:].any()


@pytest.mark.parametrize(("audio", "frames", "stride"), [(a, *x) for a in HOPS for x in [(3, 3), (6, 2)]])
def test_runs_give_the_frames_of_the_whole_recording(audio, frames, stride):
    samples = pcm(sweep())
    levels = np.rint(sipnn_tools.features(samples, audio=audio) / STEP).clip(0, 255)
    runs = streamed(make_pair(features_program(audio, frames, stride=stride)), samples.tobytes())
    windows = runs.reshape(len(runs), frames, 40)
    assert (windows[1:, : frames - stride] == windows[:-1, stride:]).all()
    newest = windows[:, frames - stride :].reshape(-1, 40)
    first = newest.any(1).argmax()
    assert first <= 3 and np.abs(newest[first:] - levels[: len(newest) - first]).max() <= 1
    assert frames > stride or first % stride == 0  # a streaming model was trained on those groups


def test_a_model_of_whole_clips_starts_at_the_clips_start():
    samples = pcm(sweep(1))
    (found,) = streamed(make_pair(features_program("micro-speech", 49)), samples.tobytes())
    wanted = sipnn_tools.features(samples, audio="micro-speech").ravel() / STEP
    assert np.abs(found - wanted.clip(0, 255)).max() < 0.51


@pytest.mark.parametrize(
    ("raw", "stored"),
    [
        ("int32", lambda x: (x << 16 | np.arange(len(x)) * 7919 & 0xFF00).astype("<i4")),
        ("uint16", lambda x: (x + 32768).astype("<u2")),
        ("int16be", lambda x: x.astype(">i2")),
        ("int8", lambda x: (x >> 8).astype("i1")),
        ("uint8", lambda x: ((x >> 8) + 128).astype("u1")),
    ],
)
def test_other_types_of_sample_give_the_same_features(raw, stored):
    samples = pcm(sweep()).astype(int) & (-256 if "8" in raw else -1)
    wanted = streamed(make_pair(features_program()), samples.astype("<i2").tobytes())
    assert wanted.any()
    assert (streamed(make_pair(features_program(raw=raw)), stored(samples).tobytes()) == wanted).all()
    from_files = [sipnn_tools.features(samples, audio="micro-speech", raw=each) for each in (raw, None)]
    assert np.array_equal(*from_files)


def check_on_a_board(on, kind, cases, files):
    with connect(on, files | {f"{stem}.raw": data for stem, (_, data) in cases.items()}) as device:
        device.exec(STREAM)
        for stem, (pair, data) in cases.items():
            kernels, *runs = device.exec(f"stream({stem!r})").split()
            assert kernels == kind and runs == [row.tobytes().hex() for row in streamed(pair, data)]


def hard_stream(count):
    return np.concatenate([np.zeros(480, np.int16), *hard_sounds(count).values(), pcm(sweep(0.06))]).tobytes()


@pytest.mark.slow
@pytest.mark.parametrize("on", ["unix", *EMULATED])
def test_every_core_gives_the_hosts_bytes(on):
    cases = {"hard": (make_pair(features_program()), hard_stream(4800))}
    for seed in (1, 5):  # int32 and uint8
        cases[f"random{seed}"] = random_microphone_pair(seed), np.random.default_rng(seed).bytes(23040)
    pairs = {stem: pair for stem, (pair, _) in cases.items()}
    check_on_a_board(require(on), "compiled", cases, deployed(on, pairs))


@pytest.mark.slow
@pytest.mark.parametrize("kind", ["viper", "bytecode"])
def test_the_slower_kernels_give_them_too_within_31_bits(kind):
    on, pair = require("qemu-m4"), make_pair(features_program())
    check_on_a_board(on, kind, {"hard": (pair, hard_stream(960))}, deployed(on, {"hard": pair}, kind))


@pytest.mark.parametrize(
    ("shape", "options", "words"),
    [
        ((1, 49, 10), {}, r"gives 40 values a frame, but input 'x' has the shape \[1, 49, 10\]"),
        ((1, 490), {}, r"gives 40 values a frame, but input 'x' has the shape \[1, 490\]"),
        ((1, 49, 40, 3), {}, r"\[1, 49, 40, 3\], which is not frames of 40"),
        ((1, 49, 40), {"stride": 5}, "--stride 5 does not divide the 49 frames .* These do: 1, 7,? .*49"),
        ((1, 49, 40), {"stride": 98}, "--stride 98 does not divide the 49 frames"),
        ((1, 49, 40), {"raw": "int24"}, "--raw is one of int16, int32.* not 'int24'"),
        ((1, 49, 40), {"std": 32768}, "--mean and --std do not go with --audio"),
        ((1, 49, 40), {"window": 49}, "--window does not go with --audio"),
    ],
)
def test_a_front_end_that_does_not_suit_is_refused(shape, options, words):
    with pytest.raises(SipnnError, match=words):
        front_end(sensor_options("micro-speech", **options), Slot("x", shape))
