"""Kernels on bare records: in bands, and with ids, shapes and weights that no converter would write."""

import copy
import importlib
import math
from collections import Counter, defaultdict
from functools import cache

import numpy as np
import pytest

from sipnn import ModelError, record
from sipnn.record import SHAPE
from sipnn_tools.compiler.jit import runtime
from sipnn_tools.graph import ops
from support.int8_operators import KINDS, lowered, on_noise, through_floats

KERNELS = ["qargmax", "qbinary", "qconcat", "qconstant", "qdequantize", "qgather"]
KERNELS += ["qlayernorm", "qlogsoftmax", "qmatmul", "qmove", "qpair", "qquantize"]
HOSTILE = (0, 0, 1, 1, -1, 2, 3, 4, -4, 29, 30, 32, 255, 256, 1 << 16, (1 << 30) - 1, -(1 << 30))
GUARD = 64


class Fenced:
    """A view of the arena that fails on an access outside the bytes that are allowed."""

    def __init__(self, arena, code, readable, writable):
        self.view, self.readable, self.writable = memoryview(arena).cast(code), readable, writable

    def __getitem__(self, index):
        assert index >= 0 and self.readable[index * self.view.itemsize]
        return self.view[index]

    def __setitem__(self, index, value):
        assert index >= 0 and self.writable[index * self.view.itemsize]
        with np.errstate(over="ignore"):
            self.view[index] = np.float32(value) if isinstance(value, float) else value


class Operation:
    def __init__(self, layer, shapes):
        self.name, self.weights = layer.kind.lower(), layer.weights
        self.ids = [value for key, value in sorted(layer.params.items()) if key != SHAPE]
        axes = [(1, 1, *shapes[blob]) for blob in layer.outputs + layer.inputs]
        self.images = [(math.prod(each[:-2]), *each[-2:]) for each in axes]

    @property
    def rules(self):
        return importlib.import_module(f"sipnn.ops.{self.name}")

    def run(self, compiled, banded=False, over=None):
        """The output. `banded` keeps one row of each image; `over` is an input that the output replaces."""
        scratch, unit, units = self.rules.needs(*self.images, *self.ids)
        rng, rings = np.random.default_rng(0), [1 if banded else image[0] for image in self.images]
        rows = [w * c * item for (_, w, c), item in zip(self.images, self.rules.ITEMS, strict=True)]
        data = [
            rng.integers(0, 256, (image[0], n), np.uint8) for image, n in zip(self.images, rows, strict=True)
        ]
        sizes = [*map(math.prod, zip(rings, rows, strict=True)), scratch, unit]
        *starts, end = np.cumsum([GUARD] + [size + -size % 4 + GUARD for size in sizes]).tolist()
        starts[0] = starts[over or 0]
        arena = np.random.default_rng(compiled + 2 * banded).integers(0, 256, end, np.uint8)
        spans = [slice(at, at + size) for at, size in zip(starts, sizes, strict=True)]
        readable, writable = np.zeros((2, end), bool)
        for span in spans:
            readable[span.start : span.stop + 3 * (self.name == "qmatmul")] = True
        writable[spans[0]] = writable[spans[-2]] = True
        views = [
            memoryview(arena).cast(c) if compiled else Fenced(arena, c, readable, writable) for c in "Bif"
        ]
        kernel = (
            runtime(f"kernels.{self.name}")
            if compiled
            else importlib.import_module(f"sipnn.kernels.{self.name}")
        )

        op = memoryview(bytearray(4 * record.RECORD_SIZE)).cast("i")
        images = [
            n for at, ring, image in zip(starts, rings, self.images, strict=False) for n in (at, ring, *image)
        ]
        for index, value in enumerate([starts[-2], *images, *self.ids], record.SCRATCH):
            op[index] = value
        op[record.UNIT_SIZE], op[record.WEIGHTS] = unit, starts[-1]
        weights = np.resize(np.frombuffer(self.weights, np.uint8), (max(units, 1), unit))
        output, band = b"", rings[0]
        for row in range(0, self.images[0][0], band):
            for span, values in zip(spans[1:], data[1:], strict=False):
                arena[span] = (values[row % len(values)] if banded else values).ravel()
            for index, window in enumerate(weights):
                arena[spans[-1]] = window
                op[record.ROW], op[record.ROW_END] = row, row + band
                op[record.UNIT], op[record.UNIT_END] = index, min(index + 1, units)
                before = arena.copy()
                kernel.run(op, *views, *views)
                assert (arena == before)[~writable].all()
            output += arena[spans[0]].tobytes()
        return output

    def forged(self, rng):
        forged = copy.deepcopy(self)
        words = np.frombuffer(self.weights, np.int32).copy()
        for _ in range(rng.integers(1, 4)):
            image, axis = rng.integers(len(self.images)), rng.integers(3)
            choice = rng.choice(["id", "weights", "shape"], p=[0.45, 0.4, 0.15])
            if choice == "id" and self.ids:
                at = rng.integers(len(self.ids))
                forged.ids[at] = int(rng.choice([*HOSTILE, *(self.ids[at] + np.arange(-4, 5))]))
            elif choice == "weights":
                words = np.where(rng.random(len(words)) < 0.3, rng.choice(HOSTILE, len(words)), words)
            else:
                length = int(rng.integers(1, 10))
                for each in range(len(self.images)) if rng.random() < 0.5 else [image]:
                    forged.images[each] = (
                        *forged.images[each][:axis],
                        length,
                        *forged.images[each][axis + 1 :],
                    )
        forged.weights = words.astype(np.int32).tobytes()
        return forged


@cache
def operations():
    plain = ops.LayerNorm(np.ones(1), np.zeros(1), 1e-5)
    programs = [on_noise(plain, [(2, 3, 9)], (2, 3, 9)).program]
    programs += [
        lowered(kind, seed).program for kind in KINDS for seed in range(80 if kind == "binary" else 20)
    ]
    found = defaultdict(list)
    for program in [*programs, through_floats(1)[0], through_floats(7)[0]]:
        shapes = {port.blob: port.shape for port in program.inputs}
        for layer in program.layers:
            shapes[layer.outputs[0]] = layer.params[SHAPE]
            found[layer.kind.lower()].append(Operation(layer, shapes))
    return found


@pytest.mark.parametrize("name", KERNELS)
def test_bands_and_working_in_place_change_nothing(name):
    assert operations()[name]
    for each in operations()[name]:
        whole = each.run(compiled=True)
        if each.rules.BANDS:
            assert each.rules.ROW_FOR_ROW and each.run(compiled=True, banded=True) == whole
        for index in range(1, len(each.images)) if each.rules.IN_PLACE else ():
            if each.images[index] == each.images[0]:
                assert each.run(compiled=True, over=index) == whole


@pytest.mark.parametrize("name", KERNELS)
def test_a_forged_layer_is_refused_or_stays_within_its_buffers(name):
    rng, outcomes = np.random.default_rng(0), Counter()
    for index in range(60 if name == "qpair" else 300):
        forged = operations()[name][index % len(operations()[name])].forged(rng)
        try:
            for compiled in (False, True):
                forged.run(compiled)
            outcomes["ran"] += 1
        except ModelError:
            outcomes["refused"] += 1
    assert outcomes["ran"] >= 10
