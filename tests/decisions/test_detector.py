"""The board's boxes against plain NumPy, for outputs that the tests make up."""

import math
from collections import namedtuple
from dataclasses import astuple

import numpy as np
import pytest

import sipnn
from sipnn_tools.board.connection import DeviceError, connect
from sipnn_tools.board.profiles import load_board
from sipnn_tools.compiler.jit import runtime
from sipnn_tools.decisions.deciding import Box
from sipnn_tools.decisions.heads import Head
from sipnn_tools.decisions.settings import detector_settings
from sipnn_tools.deploy.runtime import runtime_with
from sipnn_tools.host_runtime.model_files import read_model
from sipnn_tools.packaging.variant import Variant
from sipnn_tools.samples import Slot
from support.detectors import CASES, CLASSES, COLUMNS, HEIGHT, ROWS, WIDTH, case
from support.device import deployed, save
from support.echoes import echo_pair
from support.interpreters import require

Found = namedtuple("Found", "left top width height x y index score")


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


def test_many_copies_of_one_box_do_not_hide_a_weaker_one(tmp_path):
    table = np.tile(np.float32([0.25, 0.25, 0.2, 0.2, 0.9]), (300, 1))
    table[:100, 4] = np.linspace(0.8, 1, 100)
    table[-1] = 0.75, 0.5, 0.1, 0.1, 0.4
    head = Head("yolo-v8", (300, 1), (1, 1), 1, False, "")
    pair = echo_pair((300, 5), **detector_settings(head, Slot("x", (HEIGHT, WIDTH, 3)), None))
    for package in (sipnn, runtime()):
        found = found_here(pair, table.tobytes(), tmp_path, package, most=2)
        assert np.allclose([(box.x, box.y) for box in found], [(80, 64), (240, 128)], atol=1)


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


@pytest.mark.parametrize(
    "wrong", [{"threshold": 50}, {"overlap": -1}, {"threshold": math.nan}, {"most": 0}, {"most": 101}]
)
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


def test_only_a_model_with_a_head_brings_the_detector_and_it_then_stays(tmp_path):
    variant = Variant(load_board("pico").cpu, chosen="bytecode")
    plain = read_model(save(echo_pair((4,)), tmp_path, "plain"))
    finder = read_model(save(case(*CASES[0])[0], tmp_path, "finder"))

    def after(model, installed, params):
        files = runtime_with(model, variant, [installed], params)
        return {path.removeprefix("sipnn/"): data for path, data in files.items()}

    assert not [path for path in after(plain, {}, []) if "detect" in path]
    first = after(finder, {}, [])
    needed = {path for path in first if "detect" in path}
    assert len(needed) == 2 and needed <= after(plain, first, ["finder.param"]).keys()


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
