"""Runs that are cancelled, abandoned or entered twice give the right answer or an error."""

import asyncio

import pytest

from sipnn_tools.board.connection import connect
from sipnn_tools.compiler.jit import runtime
from sipnn_tools.host_runtime.model_files import read_model
from sipnn_tools.packaging.packs import model_runtime
from sipnn_tools.packaging.variant import Variant
from support.boards import PRELUDE, ROOT, as_files, ask, conv_pair, dense_pair, digits_pair, expected
from support.device import library, save
from support.interpreters import require

INTERRUPTED = """
class Interrupted:
    def __init__(self, file):
        self.file, self.seek, self.callbacks = file, file.seek, []

    def readinto(self, view, size):
        if self.callbacks:
            self.callbacks.pop()()
        return self.file.readinto(view, size)

stream = Interrupted(open("model.bin", "rb"))
"""

ASYNC = """
import asyncio

async def cancel_after(coroutine, turns):
    task = asyncio.create_task(coroutine)
    for _ in range(turns):
        await asyncio.sleep(0)
    task.cancel()
    await asyncio.sleep(0)

async def stepping(net):
    while net.step():
        await asyncio.sleep(0)

async def answers_after_cancelling(net, begin):
    answers = set()
    for turns in range(1, 12):
        net.inputs[0].data[:] = bytes(len(net.inputs[0].data))
        await cancel_after(begin(), turns)
        fill(net)
        await net.run_async()
        answers.add(bytes(net.outputs[0].data))
    return answers

async def turns_during(coroutine):
    task, turns = asyncio.create_task(coroutine), 0
    while not task.done():
        await asyncio.sleep(0)
        turns += 1
    return turns

async def overtaken(net):
    first = asyncio.create_task(net.run_async(every_ms=0))
    await asyncio.sleep(0)
    fill(net)
    second = asyncio.create_task(net.run_async(every_ms=0))
    results = await asyncio.gather(first, second, return_exceptions=True)
    return [type(each).__name__ for each in results], bytes(net.outputs[0].data)
"""

TORN = """
def states_when_abandoned(net):
    \"""How many different answers the second run has, after one more that was left at each of its steps.\"""
    ones = [[1.0] * (len(tensor.data) // 4) for tensor in net.inputs]
    answers, steps, more = set(), 0, True
    while more:
        net.reset()
        net.predict(*ones)
        for tensor, values in zip(net.inputs, ones):
            tensor.set(values)
        steps += 1
        more = all([net.step() for _ in range(steps)])
        if more:
            answers.add(tuple(net.predict(*ones)))
    net.reset()
    net.predict(*ones)
    return steps, answers == {tuple(net.predict(*ones))}
"""

THREADS = """
import _thread, time

def race(net, rounds):
    outcomes, done = set(), []
    values = [index % 7 for index in range(len(net.inputs[0].data))]
    right = net.predict(values)

    def work():
        for _ in range(rounds):
            try:
                outcomes.add(net.predict(values) == right)
            except RuntimeError:
                pass
        done.append(1)

    _thread.start_new_thread(work, ())
    work()
    while len(done) < 2:
        time.sleep(0.01)
    return outcomes
"""


@pytest.fixture(scope="module", params=["unix", "qemu-m0"])
def device(request, tmp_path_factory):
    """With the digits model as a deploy leaves it, and others on a whole build."""
    on = require(request.param)
    model = read_model(save(digits_pair(), tmp_path_factory.mktemp("digits")))
    packs = model_runtime(Variant("x86-64" if on == "unix" else "cortex-m0"), model)
    files = library(on) | {f"lib/{path}": data for path, data in packs.items()} | as_files(digits_pair())
    files |= as_files(conv_pair(input_rows=True), "rows") | as_files(dense_pair(1), "dense")
    stateful = ROOT / "tests/releases/0.1.0/stateful"
    files |= {f"stateful{suffix}": stateful.with_suffix(suffix).read_bytes() for suffix in (".param", ".bin")}
    with connect(on, files) as connected:
        connected.exec(PRELUDE + ASYNC + TORN + "net = sipnn.load('model.param')")
        yield connected


