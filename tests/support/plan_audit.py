"""Replay a plan, noting who last wrote each byte, to see that every read finds what it should.

The replay knows the numbers on the lines and the documented schedule, and nothing of the planner.
"""

import io
import itertools
import math

import numpy as np
import pytest

from sipnn.layers import build_layer
from sipnn.loading.opening import open_source
from sipnn.parsing.builder import Builder
from sipnn.parsing.lines import Lines
from sipnn.parsing.params import ParamDict
from sipnn_tools.param_lines import render
from sipnn_tools.plan.planner import plan as make_plan
from sipnn_tools.plan.result import ArenaTooSmallError

_SLIDING = ("QConv", "QSparseConv", "QDepthwise", "QNineTaps", "QPool")
_ROW_FOR_ROW = ("QAdd", "QTable", "QConcat", "QBinary", "QSoftmax")


class _Line:
    def __init__(self, layer, numbers, builder, stored_at):
        self.layer, self.inputs, self.fresh = layer, builder.inputs, builder.fresh
        self.scratch_size, self.units = builder.scratch_size, builder.windows
        self.scratch, self.window, self.window_size, flags, self.band, self.lag, self.period = numbers[:7]
        self.joins, self.resident = flags & 1, flags & 2
        self.read_earlier, self.kept, self.ahead = flags & 4, flags & 8, flags >> 4
        self.stored_at = stored_at
        self.role = layer.params.get(20) if layer.kind in ("Input", "Noop") else None
        in_bands = layer.kind in _SLIDING + _ROW_FOR_ROW or self.role == 2
        self.rows = _height(self.fresh[0][0]) if in_bands else 1
        self.in_bands = in_bands

    def weights(self, more=0):
        """The addresses of the window and of `more` bytes, and marks that tell places in the .bin apart."""
        within = np.arange((len(self.layer.weights) if self.kept else self.window_size) + more)
        return self.window + within, -2 - self.stored_at - within

    def done(self, ticks):
        return min(self.rows, max(0, (ticks * (self.band or self.rows) - self.lag) // self.period))

    def rows_read(self, blob, rows):
        if self.layer.kind in _SLIDING:
            kernel, stride, dilation, pad = (self.layer.params[key] for key in (0, 2, 4, 6))
            wanted = {row * stride - pad + tap * dilation for row in rows for tap in range(kernel)}
            return sorted(wanted & set(range(_height(blob))))
        return rows if self.in_bands and _height(blob) == self.rows else range(_height(blob))


def _height(blob):
    return math.prod(blob.shape[:-2])


class _Memory:
    def __init__(self, size):
        self.owners = np.zeros(size - 4, np.int64)

    def places(self, blob, rows):
        """The addresses of those rows' bytes, and what marks each as that very byte."""
        size = blob.size // _height(blob)
        rows, within = np.array(rows, int)[:, None], np.arange(size)
        addresses = blob.at + rows % (blob.ring or _height(blob)) * size + within
        return addresses.ravel(), (blob.storage << 32) + (rows * size + within).ravel()

    def write(self, addresses, marks):
        assert not len(addresses) or addresses.min() >= 0
        self.owners[addresses] = marks

    def check(self, addresses, marks, what):
        assert (self.owners[addresses] == marks).all(), f"{what} was overwritten, or is not there yet"


def audit(layers, plan):
    source = open_source(io.BytesIO(b"".join(layer.weights for layer in layers)))
    builder = Builder(ParamDict(Lines(io.BytesIO(render(layers).encode()))), source, plan.arena_size)
    lines = []
    for layer, numbers in zip(layers, plan.lines, strict=True):
        builder.read()
        builder.add(numbers, build_layer)
        if numbers or layer.kind == "Noop":
            lines.append(
                _Line(
                    layer, numbers or [0, 0, 0, 0, 0, 0, 1], builder, builder.weights_at - len(layer.weights)
                )
            )
    memory = _Memory(plan.arena_size)
    kept = [line.weights() for line in lines if line.kept]
    for weights in kept:
        memory.write(*weights)
    ports = [line for line in lines if line.role == 1]
    for blob, _ in (each for line in ports for each in line.fresh):
        memory.write(*memory.places(blob, range(_height(blob))))
    group = []
    for line in (line for line in lines if line not in ports):
        group.append(line)
        if not line.joins:
            _run_group(group, memory)
            group = []
    assert not group
    for blob in (each for line in ports for each in line.inputs):
        memory.check(*memory.places(blob, range(_height(blob))), "an output")
    for weights in kept:
        memory.check(*weights, "weights that are to stay")


def _run_group(group, memory):
    for tick in itertools.count(1):
        for line in group:
            if rows := range(line.done(tick - 1), line.done(tick)):
                _take_turn(line, rows, memory)
        if all(line.done(tick) == line.rows for line in group):
            return


def _take_turn(line, rows, memory):
    """A kernel may work in any order, so all that it reads must survive all that it writes."""
    name = line.layer.name
    reads = [(blob, *memory.places(blob, line.rows_read(blob, rows))) for blob in line.inputs]
    for _, addresses, marks in reads:
        memory.check(addresses, marks, f"an input of {name}")
    scratch = np.arange(line.scratch, line.scratch + line.scratch_size), -1
    window = line.weights()
    assert all(unit <= line.window_size for unit, _ in line.units)
    assert not line.resident or all(unit * count <= line.window_size for unit, count in line.units)
    if line.kept:
        memory.check(*window, f"the kept weights of {name}")
    if not line.read_earlier and (rows[0] == 0 or not line.resident):
        memory.write(*line.weights(line.ahead))
    memory.write(*scratch)
    written = [scratch, window]
    for blob, over in line.fresh:
        written.append(memory.places(blob, rows if line.in_bands else range(_height(blob))))
        memory.write(*written[-1])
        reads = [read for read in reads if not (read[0] in over and np.array_equal(read[1], written[-1][0]))]
    for addresses, marks in written + [read[1:] for read in reads]:
        memory.check(addresses, marks, f"memory in use by {name}")


def is_fused(plan):
    return any(numbers and numbers[3] & 1 for numbers in plan.lines)


def smallest_arena(lines):
    with pytest.raises(ArenaTooSmallError) as caught:
        make_plan(lines, arena=0)
    return caught.value.needed
