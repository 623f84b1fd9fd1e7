"""Frames on the real interpreter: every kind of buffer, under the heap lock, with the host's results."""

import zlib
from functools import cache

import numpy as np
import pytest

import sipnn
from sipnn.loading import binding
from sipnn_tools.board.connection import connect
from sipnn_tools.sensors.camera.formats import FORMATS
from support.boards import PRELUDE, ask
from support.device import deployed, make_pair, run_here, save
from support.echoes import echo_pair
from support.frames import alone, camera, noise_frame, random_camera_program
from support.interpreters import require

HELPERS = """
import binascii
from array import array

def crc(net):
    return binascii.crc32(net.outputs[0].data)

def wipe(net):
    net.outputs[0].data[:] = bytes(len(net.outputs[0].data))

def locked(net, source):
    wipe(net)
    if LOCKS:
        micropython.heap_lock()
    try:
        net.run(source)
    finally:
        if LOCKS:
            micropython.heap_unlock()
    return crc(net)

def both_ways(stem):
    with sipnn.load(stem + ".param") as net, open(stem + ".raw", "rb") as file:
        unaligned = memoryview(b"-" + open(stem + ".raw", "rb").read())[1:]
        return locked(net, file.readinto), locked(net, unaligned)
"""
BUFFERS = [
    "frame",
    "bytearray(frame)",
    "memoryview(frame)",
    "memoryview(bytearray(b'-' + frame + b'-'))[1:-1]",
    "memoryview(bytearray(70003) + frame)[70003:]",
    *(f"array('{code}', frame)" for code in "BbHhIlfq"),
    "memoryview(array('H', bytes(6) + frame))[3:]",
]
FRONT = camera("40x30:rgb565", (12, 12, 3))
FRAME = noise_frame(FRONT)


@cache
def pair():
    return make_pair(alone(FRONT))


def crc_of(pair, frame):
    return zlib.crc32(run_here(pair, [frame])[0])


@pytest.fixture(scope="module")
def board(interpreter):
    files = deployed(interpreter, {"m": pair()}) | {"m.raw": FRAME}
    with connect(interpreter, files, 300 << 10) as device:
        device.exec(PRELUDE + HELPERS + f"LOCKS = {interpreter != 'circuitpython'}")
        device.exec("net = sipnn.load('m.param'); frame = open('m.raw', 'rb').read()")
        yield device


def check_against_the_host(on, kind, seeds):
    programs = [random_camera_program(seed) for seed in seeds]
    programs += [alone(camera(f"70x66:{name}", (2, 2, 3))) for name in FORMATS if kind is None]
    pairs = {str(index): make_pair(program) for index, program in enumerate(programs)}
    rng = np.random.default_rng(0)
    frames = [rng.bytes(np.prod(program.inputs[0].shape)) for program in programs]
    files = deployed(on, pairs, kind) | {f"{index}.raw": frame for index, frame in enumerate(frames)}
    with connect(on, files) as device:
        device.exec(PRELUDE + HELPERS + "LOCKS = True")
        for (stem, each), frame in zip(pairs.items(), frames, strict=True):
            assert ask(device, f"both_ways({stem!r})") == (crc_of(each, frame),) * 2, stem


def test_each_core_gives_the_host_s_bits_without_allocating(emulated):
    check_against_the_host(emulated, None, range(15))


@pytest.mark.parametrize("kind", ["viper", "bytecode"])
def test_so_do_the_slower_kinds_of_kernel(kind):
    check_against_the_host(require("qemu-m0"), kind, range(5))


def test_any_buffer_is_read_where_it_lies(board):
    for source in BUFFERS:
        assert ask(board, f"locked(net, {source})") == crc_of(pair(), FRAME), source


def test_so_is_another_object_that_holds_bytes(board):
    board.exec("class Image(bytearray): pass\nwipe(net); net.run(Image(frame))")
    assert ask(board, "crc(net)") == crc_of(pair(), FRAME)


