"""When a small model's weights stay in its arena, and when they are read again."""

import re

import pytest

from sipnn.record import AHEAD_SHIFT, KEPT
from sipnn_tools.board.connection import connect
from sipnn_tools.write.pair import seal_param
from support.boards import PRELUDE, as_files, ask, digits_pair, expected
from support.device import deployed
from support.interpreters import require

COUNTED = """
class Counted:
    def __init__(self):
        self.file, self.reads = open("model.bin", "rb"), 0
        self.seek = self.file.seek

    def readinto(self, view, size):
        self.reads += 1
        return self.file.readinto(view, size)

def two_runs(between=int, **options):
    stream, found = Counted(), []
    with sipnn.load("model.param", stream, **options) as net:
        for _ in range(2):
            between()
            stream.reads = 0
            found.append((answer(net), stream.reads))
    return found

shared = bytearray(8192)

def scribble():
    shared[:] = bytes(len(shared))
"""


@pytest.fixture(scope="module", params=["unix", "qemu-m0"])
def device(request):
    on = require(request.param)
    with connect(on, deployed(on, {"model": digits_pair()}) | as_files(digits_pair(), "bad")) as connected:
        connected.exec(PRELUDE + COUNTED)
        yield connected


def test_in_its_own_arena_a_run_reads_nothing(device):
    assert ask(device, "two_runs()") == [(expected(digits_pair()), 0)] * 2


def test_in_the_application_s_arena_each_run_reads_all_layers_at_once(device):
    assert ask(device, "two_runs(scribble, arena=shared)") == [(expected(digits_pair()), 1)] * 2


def test_weights_that_are_always_verified_are_read_for_each_run(device):
    (first, reads), second = ask(device, "two_runs(verify='always')")
    assert first == expected(digits_pair()) and reads >= 5 and second == (first, reads)


def test_a_closed_net_does_not_run_on_the_weights_that_it_kept(device):
    device.exec("net = sipnn.load('model.param'); net.run(); net.close()")
    assert ask(device, "failure(net.run)").startswith("ValueError: this model is closed")


def with_flags(layer, flags, arena=None):
    text = re.sub(rb"crc32:\w{8}", b"crc32:00000000", digits_pair().param)
    text = re.sub(
        rb"(%s .*-23329=9,\d+,\d+,\d+,)(\d+)" % layer, lambda m: b"%s%d" % (m[1], flags(int(m[2]))), text
    )
    return seal_param(re.sub(rb"(-23328=9,1,)\d+", rb"\g<1>%d" % arena, text) if arena else text)


@pytest.mark.parametrize(
    "text",
    [
        lambda: with_flags(b"conv1", lambda flags: flags + (4 << AHEAD_SHIFT)),
        lambda: with_flags(b"softmax", lambda _: KEPT | 4096 << AHEAD_SHIFT, arena=16384),
    ],
    ids=["the arena", "the .bin"],
)
def test_a_read_for_later_layers_may_not_pass_the_end_of(device, text):
    device.put("bad.param", text())
    assert re.match(
        r"DamagedModelError: .*it reaches outside", ask(device, "failure(lambda: sipnn.load('bad.param'))")
    )


def test_a_net_that_is_dropped_unclosed_gives_the_application_s_arena_back(device):
    device.exec(
        "import gc\n"
        "def lost():\n"
        "    gc.collect()\n"
        "    before = gc.mem_alloc()\n"
        "    for _ in range(5):\n"
        "        answer(sipnn.load('model.param', arena=bytearray(20000)))\n"
        "    gc.collect()\n"
        "    return gc.mem_alloc() - before\n"
    )
    assert ask(device, "lost()") < 50000  # a stale pointer may keep one or two
