"""Small models, and ways to look at a board that holds one, for the tests of deploys and weight sources."""

import ast
import json
import subprocess
import sys
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path

import numpy as np

import sipnn_tools
from sipnn_tools.board.connection import Emulator
from sipnn_tools.board.emulators.flash_image import unpack_image
from sipnn_tools.errors import SipnnError
from sipnn_tools.host_runtime.net import load_here
from sipnn_tools.int8.packing import dense_layer
from sipnn_tools.program import Port, Program
from support import int8_cases
from support.command import DIGITS
from support.device import make_pair

ROOT = Path(__file__).resolve().parents[2]
W25Q = {"lib/w25q.py": Path(__file__).with_name("w25q.py").read_bytes()}

# `answer(net)` runs on a fixed input under the heap lock, where the interpreter has one.
PRELUDE = """
import gc, io, micropython, os, sys
import sipnn

def fill(net):
    data = net.inputs[0].data
    for index in range(len(data)):
        data[index] = index * 37 & 255

def answer(net):
    fill(net)
    micropython.heap_lock()
    try:
        net.run()
    finally:
        micropython.heap_unlock()
    return bytes(net.outputs[0].data)

def failure(action):
    try:
        action()
    except Exception as error:
        return type(error).__name__ + ": " + str(error)

def filled_run(net):
    fill(net)
    net.run()
"""


def ask(device, expression, timeout=300):
    return ast.literal_eval(device.exec(f"print(repr(({expression})))", timeout).splitlines()[-1])


@cache
def dense_pair(seed, inputs=200, outputs=40, name="classifier"):
    """One layer whose weights take inputs * outputs bytes, each of which bears on the answer."""
    rng = np.random.default_rng(seed)
    weight = rng.integers(-127, 128, (outputs, inputs))
    sums = rng.integers(0, 256, (8, inputs)) @ weight.T
    filters, _ = int8_cases.filters_for(rng, weight, sums, 0, False)
    layer = dense_layer(name, "x", "y", (outputs,), filters)
    ports = [
        Port(name, name, (size,), scales=(1.0,), zero_points=(0,))
        for name, size in zip("xy", (inputs, outputs), strict=True)
    ]
    return make_pair(Program([layer], ports[:1], ports[1:]))


@cache
def conv_pair(input_rows=False):
    """It needs other kernels than `dense_pair` does."""
    return make_pair(int8_cases.conv(np.random.default_rng(3)).program, input_rows)


@cache
def digits_pair(dtype="int8"):
    calibration = DIGITS / "calibration.npy" if dtype == "int8" else None
    labels = DIGITS / "labels.txt"
    return sipnn_tools.convert(
        DIGITS / "digits.onnx", calibration=calibration, dtype=dtype, labels=labels
    ).pair


def as_files(pair, stem="model"):
    return {f"{stem}.param": pair.param, f"{stem}.bin": pair.bin}


def sources():
    """The package as mip installs it from the checkout."""
    urls = json.loads((ROOT / "package.json").read_bytes())["urls"]
    return {f"lib/{path}": (ROOT / url).read_bytes() for path, url in urls}


@cache
def expected(pair):
    """What `answer` must give."""
    with load_here(pair) as net:
        return net.run([bytes(index * 37 & 255 for index in range(len(net.net.inputs[0].data)))])[0]


def answer_of(emulator, stem="model"):
    with emulator.connect() as device:
        device.exec(PRELUDE)
        return ask(device, f"answer(sipnn.load({stem + '.param'!r}))")


def mpremote(emulator, *arguments):
    command = [sys.executable, "-m", "mpremote", "connect", emulator.port, *arguments]
    done = subprocess.run(command, capture_output=True, text=True, timeout=300)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def update_from(stem):
    """An action for `cut_power`: the board replaces its model by a pair that it has as files."""

    def action(emulator):
        with emulator.connect() as device:
            streams = f"open('{stem}.param', 'rb'), open('{stem}.bin', 'rb')"
            device.exec(f"import sipnn; sipnn.update('model.param', {streams})")

    return action


def count_writes(on, image, action):
    """The flash's writes during `action(emulator)`, and the flash afterwards."""
    with Emulator(on, image=image) as emulator:
        action(emulator)
        with emulator.connect() as device:
            return ask(device, "__import__('emulator').writes()"), emulator.flash()


@contextmanager
def after_cut(on, image, action, write):
    """The board, booted again after the power was cut halfway through that write."""
    with Emulator(on, image=image) as emulator:
        with emulator.connect() as device:
            device.exec(f"import emulator; emulator.cut_after({write})")
        with suppress(SipnnError):
            action(emulator)
        if "power cut" not in emulator.last_words():
            raise AssertionError(f"there was no write {write}")
        emulator.reboot()
        yield emulator


def cut_power(on, image, action, write):
    """The model's answer after such a cut, and the files."""
    with after_cut(on, image, action, write) as emulator:
        return answer_of(emulator), emulator.flash()


def settled_files(image):
    """Without what a deploy that was cut off leaves for the next one to clear away."""
    files = unpack_image(image)
    return {
        path: data for path, data in files.items() if not path.startswith(("sipnn-staging/", "lib/sipnn.py"))
    }
