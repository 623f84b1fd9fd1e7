"""Flash that goes bad after `load()`, and applications that share the board with a model."""

import re

import pytest

from sipnn_tools.board.connection import connect
from support.boards import PRELUDE, as_files, ask, conv_pair, dense_pair, expected
from support.device import library

PAIR = dense_pair(1)
FLAKY = """
class Flaky:
    # A stream whose next `faults` reads of byte `bad` go wrong.
    def __init__(self, bad, how):
        self.file, self.bad, self.how, self.faults = open("model.bin", "rb"), bad, how, 0

    def seek(self, at, whence=0):
        self.at = at
        return self.file.seek(at, whence)

    def readinto(self, view, size):
        count = self.file.readinto(view, size)
        if self.faults and self.at <= self.bad < self.at + size:
            self.faults -= 1
            if self.how == "error":
                raise OSError(5)
            if self.how == "short":
                return count - 1
            view[self.bad - self.at] ^= 16
        return count
"""


@pytest.fixture(scope="module")
def device(interpreter):
    with connect(
        interpreter, library(interpreter) | as_files(PAIR) | as_files(conv_pair(), "conv")
    ) as device:
        device.exec(PRELUDE + FLAKY)
        yield device


def load_flaky(device, bad, how, verify, faults):
    device.exec(f"flaky = Flaky({bad}, {how!r}); net = sipnn.load('model.param', flaky, verify={verify!r})")
    device.exec(f"flaky.faults = {faults}")


def test_one_bad_read_is_repeated_without_allocating(device):
    load_flaky(device, 5000, "flip", "always", 1)
    assert ask(device, "answer(net), flaky.faults") == (expected(PAIR), 0)


def test_a_worn_cell_is_named_after_two_reads_and_the_next_run_is_right(device):
    load_flaky(device, 5000, "flip", "always", 3)
    message = ask(device, "failure(lambda: filled_run(net))")
    assert re.match(r"DamagedModelError: model.param: layer classifier \(QDense\) in line 4, ", message)
    assert "1024 bytes from offset 4096" in message
    assert ask(device, "flaky.faults") == 1
    assert ask(device, "answer(net)") == expected(PAIR)


@pytest.mark.parametrize("verify", ["load", "always"])
@pytest.mark.parametrize("how", ["error", "short"])
def test_a_failed_read_raises_and_the_next_run_is_right(device, how, verify):
    load_flaky(device, 5000, how, verify, 2)
    assert "DamagedModelError: model.param: layer classifier" in ask(
        device, "failure(lambda: filled_run(net))"
    )
    device.exec("flaky.faults = 0")
    assert ask(device, "answer(net)") == expected(PAIR)


def test_a_failed_step_starts_the_run_again(device):
    load_flaky(device, 5000, "error", "load", 1)
    device.exec("def stepped():\n fill(net)\n while net.step(): pass\n return bytes(net.outputs[0].data)")
    assert "layer classifier" in ask(device, "failure(stepped)")
    assert ask(device, "stepped()") == expected(PAIR)


def test_two_models_take_turns_in_one_arena(device):
    device.exec("size = max(sipnn.load(name).arena_size for name in ('model.param', 'conv.param'))")
    device.exec(
        "arena = bytearray(size)\n"
        "nets = [sipnn.load(name, arena=arena) for name in ('model.param', 'conv.param')]"
    )
    assert ask(device, "[answer(net) for net in nets * 2]") == [expected(PAIR), expected(conv_pair())] * 2
    device.exec("arena[:] = bytes(size)")
    assert ask(device, "[any(net.outputs[0].data) for net in nets]") == [False, False]
