"""Train a forest and a small network on `recordings/`, and write forest.onnx, network.onnx and labels.txt.

Each subfolder is a class, of tables as record.py prints them. One is `idle`. If there is no such folder, this
makes synthetic movements, and session.csv to try the models on. It all goes in the current folder.
"""

from pathlib import Path

import numpy as np
import onnx
from numpy.lib.stride_tricks import sliding_window_view
from onnx import helper, numpy_helper
from skl2onnx import to_onnx
from sklearn.ensemble import RandomForestClassifier

import sipnn_tools

RECORDINGS = Path("recordings")
RATE, ONE_G = 100, 8192  # steps a second, and what the sensor gives for 1 g
WINDOW, STRIDE, FEATURES = 100, 20, "mean,std,bands4"
FILTERS, TAPS, HOP, HIDDEN = 16, 10, 5, 32
EPOCHS, BATCH, LEARNING_RATE = 40, 32, 0.01
# Turns a second, and g along x, y and z.
MOVES = {"circle": (1.2, (0.6, 0.6, 0)), "idle": (1, (0, 0, 0)), "shake": (5, (1.5, 0.2, 0.3))}

Weights = dict[str, np.ndarray]


def synthetic(move: str, seconds: int, rng: np.random.Generator) -> np.ndarray:
    pace, reach = MOVES[move]
    angle = 2 * np.pi * (pace * rng.uniform(0.8, 1.2) * np.arange(seconds * RATE) / RATE + rng.random())
    swing = np.sin(angle[:, None] + (0, np.pi / 2, 0)) * reach * rng.uniform(0.6, 1.3)
    gravity = rng.normal((0, 0, 1), 0.1)
    return np.int16((swing + gravity + rng.normal(0, 0.04, swing.shape)) * ONE_G) & ~15


def make_recordings() -> None:
    rng = np.random.default_rng(0)
    tables = {RECORDINGS / move / f"{n}.csv": synthetic(move, 10, rng) for move in MOVES for n in range(8)}
    session = [synthetic(move, 3, rng) for move in ("idle", "shake", "idle", "circle", "idle")]
    for path, steps in (tables | {Path("session.csv"): np.concatenate(session)}).items():
        path.parent.mkdir(parents=True, exist_ok=True)
        np.savetxt(path, steps, "%d", ",", header="x,y,z", comments="")


def windows_of(recordings, classes, window: int, stride: int) -> tuple[np.ndarray, np.ndarray]:
    """[windows, steps, channels], in the order of the rows of `sipnn_tools.features`, and their classes."""
    each = [sliding_window_view(steps, window, 0)[::stride].swapaxes(1, 2) for steps in recordings]
    return np.concatenate(each), np.repeat(classes, [len(windows) for windows in each])


def forest_as_onnx(forest: RandomForestClassifier) -> onnx.ModelProto:
    return to_onnx(forest, np.zeros((1, forest.n_features_in_), np.float32))


def forward(w: Weights, windows: np.ndarray) -> tuple[np.ndarray, ...]:
    """A Conv1d, its mean over time, and two dense layers. The last result is each class's chance."""
    patches = sliding_window_view(windows, TAPS, 1)[:, ::HOP]
    found = np.maximum(np.tensordot(patches, w["w1"], ((2, 3), (1, 2))) + w["b1"], 0)
    hidden = np.maximum(found.mean(1) @ w["w2"] + w["b2"], 0)
    scores = hidden @ w["w3"] + w["b3"]
    odds = np.exp(scores - scores.max(1, keepdims=True))
    return patches, found, hidden, odds / odds.sum(1, keepdims=True)


def gradients(w: Weights, windows: np.ndarray, classes: np.ndarray) -> Weights:
    """Of the mean cross-entropy."""
    patches, found, hidden, chances = forward(w, windows)
    d_scores = (chances - np.eye(chances.shape[1])[classes]) / len(windows)
    d_hidden = d_scores @ w["w3"].T * (hidden > 0)
    d_found = (d_hidden @ w["w2"].T)[:, None] * (found > 0) / found.shape[1]
    return {
        "w1": np.tensordot(d_found, patches, ((0, 1), (0, 1))),
        "b1": d_found.sum((0, 1)),
        "w2": found.mean(1).T @ d_hidden,
        "b2": d_hidden.sum(0),
        "w3": hidden.T @ d_scores,
        "b3": d_scores.sum(0),
    }


