"""Weights reach the kernels whole: packed to 4 bits, sliced by a small window, copied and checksummed."""

import zlib

import numpy as np
import pytest

from sipnn_tools.board.connection import connect
from support import int8_cases
from support.device import library, make_pair, run_here, run_there


@pytest.fixture(scope="module")
def layers():
    rng = np.random.default_rng(0)
    makers = [int8_cases.conv, int8_cases.depthwise, int8_cases.dense, int8_cases.dot]
    cases = [make(rng, four_bits) for make in makers for four_bits in (False, True) for _ in range(3)]
    return [(make_pair(case.program, window=window), case) for case in cases for window in (1, None)]


def test_here(layers):
    for pair, case in layers:
        assert run_here(pair, case.input_bytes) == case.expected_bytes, case.layer.params


@pytest.mark.slow
@pytest.mark.parametrize("buffered", [False, True])
def test_there(layers, emulated, buffered):
    chosen = layers[buffered::3]
    results = run_there(emulated, [(pair, case.input_bytes) for pair, case in chosen], buffered=buffered)
    assert results == [case.expected_bytes for _, case in chosen]


DATA = np.random.default_rng(0).bytes(80)
SPANS = [(to, at, size) for to in range(4) for at in range(4) for size in (0, 1, 3, 4, 7, 8, 33)]
COPY_AND_CHECK = f"""
import array
import sipnn.kernels_loading as crc, sipnn.kernels_memory as memory
data = memoryview({DATA!r})
table = memoryview(array.array("H", range(512)))
crc.fill_table(table)
for to, at, size in {SPANS}:
    target = bytearray(48)
    memory.copy(memoryview(target), 4 + to, data, at, size)
    state = memoryview(array.array("H", [0, 0]))
    crc.update(state, table, data[at:], size)
    crc.update(state, table, data[to:], 5)
    print(target.hex(), state[0], state[1])
"""


def test_copies_and_checksums_at_every_alignment(interpreter):
    with connect(interpreter, library(interpreter)) as device:
        lines = device.exec(COPY_AND_CHECK).splitlines()
    for line, (to, at, size) in zip(lines, SPANS, strict=True):
        high, low = divmod(zlib.crc32(DATA[at:][:size] + DATA[to:][:5]), 1 << 16)
        assert line.split() == [
            (bytes(4 + to) + DATA[at:][:size]).ljust(48, b"\0").hex(),
            str(low),
            str(high),
        ]
