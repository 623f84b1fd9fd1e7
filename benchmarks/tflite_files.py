"""Published .tflite files, converted without options: their results, and their speed beside their ONNX twins.

python benchmarks/tflite_files.py [MODELS] [--only results|speed]
"""

from collections.abc import Callable, Iterator
from functools import cache
from pathlib import Path

import numpy as np
from command_line import print_tables
from PIL import Image
from run import BUILDS, first_sample, locked_runs

from sipnn_tools import convert
from sipnn_tools.conversion import Conversion
from sipnn_tools.host_runtime.net import HostNet, load_here

MLPERF = ("kws", "ic", "vww", "ad")
WORDS = ("silence", "unknown", "yes", "no")
Measure = Callable[[Path, str, HostNet], str]


@cache
def converted(path: Path) -> Conversion:
    return convert(path)


def from_reset(net: HostNet, samples: np.ndarray) -> np.ndarray:
    results = []
    for sample in samples:
        net.net.reset()
        results.append(net.predict([sample])[0])
    return np.array(results)


def labelled_samples(folder: Path) -> tuple[np.ndarray, np.ndarray]:
    test = np.load(folder / "test.npz")
    return (test["x"].astype(np.float32) - test["zero_point"]) * test["scale"], test["y"]


def run_bytes(net: HostNet, levels: np.ndarray) -> np.ndarray:
    """`levels` are the original's int8 inputs."""
    return net.decode(net.run([(levels.astype(int) + 128).astype(np.uint8).tobytes()])[0])


def features(models: Path, clip: str) -> np.ndarray:
    values = np.load(models / "speech" / "micro_features.npz")[clip].astype(int)
    return ((values * 256 + 333) // 666 - 128).clip(-128, 127)


def mlperf(models: Path, name: str, net: HostNet) -> str:
    samples, classes = labelled_samples(models / name)
    found, output = from_reset(net, samples), net.net.outputs[0]
    levels = np.load(models / name / "expected.npz")["int8_tflite"].reshape(found.shape).astype(int) + 128
    steps = f"{np.abs(found / output.scale + output.zero_point - levels).mean():.2f} steps apart on average"
    ours, theirs = (np.mean(each.argmax(1) == classes) for each in (found, levels))
    return steps if name == "ad" else f"top-1 {ours:.2%} (TFLite {theirs:.2%}); {steps}"


def digits(models: Path, _: str, net: HostNet) -> str:
    samples, classes = labelled_samples(models / "mnist")
    return f"top-1 {np.mean(from_reset(net, samples).argmax(1) == classes):.1%}"


def wake_word(models: Path, name: str, net: HostNet) -> str:
    expected, misses = np.load(models / "wake_word" / "expected.npz"), []
    for key in (key for key in expected if key.startswith(f"{name}.")):
        net.net.reset()
        frames = features(models, key.partition(".")[2])
        found = [run_bytes(net, frames[3 * step : 3 * step + 3])[0] for step in range(len(expected[key]))]
        misses.append(np.abs(found - expected[key] / 256))
    worst = max(each.mean() for each in misses)
    return (
        f"mean error {np.concatenate(misses).mean():.4f} over {len(misses)} clips; {worst:.4f} on the worst"
    )


def speech(models: Path, _: str, net: HostNet) -> str:
    clips = ("yes", "no", "silence", "noise")
    scores = [run_bytes(net, features(models, f"{clip}_1000ms")[::2][:49]) for clip in clips]
    heard = (f"{WORDS[each.argmax()]} {each.max():.3f}" for each in scores)
    return ", ".join(f"{clip}: {word}" for clip, word in zip(clips, heard, strict=True))


def person(models: Path, _: str, net: HostNet) -> str:
    scores = {
        name: run_bytes(net, np.asarray(Image.open(models / "tflite" / f"{name}.bmp")).view(np.int8))[1]
        for name in ("person", "no_person")
    }
    return ", ".join(f"{name}.bmp {score:.2f}" for name, score in scores.items())


FILES: dict[str, tuple[str, Measure | None]] = {
    **{name: (f"{name}/model_int8.tflite", mlperf) for name in MLPERF},
    **{name: (f"wake_word/{name}.tflite", wake_word) for name in ("hey_jarvis", "okay_nabu", "vad")},
    **{name: (f"tflite/{name}.tflite", digits) for name in ("mnist_lstm", "mnist_lstm_int8")},
    "micro_speech": ("tflite/micro_speech.tflite", speech),
    "person_detect": ("tflite/person_detect.tflite", person),
    **{name: (f"tflite/{name}.tflite", None) for name in ("dtln", "fomo_face_detection", "yolo_lc_192")},
}


def result_rows(models: Path) -> Iterator[list[str]]:
    yield ["file", "dtype", "arena", ".bin", "result"]
    for name, (file, measure) in FILES.items():
        made = converted(models / file)
        if measure:
            with load_here(made.pair) as net:
                result = measure(models, name, net)
        else:
            result = (
                f"on noise, mean error {made.accuracy.outputs[0].mean:.2g} from {made.accuracy.reference}"
            )
        yield [name, made.dtype, f"{made.arena_size:,}", f"{len(made.pair.bin):,}", result]


def speed_rows(models: Path) -> Iterator[list[str]]:
    cores = [core for core, (_, kind) in BUILDS.items() if kind == "compiled"]
    yield ["instructions (as a share of the ONNX twin's)", *cores]
    for name in MLPERF:
        counts = []
        for file in ("model_int8.tflite", "model_qdq.onnx"):
            with load_here(converted(models / name / file).pair) as net:
                data = first_sample(models / name, net)
                counts.append([min(locked_runs(net, data, *BUILDS[core])) for core in cores])
        yield [name, *(f"{ours:,} ({ours / twin:.3f})" for ours, twin in zip(*counts, strict=True))]


if __name__ == "__main__":
    print_tables(__doc__, results=result_rows, speed=speed_rows)
