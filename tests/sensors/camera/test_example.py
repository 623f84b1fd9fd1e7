"""examples/camera, from its training to its decisions."""

import runpy
from contextlib import chdir

import numpy as np
import pytest
from PIL import Image

import sipnn_tools
from sipnn_tools.board.connection import connect
from sipnn_tools.sensors.camera.formats import to_frame
from support.boards import ROOT
from support.device import deployed

EXAMPLE = ROOT / "examples/camera"
PLAY = """
import ov7670
try:
    import example
except EOFError:
    pass
"""

pytestmark = pytest.mark.slow


def trained(folder):
    with chdir(folder):
        runpy.run_path(str(EXAMPLE / "train.py"), run_name="__main__")
        return sipnn_tools.convert(
            "scene.onnx",
            camera="160x120:rgb565be",
            std=255,
            calibration="photos/train",
            labels="labels.txt",
            board="pico-circuitpython",
        )


@pytest.fixture(scope="module")
def scene(tmp_path_factory):
    folder = tmp_path_factory.mktemp("scene")
    return folder, trained(folder).pair


def test_the_example_names_what_the_camera_sees(scene, interpreter):
    folder, pair = scene
    shown = ["background/1", "flower/0", "background/2", "background/3", "tower/9", "flower/1"]
    photos = [Image.open(folder / f"photos/test/{name}.jpg") for name in shown]
    code = (EXAMPLE / "code.py").read_bytes()
    files = deployed(interpreter, {"scene": pair}) | {
        "frames.raw": b"".join(to_frame(photo, "rgb565be") for photo in photos),
        "lib/ov7670.py": (ROOT / "tests/support/peripherals/ov7670.py").read_bytes(),
        "lib/example.py": code,
    }
    with connect(interpreter, files) as device:
        assert device.exec(PLAY).split() == ["flower", "tower", "flower"]
    assert len(code.splitlines()) <= 20


def test_it_trains_on_a_user_s_own_two_classes(tmp_path):
    rng = np.random.default_rng(0)
    for label, colour in (("leaf", (40, 160, 40)), ("brick", (170, 70, 50))):
        (tmp_path / "photos/train" / label).mkdir(parents=True)
        for index in range(6):
            pixels = (colour + rng.integers(-30, 30, (60, 50, 3))).astype(np.uint8)
            Image.fromarray(pixels).save(tmp_path / "photos/train" / label / f"{index}.PNG")
    (tmp_path / "photos/train/leaf/._0.PNG").write_bytes(b"left by a Mac")
    assert trained(tmp_path).accuracy.top_one.after == 1
