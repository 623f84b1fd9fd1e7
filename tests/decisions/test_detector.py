"""The board's boxes against plain NumPy, for outputs that the tests make up."""

import math
from collections import namedtuple
from dataclasses import astuple

import numpy as np
import pytest

import sipnn
from sipnn_tools.board.connection import DeviceError, connect
from sipnn_tools.compiler.jit import runtime
from sipnn_tools.decisions.deciding import Box
from sipnn_tools.decisions.heads import Head
from sipnn_tools.decisions.settings import detector_settings
from sipnn_tools.samples import Slot
from support.device import deployed, save
from support.echoes import echo_pair
from support.interpreters import require

WIDTH, HEIGHT, CLASSES = 320, 256, 3
ANCHORS = np.array([[0.3, 0.5], [1.2, 0.9]])
COLUMNS, ROWS = 5, 4
Found = namedtuple("Found", "left top width height x y index score")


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
        t = table.reshape(len(cells), 2, -1)
        shares = np.exp(t[..., 5:]) / np.exp(t[..., 5:]).sum(2, keepdims=True)
        parts = (cells[:, None] + sigmoid(t[..., :2])) / extent, ANCHORS * np.exp(t[..., 2:4]) / extent
        return [each.reshape(2 * len(cells), -1) for each in (*parts, sigmoid(t[..., 4:5]) * shares)]
    scores = table[:, 4:] if name == "yolo-v8" else table[:, 4:5] * table[:, 5:]
    return table[:, :2] / extent, table[:, 2:4] / extent, scores


def plain_boxes(centres, sizes, scores, threshold=0.3, overlap=0.3, most=20):
    lows, highs, kept = centres - sizes / 2, centres + sizes / 2, []

    def shared(a, b):
        both = (np.minimum(highs[a], highs[b]) - np.maximum(lows[a], lows[b])).clip(0).prod()
        return both / (sizes[a].prod() + sizes[b].prod() - both)

    for at in np.argsort(-scores.max(1), kind="stable"):
        rivals = [other for other in kept if scores[other].argmax() == scores[at].argmax()]
        if scores[at].max() > threshold and all(shared(at, other) <= overlap for other in rivals):
            kept.append(at)
    lows, highs = (each.clip(0, 1) * (WIDTH, HEIGHT) for each in (lows, highs))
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


def found_here(pair, data, folder, package=sipnn, **arguments):
    with package.load(save(pair, folder)) as net:
        net.outputs[0].data[:] = data
        find = package.Detector(net, **{"threshold": 0.3, "overlap": 0.3, "most": 20} | arguments)
        return [Found(*astuple(Box.of(box))) for box in find()]


@pytest.mark.parametrize("arguments", CASES, ids=str)
def test_boxes_are_those_of_plain_numpy(arguments, tmp_path):
    for seed in range(3):
        pair, data, expected = case(*arguments, seed=seed)
        found = found_here(pair, data, tmp_path)
        assert found == found_here(pair, data, tmp_path, runtime())
        assert len(found) == len(expected) > 1
        assert (np.abs(np.subtract(found, expected)) <= [1.2] * 6 + [0, 0.001]).all()


def test_a_crowd_leaves_the_best(tmp_path):
    pair, data, expected = case("yolo-v8", (1, 1), "float32", True)
    assert np.allclose(found_here(pair, data, tmp_path, most=2), expected[:2], atol=1.2)
    assert len(found_here(pair, data, tmp_path, overlap=1, threshold=0, most=100)) == 60
    assert found_here(pair, data, tmp_path, threshold=1) == []


def test_a_flat_top_is_one_peak(tmp_path):
    pair, _, _ = case("fomo", (COLUMNS, ROWS), "float32", False)
    cells = np.zeros((ROWS, COLUMNS, CLASSES), "<f4")
    cells[:2, :2, 1] = cells[3, 4, 1] = cells[3, 3, 2] = 1
    found = found_here(pair, cells.tobytes(), tmp_path)
    assert [(box.x, box.y, box.index) for box in found] == [(32, 32, 1), (224, 224, 2), (288, 224, 1)]


