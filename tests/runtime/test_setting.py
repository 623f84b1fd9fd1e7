"""`set()` gives the same bytes and errors with its kernel as without, and takes a sensor's integers."""

from functools import cache

import numpy as np
import pytest

from sipnn_tools.board.connection import connect
from sipnn_tools.compiler.jit import runtime
from sipnn_tools.program import Port, Program
from sipnn_tools.sensors.motion.series import NUMPY_TYPES
from support.boards import ask
from support.device import deployed, make_pair, save
from support.interpreters import require

PORTS = {
    "one": Port("x", "x", (96,), scales=(0.5847,), zero_points=(211,)),
    "ties": Port("x", "x", (96,), scales=(2.0,), zero_points=(128,)),
    "each": Port("x", "x", (32, 3), scales=(1e-3, 7.3, 0.01), zero_points=(0, -300, 90000)),
    "planes": Port("x", "x", (8, 4, 3), "HWC", 3, (0.1, 0.2, 1 / 127.5), (3, 128, 255)),
    "float": Port("x", "x", (32, 3), "WC", 3),
    "trees": Port("x", "x", (96,), "features"),
}
RAW = {dtype: form for dtype, form in NUMPY_TYPES.items() if dtype != "uint8"}
PORTS |= {x: Port("x", "x", (96 * np.dtype(RAW[x]).itemsize,), "", 1, (1.0,), (0,), x) for x in RAW}
COMPARE = """
import sys
from array import array
import sipnn

def outcome(action, data):
    data[:] = bytes(len(data))
    try:
        action()
    except Exception as error:
        return repr(error), bytes(data)
    return None, bytes(data)

def cases(tensor):
    scale = tensor.scale[-1] if isinstance(tensor.scale, tuple) else tensor.scale
    whole = [index * 7919 % 601 - 300 for index in range(96)]
    reals = [number * scale * 0.987 for number in whole]
    halves = [(number + 0.5) * scale * (1 + (number % 7 - 3) * 2 ** -22) for number in whole]
    yield from (whole, reals, halves, tuple(reals), array("f", halves), array("d", reals), range(96))
    yield from (array(code, whole) for code in "hil")
    yield from (array("B", [x & 255 for x in whole]), array("H", [x & 65535 for x in whole]))
    yield from (array("b", [number // 3 for number in whole]), bytes(range(96)), bytearray(range(96)))
    yield from (memoryview(array(code, [0] + whole))[1:] for code in "fh")
    yield from (memoryview(bytes(range(150, 249)))[3:], array("I", [1 << 31] + list(range(95))))
    for edge in (127, 128, -128, -129, 32767, 32768, -32768, -32769, 65535, 65536, -1, 4194303, -7.0, 7.5):
        yield [5] * 50 + [edge] + [5] * 45
    inf = float("inf")
    for odd in (inf, -inf, inf - inf, 3.39e38, 3.402e38, 1e30, -1e-40, -0.0, 1 << 22, -16777217, 1 << 70):
        yield reals[:50] + [odd] + reals[51:]
    for odd in (True, None, "1.5", "one", [1]):
        yield reals[:50] + [odd] + reals[51:]

def differences(net, one_by_one):
    tensor, wrong, errors = net.inputs[0], [], 0
    for number, values in enumerate(cases(tensor)):
        wanted = outcome(lambda: one_by_one(tensor, values, tensor.data, 0, 0, 96), tensor.data)
        if outcome(lambda: tensor.set(values), tensor.data) != wanted:
            wrong.append(number)
        errors += wanted[0] is not None
    return wrong, errors >= 6

def check(stem):
    # The cases that differ, whether some were errors, and how many plain values the kernel left.
    with sipnn.load(stem + ".param") as net:
        net.inputs[0].tolist()
        module = sys.modules["sipnn.extras"]
        one_by_one, left = module._one_by_one, []
        module._one_by_one = lambda *given: left.append(given[5] - given[4])
        for plain in ([0.0, 0] * 48, (0,) * 96, array("f", [0] * 96), array("h", [0] * 96), bytes(96)):
            net.inputs[0].set(plain)
        module._one_by_one = one_by_one
        return differences(net, one_by_one), sum(left)
"""


def pair_of(port, rows=False):
    return make_pair(Program([], [port], [Port(**vars(port) | {"name": "y", "raw_type": ""})]), rows)


@cache
def pairs():
    return {name: pair_of(port) for name, port in PORTS.items()}


@pytest.mark.slow
@pytest.mark.parametrize(
    ("on", "kind"),
    [
        *((on, None) for on in ("unix", "qemu-m0", "qemu-m4", "qemu-rv32", "qemu-xtensa")),
        ("qemu-m4", "viper"),
    ],
)
def test_the_kernel_changes_no_result(on, kind):
    chosen = pairs()
    with connect(require(on), deployed(on, chosen, kind)) as device:
        device.exec(COMPARE)
        for name in chosen:
            # The kernel is not for a zero point as far off as the last of "each", nor for 64 bits.
            left = 5 * (96 if on == "unix" else 32 if name == "each" else 0)
            assert ask(device, f"check({name!r})") == (([], True), left), name


@pytest.mark.slow
def test_the_kernel_outlasts_another_load_and_leaves_a_short_heap_alone():
    rows = pair_of(PORTS["planes"], rows=True)
    with connect(require("qemu-m0"), deployed("qemu-m0", {**pairs(), "rows": rows})) as device:
        device.exec("import gc, sipnn\nvalues = [x * 0.0371 - 1 for x in range(96)]")
        device.exec("net, short = sipnn.load('planes.param'), sipnn.load('planes.param')")
        device.exec("short.outputs[0].tolist(); gc.collect()")
        device.exec("ballast = [None] * 1000")  # of small pieces, which fill the holes too
        device.exec("while gc.mem_free() > 12000: ballast[ballast.index(None)] = bytearray(224)")
        device.exec("wanted = short.predict(values)")
        assert ask(device, "[name for name in __import__('sys').modules if 'parsing' in name]") == []
        device.exec("ballast.clear(); first = net.predict(values); in_rows = sipnn.load('rows.param')")
        assert ask(device, "first == net.predict(values) == in_rows.predict(values) == wanted")


@pytest.mark.parametrize("dtype", RAW)
def test_a_sensors_input_takes_its_integers(dtype, tmp_path):
    limits = np.iinfo(RAW[dtype])
    values = np.linspace(limits.min, limits.max, 120).astype(RAW[dtype])
    port = Port("x", "x", (values.nbytes,), "", 1, (1.0,), (0,), dtype)
    with runtime().load(save(pair_of(port), tmp_path)) as net:
        assert bytes(map(int, net.predict(values.tolist()))) == values.tobytes()
        net.inputs[0].set(values.tolist())
        assert net.inputs[0].tolist() == values.tolist()
        for odd in (0.5, limits.min - 1, limits.max + 1):
            with pytest.raises(ValueError, match=f"sensor's integers, from {limits.min} to {limits.max}"):
                net.inputs[0].set([0] * 119 + [odd])
