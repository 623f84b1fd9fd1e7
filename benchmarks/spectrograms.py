"""Log-mel and MFCC front ends: their instructions, and how well they agree with the libraries.

python benchmarks/spectrograms.py [MODELS] [--only speed|keywords|libraries|inside] [--on BOARD ...]
"""

import sys
import tempfile
from pathlib import Path

import numpy as np
from command_line import run_parts
from sound import LISTEN, show

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))

import sipnn_tools
from sipnn_tools.board.connection import connect
from sipnn_tools.program import Port, Program
from sipnn_tools.samples import Slot
from sipnn_tools.sensors.attaching import attached
from sipnn_tools.sensors.choice import front_end
from sipnn_tools.sensors.front_end import SensorOptions
from support.device import deployed, make_pair
from support.onnx_models import Model
from support.sounds import speech
from support.spectrograms import CLIP, LIBRARY_CASES, saved, spoken_words, stft_model

FORTY_BANDS = 'convention = "librosa"\nsr = 16000\nhop_length = 160\nn_mels = 40\n'
# The settings, the model's frames and values, and --stride.
FRONT_ENDS = {
    "mlperf-kws": ("mlperf-kws", 49, 10, None),
    "mlperf-kws, --stride 7": ("mlperf-kws", 49, 10, 7),
    "40 bands every 10 ms, n_fft = 512": (FORTY_BANDS + "n_fft = 512", 101, 40, None),
    "40 bands every 10 ms, n_fft = 400": (FORTY_BANDS + "n_fft = 400", 101, 40, None),
}


def speed(models: Path, boards: list[str]) -> None:
    sound, pairs, seconds = speech(models, "yes_1000ms"), {}, []
    for index, (audio, frames, values, stride) in enumerate(FRONT_ENDS.values()):
        front = front_end(SensorOptions(audio=audio, stride=stride), Slot("features", (1, frames, values)))
        feed = Port("features", "features", (frames, values), "", 1, (0.6,), (200,))
        pairs[str(index)] = make_pair(attached(front, Program([], [feed], [feed])))
        seconds.append(len(sound) // front.shape[0] * front.seconds_a_run)
    rows = [[name] for name in FRONT_ENDS]
    for on in boards:
        with connect(on, deployed(on, pairs) | {"sound.raw": sound.tobytes()}) as device:
            for row, stem, heard in zip(rows, pairs, seconds, strict=True):
                device.reset()
                total = int(device.exec(f"{LISTEN}listen({stem!r}, False)"))
                row.append(f"{total / heard / 1e6:.2f}")
    show("Millions of instructions for a second, from samples to the model's bytes", [["", *boards], *rows])


def keywords(models: Path, _: list[str]) -> None:
    seconds, classes = spoken_words(models)
    rows = []
    with tempfile.TemporaryDirectory() as folder:
        for name in ("model_int8.tflite", "model.onnx"):
            dtype = "fp32" if name.endswith("onnx") else None
            sipnn_tools.convert(models / "kws" / name, Path(folder, "kws"), audio="mlperf-kws", dtype=dtype)
            scores = sipnn_tools.run(Path(folder, "kws.param"), seconds).values
            rows.append([name, f"{(scores.argmax(1) == classes).sum()} of {len(classes)}"])
    show("Words that kws names from their samples", rows)


def libraries(*_: object) -> None:
    rows = [["", "n_fft", "values", "their range", "mean error", "largest"]]
    with tempfile.TemporaryDirectory() as folder:
        for case in LIBRARY_CASES:
            found = sipnn_tools.features(CLIP, audio=saved(folder, case.whole_clip))
            error, settings = np.abs(found - case.expected.ravel()), case.settings
            figures = f"{np.ptp(case.expected):.0f}", f"{error.mean():.4f}", f"{error.max():.3f}"
            kind = "MFCC" if settings.n_mfcc else settings.log
            rows.append([settings.convention, str(settings.n_fft), kind, *figures])
    show("Against each library's stored output", rows)


def inside(*_: object) -> None:
    stft_model(model := Model(), 2048, 512, 256)
    with tempfile.TemporaryDirectory() as folder:
        pair = sipnn_tools.convert(model.save(Path(folder)), dtype="fp32").pair
    print(f"\nAn STFT of 512 samples makes a .bin of {len(pair.bin):,} bytes.")


if __name__ == "__main__":
    run_parts(__doc__, speed, keywords, libraries, inside)