def train_network(windows: np.ndarray, classes: np.ndarray) -> Weights:
    """By RMSprop."""
    rng, count = np.random.default_rng(0), classes.max() + 1
    shapes = {"w1": (FILTERS, windows.shape[2], TAPS), "w2": (FILTERS, HIDDEN), "w3": (HIDDEN, count)}
    w = {name: rng.normal(0, 0.25, shape) for name, shape in shapes.items()}
    w |= {"b1": np.zeros(FILTERS), "b2": np.zeros(HIDDEN), "b3": np.zeros(count)}
    power = dict.fromkeys(w, 0.0)
    for epoch in range(EPOCHS):
        for batch in np.array_split(rng.permutation(len(windows)), len(windows) // BATCH + 1):
            for name, gradient in gradients(w, windows[batch], classes[batch]).items():
                power[name] = 0.9 * power[name] + 0.1 * gradient**2
                w[name] -= LEARNING_RATE * (1 - epoch / EPOCHS) * gradient / (np.sqrt(power[name]) + 1e-6)
    return w


def network_as_onnx(w: Weights, window: int) -> onnx.ModelProto:
    """With the channels first, as PyTorch would export it."""
    node, value = helper.make_node, helper.make_tensor_value_info
    graph = helper.make_graph(
        [
            node("Conv", ["steps", "w1", "b1"], ["conv"], strides=[HOP]),
            node("Relu", ["conv"], ["found"]),
            node("ReduceMean", ["found"], ["mean"], axes=[2], keepdims=0),
            node("Gemm", ["mean", "w2", "b2"], ["dense"]),
            node("Relu", ["dense"], ["hidden"]),
            node("Gemm", ["hidden", "w3", "b3"], ["scores"]),
            node("Softmax", ["scores"], ["move"]),
        ],
        "moves",
        [value("steps", onnx.TensorProto.FLOAT, [1, w["w1"].shape[1], window])],
        [value("move", onnx.TensorProto.FLOAT, [1, len(w["b3"])])],
        [numpy_helper.from_array(array.astype(np.float32), name) for name, array in w.items()],
    )
    return helper.make_model(graph, ir_version=8, opset_imports=[helper.make_opsetid("", 17)])


def main() -> None:
    if not RECORDINGS.exists():
        make_recordings()
    paths = sorted(RECORDINGS.glob("*/*.csv"))
    recordings = [np.loadtxt(path, int, delimiter=",", skiprows=1) for path in paths]
    labels, answers = np.unique([path.parent.name for path in paths], return_inverse=True)
    windows, classes = windows_of(recordings, answers, WINDOW, STRIDE)
    # Windows overlap, so whole recordings are held out: each fourth.
    held = windows_of(recordings, np.arange(len(paths)) % 4 == 0, WINDOW, STRIDE)[1]

    rows = sipnn_tools.features(recordings, features=FEATURES, window=WINDOW, stride=STRIDE)
    forest = RandomForestClassifier(10, random_state=0).fit(rows[~held], labels[classes[~held]])
    onnx.save(forest_as_onnx(forest), "forest.onnx")
    print(f"forest: {forest.score(rows[held], labels[classes[held]]):.1%} of {held.sum()} held-out windows")

    w = train_network(windows[~held] / ONE_G, classes[~held])
    onnx.save(network_as_onnx(w, WINDOW), "network.onnx")
    print(f"network: {np.mean(forward(w, windows[held] / ONE_G)[-1].argmax(1) == classes[held]):.1%}")
    Path("labels.txt").write_text("\n".join(labels) + "\n", encoding="utf-8")


if __name__ == "__main__":
    main()
