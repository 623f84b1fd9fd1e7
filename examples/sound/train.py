"""Train a model that tells the kinds of sound in `sounds/` apart, and write sounds.onnx and labels.txt.

Each subfolder is a class, of half-second WAV files. One is `background`. If there is no such folder, this
makes synthetic claps and whistles, and room.wav to try the model on. It all goes in the current folder.
"""

from collections import Counter
from pathlib import Path

import numpy as np
import onnx
import soundfile
import soxr
from onnx import helper, numpy_helper
from sklearn.neural_network import MLPClassifier

import sipnn_tools

RATE, FRAMES, BANDS = 16000, 25, 40
CLIP = (FRAMES + 1) * 320  # samples
SOUNDS = Path("sounds")
rng = np.random.default_rng(0)


def synthetic(kind: str, start: float, noise: float) -> np.ndarray:
    time = np.arange(CLIP) / RATE - start
    sound = np.zeros(CLIP)
    if kind == "clap":
        sound = rng.normal(size=CLIP) * np.exp(-np.abs(time) / rng.uniform(0.01, 0.03)) * (time > 0)
    if kind == "whistle":
        pitch, length = rng.uniform(1000, 2000) * (1 + rng.uniform(-0.5, 0.5) * time), rng.uniform(0.15, 0.25)
        sound = np.sin(2 * np.pi * pitch * time) * np.sin(np.pi * np.clip(time / length, 0, 1))
    return rng.uniform(1000, 6000) * sound + rng.normal(0, noise, CLIP)


def write(path: Path, samples: np.ndarray) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    soundfile.write(path, samples.clip(-32768, 32767).astype(np.int16), RATE)


def make_sounds() -> None:
    for kind in ("background", "clap", "whistle"):
        for index in range(40):
            write(SOUNDS / kind / f"{index}.wav", synthetic(kind, rng.uniform(0, 0.35), rng.uniform(20, 60)))
    scene = ["background"] * 2 + ["whistle"] + ["background"] * 2 + ["clap", "background"]
    write(Path("room.wav"), np.concatenate([synthetic(kind, 0.25, 40) for kind in scene]))


def read(path: Path) -> np.ndarray:
    """The half second round its loudest moment."""
    try:
        channels, rate = soundfile.read(path, always_2d=True)
    except soundfile.LibsndfileError as error:
        raise SystemExit(f"{path}: {error.error_string} Remove it, or export it again as WAV.") from None
    if len(channels) < rate / 100:
        raise SystemExit(f"{path} holds next to no sound. Remove it, or record it again.")
    samples = soxr.resample(channels[:, channels.std(0).argmax()], rate, RATE)  # one may be silent
    samples = np.pad(samples, (0, max(CLIP - len(samples), 0)), "reflect")
    start = np.clip(np.abs(samples).argmax() - CLIP // 2, 0, len(samples) - CLIP)
    return np.rint(32768 * samples[start : start + CLIP]).clip(-32768, 32767).astype(np.int16)


def examples(clips: np.ndarray, classes: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The front end adapts to what it has heard, so each clip also comes after some background."""
    backgrounds, x, y = clips[classes == "background"], [], []
    for before in (0, 3):
        earlier = backgrounds[rng.integers(len(backgrounds), size=(len(clips), before))]
        stream = np.hstack([earlier.reshape(len(clips), -1), clips])
        frames = sipnn_tools.features(stream, audio="micro-speech").reshape(len(clips), -1, BANDS)
        x.append(frames[:, -FRAMES:])
        y.append(classes)
    for start in range(5, 50, 10):  # while it is still adapting
        x.append(frames[::3, start : start + FRAMES])
        y.append(np.full(len(x[-1]), "background"))
    windows = np.concatenate(x)
    return np.hstack([windows.max(1), windows.mean(1)]), np.concatenate(y)


def as_onnx(model: MLPClassifier) -> onnx.ModelProto:
    node, value = helper.make_node, helper.make_tensor_value_info
    weights = dict(zip(("w1", "w2", "b1", "b2"), model.coefs_ + model.intercepts_, strict=True))
    if model.n_outputs_ == 1:  # of two classes, scikit-learn scores only the second
        weights |= {name: np.concatenate([0 * weights[name], weights[name]], -1) for name in ("w2", "b2")}
    graph = helper.make_graph(
        [
            node("ReduceMax", ["features"], ["loudest"], axes=[1], keepdims=0),
            node("ReduceMean", ["features"], ["usual"], axes=[1], keepdims=0),
            node("Concat", ["loudest", "usual"], ["bands"], axis=1),
            node("Gemm", ["bands", "w1", "b1"], ["hidden"]),
            node("Relu", ["hidden"], ["active"]),
            node("Gemm", ["active", "w2", "b2"], ["scores"]),
            node("Softmax", ["scores"], ["sound"]),
        ],
        "sounds",
        [value("features", onnx.TensorProto.FLOAT, [1, FRAMES, BANDS])],
        [value("sound", onnx.TensorProto.FLOAT, [1, len(model.classes_)])],
        [numpy_helper.from_array(array.astype(np.float32), name) for name, array in weights.items()],
    )
    return helper.make_model(graph, ir_version=8, opset_imports=[helper.make_opsetid("", 17)])


def main() -> None:
    if not SOUNDS.exists():
        make_sounds()
    paths = sorted(SOUNDS.glob("[!.]*/[!.]*.[wW][aA][vV]"))  # macOS leaves hidden files
    counts = Counter(path.parent.name for path in paths)
    if "background" not in counts or len(counts) < 2 or min(counts.values()) < 4:
        raise SystemExit(f"sounds/ needs 4 WAV files or more of background and of each class: {dict(counts)}")
    clips, classes = np.array([read(path) for path in paths]), np.array([path.parent.name for path in paths])
    unseen = np.arange(len(clips)) % 4 == 0
    model = MLPClassifier((16,), solver="lbfgs", alpha=10, max_iter=2000, tol=1e-3, random_state=0)
    model.fit(*examples(clips[~unseen], classes[~unseen]))
    score = model.score(*examples(clips[unseen], classes[unseen]))
    print(f"top-1 on held-out clips: {score:.0%}")
    onnx.save(as_onnx(model), "sounds.onnx")
    Path("labels.txt").write_text("\n".join(model.classes_) + "\n", "utf-8")


if __name__ == "__main__":
    main()
