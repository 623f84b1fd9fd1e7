"""Train a small network on photos/train, which has a folder of photos for each class. Write scene.onnx.

Without that folder, it first cuts views from scikit-learn's two photos, by the Flickr users danielbuechele
and vultilion (CC BY 2.0). photos/test gets other views of the same two photos, so it is an easy test.
"""

from pathlib import Path

import numpy as np
import onnx
from onnx import helper, numpy_helper
from PIL import Image, ImageEnhance, ImageOps
from sklearn.datasets import load_sample_image
from sklearn.decomposition import PCA
from sklearn.linear_model import LogisticRegression

PHOTOS = Path("photos")
SIDE, PATCH, FILTERS = 48, 4, 8
# For each class, photos with the area in which a view's centre may lie: left, top, right and bottom.
PLACES = {
    "background": [("china.jpg", (480, 70, 550, 350)), ("flower.jpg", (540, 70, 550, 350))],
    "flower": [("flower.jpg", (260, 180, 360, 290))],
    "tower": [("china.jpg", (150, 140, 230, 290))],
}


def cut_views() -> None:
    rng = np.random.default_rng(0)
    whole = {name: Image.fromarray(load_sample_image(name)) for name in ("china.jpg", "flower.jpg")}
    for part, count in (("train", 40), ("test", 10)):
        for label, places in PLACES.items():
            (PHOTOS / part / label).mkdir(parents=True)
            for index in range(count):
                name, area = places[index % len(places)]
                centre = rng.integers(area[:2], area[2:])
                half = rng.integers(12, 23) * np.array([4, 3])
                view = whole[name].resize((160, 120), box=(*(centre - half), *(centre + half)))
                view = ImageEnhance.Brightness(view).enhance(rng.uniform(0.6, 1.2))
                view.save(PHOTOS / part / label / f"{index}.jpg")


def pixels_of(path: Path) -> np.ndarray:
    """As the board will see it: the middle square, shrunk by averaging. From 0 to 1, channels first."""
    photo = ImageOps.exif_transpose(Image.open(path)).convert("RGB")
    return np.asarray(ImageOps.fit(photo, (SIDE, SIDE), Image.Resampling.BOX)).transpose(2, 0, 1) / 255


def train(images: np.ndarray, classes: list[str]) -> dict[str, np.ndarray]:
    """The filters are the patterns in which patches differ most, each with its negative."""
    cells = SIDE // PATCH
    patches = images.reshape(-1, 3, cells, PATCH, cells, PATCH).transpose(0, 2, 4, 1, 3, 5)
    patches = patches.reshape(len(images), cells * cells, -1)
    pca = PCA(FILTERS, random_state=0).fit(np.concatenate(patches))
    filters = pca.components_ / np.sqrt(pca.explained_variance_)[:, None]
    filters = np.concatenate([filters, -filters])
    bias = -filters @ pca.mean_
    features = np.maximum(patches @ filters.T + bias, 0).mean(1)
    last = LogisticRegression(C=10, max_iter=1000).fit(features, classes)
    weight, offset = last.coef_, last.intercept_
    if len(weight) == 1:  # for two classes, scikit-learn scores only the second
        weight, offset = np.concatenate([0 * weight, weight]), np.append(0, offset)
    return {"w1": filters.reshape(-1, 3, PATCH, PATCH), "b1": bias, "w2": weight, "b2": offset}


def as_onnx(weights: dict[str, np.ndarray]) -> onnx.ModelProto:
    node, value = helper.make_node, helper.make_tensor_value_info
    graph = helper.make_graph(
        [
            node("Conv", ["image", "w1", "b1"], ["patterns"], "conv", strides=[PATCH, PATCH]),
            node("Relu", ["patterns"], ["found"], "relu"),
            node("GlobalAveragePool", ["found"], ["shares"], "pool"),
            node("Flatten", ["shares"], ["flat"], "flatten"),
            node("Gemm", ["flat", "w2", "b2"], ["scores"], "dense", transB=1),
            node("Softmax", ["scores"], ["scene"], "softmax"),
        ],
        "scene",
        [value("image", onnx.TensorProto.FLOAT, [1, 3, SIDE, SIDE])],
        [value("scene", onnx.TensorProto.FLOAT, [1, len(weights["b2"])])],
        [numpy_helper.from_array(array.astype(np.float32), name) for name, array in weights.items()],
    )
    return helper.make_model(graph, ir_version=8, opset_imports=[helper.make_opsetid("", 17)])


def main() -> None:
    if not PHOTOS.exists():
        cut_views()
    paths = sorted(p for p in PHOTOS.glob("train/*/[!.]*") if p.suffix.lower() in (".jpg", ".jpeg", ".png"))
    classes = [path.parent.name for path in paths]
    labels = sorted(set(classes))
    if len(labels) < 2:
        raise SystemExit("photos/train needs a folder of JPEG or PNG photos for each of two or more classes")
    onnx.save(as_onnx(train(np.array([pixels_of(path) for path in paths]), classes)), "scene.onnx")
    Path("labels.txt").write_text("\n".join(labels) + "\n", "utf-8")
    print(f"Wrote scene.onnx and labels.txt, from {len(paths)} photos of {', '.join(labels)}")


if __name__ == "__main__":
    main()
