"""Synthetic sounds, and pairs that hold nothing but a front end for sound."""

import numpy as np
import soundfile

from sipnn_tools.host_runtime.net import load_here
from sipnn_tools.program import Port, Program
from sipnn_tools.samples import Slot
from sipnn_tools.sensors.attaching import attached
from sipnn_tools.sensors.choice import front_end, sensor_options
from support.device import make_pair

RATE = 16000


def sweep(seconds=0.5, rate=RATE, level=0.3):
    """From 200 to 6,000 Hz, as floats."""
    time = np.arange(round(seconds * rate)) / rate
    return level * np.sin(2 * np.pi * (200 + 2900 * time / seconds) * time)


def pcm(values):
    return np.rint(np.multiply(values, 32768)).clip(-32768, 32767).astype(np.int16)


def speech(shared, name):
    return soundfile.read(shared / "speech" / f"{name}.wav", dtype="int16")[0]


def features_program(audio="micro-wake-word", frames=3, **options):
    """Its output is the bytes that a microWakeWord model takes."""
    front = front_end(sensor_options(audio, **options), Slot("features", (1, frames, 40)))
    feed = Port("features", "features", (frames, 40), "", 1, (26 / 255,), (0,))
    return attached(front, Program([], [feed], [feed]))


def random_microphone_pair(seed):
    """TFLite Micro's front end, with any step, window, stride and type of sample."""
    rng = np.random.default_rng(seed)
    audio = ("micro-wake-word", "micro-speech")[rng.integers(2)]
    raw = ("int16", "int32", "uint16", "int16be", "int8", "uint8")[seed % 6]
    stride, runs = rng.integers(1, 4, 2).tolist()
    return make_pair(features_program(audio, stride * runs, stride=stride, raw=raw))


def streamed(pair, data):
    """The first output's bytes, a row for each whole run in `data`."""
    data = bytes(data)
    with load_here(pair) as net:
        size = len(net.net.inputs[0].data)
        runs = [data[end - size : end] for end in range(size, len(data) + 1, size)]
        return np.array([list(net.run([run])[0]) for run in runs], np.uint8)