def test_a_run_reads_the_buffer_afresh_and_leaves_it_as_it_was(board):
    board.exec("again = bytearray(len(frame)); net.run(again); again[:] = frame")
    assert ask(board, "locked(net, again), again == frame") == (crc_of(pair(), FRAME), True)


@pytest.mark.parametrize(
    "source, size",
    [("frame[1:]", 2399), ("frame + frame", 4800), ("array('H', frame * 2)", 4800), ("b''", 0)],
)
def test_a_frame_of_the_wrong_length_is_refused_with_both_numbers(board, source, size):
    message = ask(board, f"failure(lambda: net.run({source}))")
    assert message.startswith(f"ValueError: the frame has {size} bytes, but 40x30:rgb565 takes 2400")
    assert ask(board, "locked(net, frame)") == crc_of(pair(), FRAME)


@pytest.mark.parametrize("call", ["net.run()", "net.run([0] * 2400)", "net.predict([0] * 1200)"])
def test_a_run_without_a_frame_does_not_use_the_last_one(board, call):
    board.exec("net.run(frame)")
    message = ask(board, f"failure(lambda: {call})")
    assert message.startswith("ValueError: ") and "run(frame)" in message


def test_predict_takes_a_frame(board):
    assert ask(board, "net.predict(frame)") == list(run_here(pair(), [FRAME])[0])


STEPPING = """
def stepped(source):
    wipe(net)
    steps = 1
    while net.step(source):
        steps += 1
    return crc(net), steps > 3
"""


def test_a_frame_can_be_taken_in_steps(board):
    board.exec(STEPPING)
    for source in ("frame", "io.BytesIO(frame).readinto"):
        assert ask(board, f"stepped({source})") == (crc_of(pair(), FRAME), True)


TAKING_TURNS = """
import asyncio

async def beside_a_task(source):
    cancelled = asyncio.create_task(net.run_async(bytes(len(frame)), 0))
    for _ in range(3):
        await asyncio.sleep(0)
    cancelled.cancel()
    turns, run = 0, asyncio.create_task(net.run_async(source, 0))
    while not run.done():
        turns += 1
        await asyncio.sleep(0)
    return crc(net), turns > 3
"""


def test_run_async_takes_a_frame_and_starts_afresh_after_a_cancel(board, interpreter):
    if interpreter == "circuitpython":
        pytest.skip("its asyncio is a library of its own")
    board.exec(TAKING_TURNS)
    for source in ("frame", "io.BytesIO(frame).readinto"):
        assert ask(board, f"asyncio.run(beside_a_task({source}))") == (crc_of(pair(), FRAME), True)


def test_the_net_has_no_copy_of_a_frame_and_lets_go_of_it():
    front = camera("320x240:grey", (8, 8, 1))
    with connect(require("qemu-m0"), deployed("qemu-m0", {"m": make_pair(alone(front))})) as device:
        device.exec(PRELUDE + "net = sipnn.load('m.param')")
        assert ask(device, "net.arena_size") < 3 * 320
        for run in ("net.run(frame)", "while net.step(frame): pass"):
            before = ask(device, "gc.collect() or gc.mem_free()")
            device.exec(f"frame = bytearray(320 * 240)\n{run}\ndel frame")
            assert ask(device, "gc.collect() or gc.mem_free()") > before - 2000, run


def test_only_a_frame_s_port_may_hold_a_single_row(tmp_path, monkeypatch):
    place = binding.place

    def with_a_ring(tensor, port, bounds):
        place(tensor, (*port[:2], 1, *port[3:]) if tensor in tensor._net.outputs else port, bounds)

    monkeypatch.setattr(binding, "place", with_a_ring)
    for each in (pair(), echo_pair((4, 4))):
        with pytest.raises(sipnn.DamagedModelError):
            sipnn.load(save(each, tmp_path))
