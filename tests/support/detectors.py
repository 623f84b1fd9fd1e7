"""Made-up outputs of detectors, and the boxes that plain NumPy finds in them."""

import numpy as np

from sipnn_tools.decisions.heads import Head
from sipnn_tools.decisions.settings import detector_settings
from sipnn_tools.samples import Slot
from support.echoes import echo_pair
from support.onnx_models import Model

WIDTH, HEIGHT, CLASSES = 320, 256, 3
ANCHORS = np.array([[0.3, 0.5], [1.2, 0.9]])
COLUMNS, ROWS = 5, 4


def sigmoid(x):
    return 1 / (1 + np.exp(-x))


def made_up(name, rng, extent):
    """A table of cells and their channels."""
    if name == "fomo":
        return rng.dirichlet([3, 1, 1], ROWS * COLUMNS)
    if name == "yolo-v2":
        return rng.normal(0, [1, 1, 0.5, 0.5, 2, 2, 2, 2] * 2, (ROWS * COLUMNS, 16))
    boxes = np.hstack([rng.random((60, 2)), rng.uniform(0.2, 0.6, (60, 2))]) * (2 * extent)
    return np.hstack([boxes, rng.random((60, CLASSES + (name == "yolo-v5")))])


def grid_candidates(grid, anchors):
    extent = np.array(grid.shape[1::-1])
    cells = np.stack(np.meshgrid(*map(np.arange, extent)), 2)[:, :, None]
    t = grid.reshape(*grid.shape[:2], len(anchors), -1).astype(float)
    shares = np.exp(t[..., 5:]) / np.exp(t[..., 5:]).sum(3, keepdims=True)
    parts = (cells + sigmoid(t[..., :2])) / extent, anchors * np.exp(t[..., 2:4]) / extent
    return [each.reshape(-1, each.shape[3]) for each in (*parts, sigmoid(t[..., 4:5]) * shares)]


def candidates(name, table, extent):
    """Centres and sizes as fractions of the input, and each class's score."""
    cells = np.stack(np.divmod(np.arange(ROWS * COLUMNS), COLUMNS)[::-1], 1)
    if name == "fomo":
        grid = np.pad(table.reshape(ROWS, COLUMNS, -1), [(1, 1), (1, 1), (0, 0)])
        around = np.lib.stride_tricks.sliding_window_view(grid, (3, 3), (0, 1)).reshape(len(table), -1, 9)
        best = table[:, 1:].argmax(1) + 1
        scores = table * (around.argmax(2) == 4) * (np.arange(CLASSES) == best[:, None])
        return (cells + 0.5) / extent, np.ones_like(cells) / extent, scores
    if name == "yolo-v2":
        return grid_candidates(table.reshape(ROWS, COLUMNS, -1), ANCHORS)
    scores = table[:, 4:] if name == "yolo-v8" else table[:, 4:5] * table[:, 5:]
    return table[:, :2] / extent, table[:, 2:4] / extent, scores


def plain_boxes(centres, sizes, scores, threshold=0.3, overlap=0.3, most=20, pixels=(WIDTH, HEIGHT)):
    lows, highs, kept = centres - sizes / 2, centres + sizes / 2, []

    def shared(a, b):
        both = (np.minimum(highs[a], highs[b]) - np.maximum(lows[a], lows[b])).clip(0).prod()
        return both / (sizes[a].prod() + sizes[b].prod() - both)

    for at in np.argsort(-scores.max(1), kind="stable"):
        rivals = [other for other in kept if scores[other].argmax() == scores[at].argmax()]
        if scores[at].max() > threshold and all(shared(at, other) <= overlap for other in rivals):
            kept.append(at)
    lows, highs = (each.clip(0, 1) * pixels for each in (lows, highs))
    return [
        [*lows[at], *(highs - lows)[at], *(highs + lows)[at] / 2, scores[at].argmax(), scores[at].max()]
        for at in kept[:most]
    ]


def case(name, extent, storage, first, planes=False, seed=0):
    """A pair, its output's bytes and the boxes that they hold."""
    table = made_up(name, np.random.default_rng(seed), extent)
    stored = table.T if first != planes else table
    grid = {}
    if storage != "float32":
        axis = 0 if storage == "scales" else None
        scale = np.float32(np.ptp(np.vstack([stored, 0 * stored]), axis) / 250)
        zero_point = np.round(-np.minimum(stored.min(axis), 0) / scale).astype(int)
        levels = np.round(stored / scale + zero_point)
        stored = (levels - zero_point) * scale
        grid = {"scale": tuple(np.ravel(scale).tolist()), "zero_point": tuple(np.ravel(zero_point).tolist())}
        table = stored.T if first != planes else stored
    cells = (COLUMNS, ROWS) if len(table) == ROWS * COLUMNS else (len(table), 1)
    anchors = ANCHORS.ravel().tolist() if name == "yolo-v2" else []
    head = Head(name, cells, extent, CLASSES, first, "", name == "fomo", anchors)
    settings = detector_settings(head, Slot("x", (HEIGHT, WIDTH, 3)), None)
    pair = echo_pair(stored.shape, planes=stored.shape[1] if planes else 1, **grid, **settings)
    data = levels.astype(np.uint8) if grid else stored.astype("<f4")
    return pair, data.tobytes(), plain_boxes(*candidates(name, table, extent))


CASES = [
    ("fomo", (COLUMNS, ROWS), "uint8", False),
    ("fomo", (COLUMNS, ROWS), "float32", True),
    ("yolo-v2", (COLUMNS, ROWS), "uint8", True, True),
    ("yolo-v2", (COLUMNS, ROWS), "float32", True),
    ("yolo-v5", (WIDTH, HEIGHT), "scales", False),
    ("yolo-v5", (1, 1), "float32", False),
    ("yolo-v8", (WIDTH, HEIGHT), "float32", True),
    ("yolo-v8", (1, 1), "uint8", True),
]


def random_detector(seed):
    """A pair whose output is its input, bytes for that, and the boxes that `plain_boxes` finds in them."""
    return case(*CASES[seed % len(CASES)], seed=seed)


def giving(output, folder):
    """An ONNX file that takes a picture, and gives about this output whatever that shows."""
    m = Model()
    mean = m.ReduceMean(m.input(1, 3, HEIGHT // 8, WIDTH // 8), [2, 3], keepdims=0)
    flat = m.Gemm(mean, m.weights(3, output.size) * 1e-4, output.astype(np.float32).ravel())
    m.Reshape(flat, [1, *output.shape], outputs=["found"])
    return m.save(folder)
