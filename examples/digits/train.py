"""Train a small CNN on scikit-learn's digits, and write digits.onnx and its samples beside this file.

The digits are "Optical Recognition of Handwritten Digits" by E. Alpaydin and C. Kaynak, from the UCI Machine
Learning Repository (CC BY 4.0).
"""

from pathlib import Path

import numpy as np
import onnx
from onnx import helper, numpy_helper
from PIL import Image
from sklearn.datasets import load_digits
from sklearn.model_selection import train_test_split

HERE = Path(__file__).parent
NAMES = ["zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine"]
SHAPES = {"w1": (8, 1, 3, 3), "b1": (8,), "w2": (16, 8, 3, 3), "b2": (16,), "w3": (10, 256), "b3": (10,)}
EPOCHS, BATCH, RATE, MOMENTUM = 30, 32, 0.03, 0.9

Weights = dict[str, np.ndarray]


def windows(images: np.ndarray, stride: int) -> np.ndarray:
    """Every 3x3 window of the padded images, as [sample, channel, y, x, 3, 3]."""
    padded = np.pad(images, ((0, 0), (0, 0), (1, 1), (1, 1)))
    return np.lib.stride_tricks.sliding_window_view(padded, (3, 3), (2, 3))[:, :, ::stride, ::stride]


def convolve(images: np.ndarray, weight: np.ndarray, bias: np.ndarray, stride: int) -> np.ndarray:
    return (
        np.einsum("ncyxij,ocij->noyx", windows(images, stride), weight, optimize=True) + bias[:, None, None]
    )


def forward(w: Weights, images: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    first = np.maximum(convolve(images, w["w1"], w["b1"], 1), 0)
    second = np.maximum(convolve(first, w["w2"], w["b2"], 2), 0)
    scores = second.reshape(len(images), -1) @ w["w3"].T + w["b3"]
    odds = np.exp(scores - scores.max(1, keepdims=True))
    return first, second, odds / odds.sum(1, keepdims=True)


def gradients(w: Weights, images: np.ndarray, classes: np.ndarray) -> Weights:
    """Of the mean cross-entropy."""
    first, second, chances = forward(w, images)
    d_scores = (chances - np.eye(10)[classes]) / len(images)
    d_second = (d_scores @ w["w3"]).reshape(second.shape) * (second > 0)
    d_padded = np.zeros((len(images), 8, 10, 10))
    for i, j in np.ndindex(3, 3):
        d_padded[:, :, i : i + 8 : 2, j : j + 8 : 2] += np.einsum(
            "noyx,oc->ncyx", d_second, w["w2"][..., i, j]
        )
    d_first = d_padded[:, :, 1:-1, 1:-1] * (first > 0)
    return {
        "w1": np.einsum("noyx,ncyxij->ocij", d_first, windows(images, 1), optimize=True),
        "b1": d_first.sum((0, 2, 3)),
        "w2": np.einsum("noyx,ncyxij->ocij", d_second, windows(first, 2), optimize=True),
        "b2": d_second.sum((0, 2, 3)),
        "w3": d_scores.T @ second.reshape(len(images), -1),
        "b3": d_scores.sum(0),
    }


def train(images: np.ndarray, classes: np.ndarray) -> Weights:
    rng = np.random.default_rng(0)
    w = {
        name: rng.normal(0, np.sqrt(2 / np.prod(shape[1:])), shape) if shape[1:] else np.zeros(shape)
        for name, shape in SHAPES.items()
    }
    speed = {name: np.zeros(shape) for name, shape in SHAPES.items()}
    for epoch in range(EPOCHS):
        for batch in np.array_split(rng.permutation(len(images)), len(images) // BATCH):
            for name, gradient in gradients(w, images[batch], classes[batch]).items():
                speed[name] = MOMENTUM * speed[name] + gradient
                w[name] -= RATE * (1 - epoch / EPOCHS) * speed[name]
    return w


def as_onnx(w: Weights) -> onnx.ModelProto:
    node, value = helper.make_node, helper.make_tensor_value_info
    graph = helper.make_graph(
        [
            node("Conv", ["image", "w1", "b1"], ["c1"], "conv1", pads=[1] * 4),
            node("Relu", ["c1"], ["r1"], "relu1"),
            node("Conv", ["r1", "w2", "b2"], ["c2"], "conv2", pads=[1] * 4, strides=[2, 2]),
            node("Relu", ["c2"], ["r2"], "relu2"),
            node("Flatten", ["r2"], ["flat"], "flatten"),
            node("Gemm", ["flat", "w3", "b3"], ["scores"], "dense", transB=1),
            node("Softmax", ["scores"], ["digit"], "softmax"),
        ],
        "digits",
        [value("image", onnx.TensorProto.FLOAT, ["batch", 1, 8, 8])],
        [value("digit", onnx.TensorProto.FLOAT, ["batch", 10])],
        [numpy_helper.from_array(array.astype(np.float32), name) for name, array in w.items()],
    )
    return helper.make_model(
        graph,
        ir_version=8,
        opset_imports=[helper.make_opsetid("", 17)],
        producer_name="sipnn examples/digits/train.py",
        doc_string="Reads a handwritten digit of 8x8 pixels, from 0 (paper) to 1 (ink).",
    )


def main() -> None:
    digits = load_digits()
    images = (digits.images[:, None] / 16).astype(np.float32)
    seen, unseen, seen_classes, classes = train_test_split(images, digits.target, random_state=0)
    w = train(seen, seen_classes)
    print(
        f"top-1 on {len(unseen)} held-out digits: {np.mean(forward(w, unseen)[2].argmax(1) == classes):.1%}"
    )
    onnx.save(as_onnx(w), HERE / "digits.onnx")
    np.save(HERE / "calibration.npy", seen[:100])
    header = ",".join([*(f"p{index}" for index in range(64)), "label"])
    table = np.column_stack([unseen.reshape(-1, 64), classes])[:50]
    np.savetxt(HERE / "test.csv", table, "%g", ",", header=header, comments="")
    Image.fromarray(np.rint(unseen[classes == 7][0, 0] * 255).astype(np.uint8)).save(HERE / "seven.png")
    (HERE / "labels.txt").write_text("\n".join(NAMES) + "\n")


if __name__ == "__main__":
    main()