@pytest.mark.parametrize("begin", ["stepping(net)", "net.run_async(every_ms=0)"])
def test_run_async_starts_afresh_after_a_cancelled_run(device, begin):
    answers = ask(device, f"asyncio.run(answers_after_cancelling(net, lambda: {begin}))")
    assert answers == {expected(digits_pair())}


def test_run_async_yields_as_often_as_it_is_asked(device):
    turns = [ask(device, f"asyncio.run(turns_during(net.run_async(every_ms={ms})))") for ms in (0, 0.2, 1000)]
    assert turns[0] > turns[1] > turns[2] == 1
    assert ask(device, "failure(lambda: net.run_async(every_ms=-1))").startswith("ValueError")


def test_a_run_that_another_task_restarts_raises(device):
    assert ask(device, "asyncio.run(overtaken(net))")[0] == ["RuntimeError", "NoneType"]


def test_set_abandons_a_begun_run(device):
    device.exec("values = [index % 5 / 4 for index in range(64)]; right = net.predict(values)")
    device.exec("fill(net); net.step(); net.step(); net.inputs[0].set(values)\nwhile net.step(): pass")
    assert ask(device, "net.outputs[0].tolist() == right")


def test_state_changes_only_when_a_run_ends(device):
    steps, whole = ask(device, "states_when_abandoned(sipnn.load('stateful.param'))")
    assert steps > 10 and whole


@pytest.mark.parametrize("call", ["run(len)", "step(len)", "reset()", "predict([])", "inputs[0].set([])"])
def test_a_callback_may_not_enter_a_running_net(device, call):
    device.exec("rows = sipnn.load('rows.param')")
    failure = ask(device, f"failure(lambda: rows.run(lambda view: rows.{call}))")
    assert failure.startswith("RuntimeError: another thread or a callback")
    assert ask(device, "failure(lambda: rows.run(len))") is None


def test_a_callback_may_not_read_a_label_between_a_run_s_seek_and_its_read(device):
    device.exec(INTERRUPTED + "net = sipnn.load('model.param', stream, bytearray(8192)); labels = net.labels")
    device.exec("stream.callbacks.append(lambda: labels[3])")
    assert ask(device, "failure(lambda: filled_run(net))").startswith("RuntimeError: another thread")
    assert ask(device, "labels[3], filled_run(net), net.close()") == ("three", None, None)
    assert ask(device, "bytes(net.outputs[0].data)") == expected(digits_pair())


def test_models_that_share_an_arena_take_turns_too(device):
    device.exec("shared = bytearray(16384)")
    device.exec(
        "rows, one, other = [sipnn.load(n + '.param', arena=shared) for n in ('rows', 'model', 'dense')]"
    )
    assert ask(device, "failure(lambda: rows.run(lambda view: other.run()))").startswith("RuntimeError")
    device.exec("one.step(); other.run()")
    assert "another model used the arena" in ask(device, "failure(one.step)")
    assert ask(device, "answer(one), answer(other)") == (expected(digits_pair()), expected(dense_pair(1)))
    device.exec("for each in (rows, one, other): each.close()")
    assert ask(device, "len(sipnn.shared_locks)") == 0


def test_two_threads_get_the_right_answer_or_an_error():
    with connect(require("unix"), library("unix") | as_files(digits_pair())) as device:
        device.exec(PRELUDE + THREADS)
        assert ask(device, "race(sipnn.load('model.param'), 300)") == {True}


def test_on_this_computer_it_is_an_ordinary_coroutine(tmp_path):
    with runtime().load(save(digits_pair(), tmp_path)) as net:
        net.inputs[0].data[:] = bytes(index * 37 & 255 for index in range(64))
        asyncio.run(net.run_async(every_ms=0))
        assert bytes(net.outputs[0].data) == expected(digits_pair())