@pytest.mark.parametrize("arguments", CASES[1::2], ids=str)
def test_any_bits_give_boxes_inside_the_picture(arguments, tmp_path):
    pair, data, _ = case(*arguments)
    for seed in range(10):
        noise = np.random.default_rng(seed).bytes(len(data))
        found = found_here(pair, noise, tmp_path)
        assert found == found_here(pair, noise, tmp_path, runtime())
        for box in found:
            assert 0 <= box.left <= box.left + box.width <= WIDTH and 0.3 < box.score <= 1
            assert 0 <= box.top <= box.top + box.height <= HEIGHT and 0 <= box.index < CLASSES


@pytest.mark.parametrize(
    "change",
    [
        {"grid": [6, 4]},
        {"grid": [-5, -4]},
        {"classes": 3.0},
        {"background": 3},
        {"head": "ssd"},
        {"extent": [0, 4]},
        {"area": [0, 0, 1]},
        {"area": None},
    ],
    ids=str,
)
def test_settings_that_do_not_describe_the_output_are_refused(change, tmp_path):
    head = Head("fomo", (5, 4), (5, 4), 3, False, "")
    stored = detector_settings(head, Slot("x", (HEIGHT, WIDTH, 3)), None)["detector"]
    with pytest.raises(sipnn.DamagedModelError):
        found_here(echo_pair((4, 5, 3), detector=stored | change), bytes(240), tmp_path)


@pytest.mark.parametrize("wrong", [{"threshold": 50}, {"overlap": -1}, {"threshold": math.nan}, {"most": 0}])
def test_bad_arguments_are_refused(wrong, tmp_path):
    with pytest.raises(ValueError, match=f"{next(iter(wrong))} is a"):
        found_here(*case(*CASES[0])[:2], tmp_path, **wrong)


def test_a_model_without_a_head_is_told_the_remedy(tmp_path):
    pair = echo_pair((4, 5, 3))
    with pytest.raises(ValueError, match="converted with --detector"):
        found_here(pair, bytes(240), tmp_path)
    board = connect(require("unix"), deployed("unix", {"m": pair}, "bytecode"))
    with board as device, pytest.raises(DeviceError, match="convert with --detector"):
        device.exec("import sipnn; sipnn.Detector")


_FIND = """
import micropython, sipnn

def find(stem):
    with sipnn.load(stem + ".param") as net, open(stem + ".raw", "rb") as file:
        file.readinto(net.outputs[0].data)
        find, total = sipnn.Detector(net, threshold=0.3, overlap=0.3, most=20), 0
        micropython.heap_lock()
        for b in find():
            total += b.left + b.top + b.width + b.height + b.x + b.y + b.index
        micropython.heap_unlock()
        print([(b.left, b.top, b.width, b.height, b.x, b.y, b.index, round(b.score * 32768)) for b in find()])
"""


def check_a_board(on, kind, folder):
    cases = [case(*arguments) for arguments in CASES]
    files = deployed(on, {str(index): pair for index, (pair, _, _) in enumerate(cases)}, kind)
    with connect(on, files | {f"{index}.raw": data for index, (_, data, _) in enumerate(cases)}) as device:
        device.exec(_FIND)
        for index, (pair, data, _) in enumerate(cases):
            here = [(*box[:7], box.score * 32768) for box in found_here(pair, data, folder)]
            assert eval(device.exec(f"find('{index}')")) == here


@pytest.mark.slow
def test_every_core_finds_the_same_boxes(interpreter, tmp_path):
    check_a_board(interpreter, None, tmp_path)


@pytest.mark.parametrize("kind", ["viper", "bytecode"])
def test_the_slower_kernels_find_the_same_boxes(kind, tmp_path):
    check_a_board(require("qemu-m0"), kind, tmp_path)
