"""Every build of the hot int8 kernels gives what NumPy gives, and so what the portable source gives."""

import importlib
import zlib
from collections import defaultdict
from functools import cache

import numpy as np
import pytest

from sipnn_tools.board.connection import connect
from sipnn_tools.compiler.jit import runtime
from sipnn_tools.packaging.variant import Variant
from support import int8_cases
from support.interpreters import require
from support.kernel_calls import random_call

COUNTS = {"conv": 200, "sparse_conv": 120, "depthwise": 200, "nine_taps": 80, "sequence": 60, "mean": 10}
COUNTS |= {"dense": 60, "dot": 40, "pool": 80, "add": 30, "table": 10, "softmax": 20}

# Where it runs, what it is built for, and how.
BUILDS = [
    ("qemu-m4", "cortex-m4f", "compiled"),
    ("qemu-m4", "cortex-m4", "compiled"),
    ("qemu-m4", "cortex-m3", "compiled"),
    ("qemu-m0", "cortex-m0", "compiled"),
    ("qemu-rv32", "rv32imc", "compiled"),
    ("qemu-xtensa", "xtensawin", "compiled"),
    ("unix", "x86-64", "compiled"),
    ("qemu-m4", "cortex-m4f", "viper"),
    ("qemu-m0", "cortex-m0", "viper"),
    ("qemu-rv32", "rv32imc", "viper"),
    ("qemu-xtensa", "xtensawin", "viper"),
    ("qemu-m4", "cortex-m4f", "bytecode"),
]

CHECK = """
import array, micropython, struct, uctypes

def check(name, count, kind):
    kernel = __import__("sipnn.kernels_" + name, None, None, ("run",))
    assert getattr(kernel, "KIND", "bytecode") == kind
    run = kernel.run
    with open(name, "rb") as file:
        for index in range(count):
            op_size, size, start, stop = struct.unpack("<4i", file.read(16))
            op = memoryview(array.array("i", file.read(op_size)))
            arena = bytearray(size)
            file.readinto(arena)
            a8 = a32 = memoryview(arena)
            if kind == "bytecode":
                layout = {"i": (uctypes.ARRAY, uctypes.INT32 | size // 4)}
                a32 = uctypes.struct(uctypes.addressof(arena), layout).i
            micropython.heap_lock()
            try:
                run(op, a8, a32, a8, a8, a32, a8)
            finally:
                micropython.heap_unlock()
            after = file.read(size)
            a8[start:stop] = after[start:stop]
            if arena != after:
                print(index)
"""


@cache
def calls(maker):
    rng = np.random.default_rng(zlib.crc32(maker.encode()))
    return [random_call(rng, getattr(int8_cases, maker)(rng)) for _ in range(COUNTS[maker])]


def as_file(some):
    return b"".join(
        np.array([len(call.op), len(call.before), call.scratch.start, call.scratch.stop], "<i4").tobytes()
        + call.op
        + call.before
        + call.after
        for call in some
    )


@pytest.mark.parametrize("maker", COUNTS)
@pytest.mark.parametrize("compiled", [False, True], ids=["portable", "jit"])
def test_under_cpython(maker, compiled):
    for call in calls(maker)[:: 1 if compiled else 4]:
        name = f"kernels.{call.kernel}"
        kernel = runtime(name) if compiled else importlib.import_module(f"sipnn.{name}")
        a8 = memoryview(bytearray(call.before))
        views = a8, a8.cast("i"), a8.cast("f")
        kernel.run(memoryview(bytearray(call.op)).cast("i"), *views, *views)
        a8[call.scratch] = call.after[call.scratch]
        assert a8 == call.after, call.description


@pytest.mark.slow
@pytest.mark.parametrize(("on", "cpu", "kind"), BUILDS)
def test_on_micropython(on, cpu, kind):
    every = {"compiled": 1, "viper": 3, "bytecode": 10}[kind]
    chosen = defaultdict(list)
    for maker in COUNTS:
        chosen[calls(maker)[0].kernel] += calls(maker)[::every]
    package = Variant(cpu, chosen=kind).files(f"kernels/{name}" for name in chosen)
    files = {f"lib/{path}": data for path, data in package.items()}
    files |= {name: as_file(some) for name, some in chosen.items()}
    with connect(require(on), files, heap=1 << 20) as device:
        device.exec(CHECK)
        if on == "qemu-xtensa":  # so that register windows are spilled in mid-kernel
            device.exec("import emulator; emulator.interrupt_every(5000)")
        for name, some in chosen.items():
            wrong = device.exec(f"check({name!r}, {len(some)}, {kind!r})").split()
            assert [some[int(index)].description for index in wrong[:3]] == []
