"""TFLite Micro's audio front end and the wake words: instructions, heap, and agreement with the original.

python benchmarks/sound.py [MODELS] [--only frames|listening|agreement] [--on BOARD ...]
"""

import json
import sys
import tempfile
from pathlib import Path

import numpy as np
from command_line import run_parts

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))

import sipnn_tools
from sipnn_tools.board.connection import DeviceError, Emulator, connect
from sipnn_tools.board.emulators.flash_image import unpack_image
from sipnn_tools.cli.terminal import table
from sipnn_tools.deploy.install import deploy
from sipnn_tools.sensors.sound.micro import FEATURE_SCALE
from support.device import deployed, make_pair
from support.sounds import RATE, features_program, speech, streamed

WAKE_WORDS = ("hey_jarvis", "okay_nabu", "vad")
COMMANDS = ("silence", "unknown", "yes", "no")
SPOKEN = slice(20000, 20000 + 15360)  # of a clip: whole runs of every size

# Prints the instructions of the loop that a user writes, but for the microphone's part.
LISTEN = """
import emulator, sipnn
def listen(stem, decide):
    with sipnn.load(stem + ".param") as net, open("sound.raw", "rb") as microphone:
        heard = sipnn.Trigger(net) if decide else bool
        total = 0
        while microphone.readinto(net.inputs[0].data):
            emulator.start()
            net.run()
            heard()
            total += emulator.stop()
    print(total)
"""
# As examples/sound/wake_word.py. Prints the heap that is in use.
HEAP = """
import gc, sipnn
net = sipnn.load("model.param")
heard = sipnn.Trigger(net)
microphone = bytearray(4096)
net.run()
heard()
gc.collect()
print(gc.mem_alloc())
"""


def show(title: str, rows: list[list[str]]) -> None:
    print(f"\n{title}")
    table(rows, "<" + ">" * (len(rows[0]) - 1))


def frames(models: Path, boards: list[str]) -> None:
    sound = speech(models, "other1_john_0")[SPOKEN]
    cases = {"micro-wake-word": (3, 160), "micro-speech": (1, 320)}
    pairs = {audio: make_pair(features_program(audio, count)) for audio, (count, _) in cases.items()}
    rows = [[f"{audio}, {count} a run"] for audio, (count, _) in cases.items()]
    for on in boards:
        with connect(on, deployed(on, pairs) | {"sound.raw": sound.tobytes()}) as device:
            device.exec(LISTEN)
            for row, (audio, (_, hop)) in zip(rows, cases.items(), strict=True):
                total = int(device.exec(f"listen({audio!r}, False)"))
                row.append(f"{total // (len(sound) // hop - 480 // hop):,}")  # the first frames are skipped
    show("Instructions a frame, from samples to the model's bytes", [["", *boards], *rows])


def least_heap(on: str, files: dict[str, bytes]) -> int:
    """In KiB. From above, as a heap that is split badly may fail where a smaller one does not."""
    for size in range(72, 0, -1):
        with connect(on, files, size << 10) as device:
            try:
                device.exec(HEAP)
            except DeviceError as error:
                if not error.cause.startswith(("ModelTooBigError", "MemoryError")):
                    raise
                break
    assert size < 72, "it needs more than is tried"
    return size + 1


def listening(models: Path, boards: list[str]) -> None:
    sound = speech(models, "other1_john_0")[SPOKEN]
    rows = [["instructions for a second"], ["heap in use"], ["smallest heap, KiB"]]
    with tempfile.TemporaryDirectory() as folder:
        sipnn_tools.convert(models / "wake_word/hey_jarvis.json", Path(folder, "model"), board="pico")
        for on in boards:
            with Emulator(on) as board:
                deploy(Path(folder, "model.param"), port=board.port)
                files = unpack_image(board.flash())
            with connect(on, files | {"sound.raw": sound.tobytes()}) as device:
                total = int(device.exec(LISTEN + "listen('model', True)"))
                device.reset()
                figures = total * RATE // len(sound), int(device.exec(HEAP)), least_heap(on, files)
            for row, figure in zip(rows, figures, strict=True):
                row.append(f"{figure:,}")
    show("hey_jarvis, from samples to the decision", [["", *boards], *rows])


def agreement(models: Path, _: list[str]) -> None:
    original, expected = (
        np.load(models / "speech/micro_features.npz"),
        np.load(models / "wake_word/expected.npz"),
    )
    clips = {name: speech(models, name) for name in original}
    ours = sipnn_tools.features(list(clips.values()), audio="micro-wake-word")
    steps = np.abs(ours - FEATURE_SCALE * np.concatenate(list(original.values()))) * 255 / 26
    print(f"\nFeatures are {steps.mean():.2f} of an int8 step from the original's, on average.")

    rows = [["", "largest difference of a smoothed peak", "clips that fire", "in the original"]]
    for word in WAKE_WORDS:
        manifest = models / f"wake_word/{word}.json"
        pair, settings = sipnn_tools.convert(manifest).pair, json.loads(manifest.read_bytes())["micro"]
        mean = np.full(settings["sliding_window_size"], 1 / 255 / settings["sliding_window_size"])
        scores = [
            (streamed(pair, x).ravel(), expected[f"{word}.{name}"].ravel()) for name, x in clips.items()
        ]
        peaks = np.array([[np.convolve(each, mean, "valid").max() for each in both] for both in scores])
        fired = [np.array(list(clips))[each > settings["probability_cutoff"]] for each in peaks.T]
        named = [", ".join(sorted({name.rsplit("_", 2)[0] for name in each})[:3]) for each in fired]
        counts = [f"{len(each)}: {names}" for each, names in zip(fired, named, strict=True)]
        rows.append([word, f"{np.abs(np.diff(peaks)).max():.3f}", *counts])
    show(f"Wake words on {len(clips)} clips", rows)

    pair = sipnn_tools.convert(models / "tflite/micro_speech.tflite", audio="micro-speech").pair
    scores = {name: streamed(pair, x)[0] for name, x in clips.items() if name.endswith("_1000ms")}
    show("micro_speech", [[name, COMMANDS[y.argmax()], f"{y.max() / 256:.2f}"] for name, y in scores.items()])


if __name__ == "__main__":
    run_parts(__doc__, frames, listening, agreement)
