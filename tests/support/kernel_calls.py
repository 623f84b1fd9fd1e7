"""Single calls of a kernel, on an arena of noise: a random band of rows, slice of units, and rings.

The whole arena is compared afterwards, so the gaps between buffers are guards, and so are the rows and
channels that the call was not asked for.
"""

import importlib
from dataclasses import dataclass

import numpy as np

from sipnn import record
from sipnn_tools.int8.packing import layer_ids

_GUARD = 16


@dataclass
class Call:
    kernel: str
    op: bytes
    before: bytes
    after: bytes
    scratch: slice  # which may hold anything afterwards
    description: str


def random_call(rng, case):
    layer = case.layer
    kernel = layer.kind.lower()
    operation = importlib.import_module(f"sipnn.ops.{kernel}")
    ids = {name: layer.params[key] for key, name in enumerate(layer_ids(layer.kind))}
    y, *inputs = (each.reshape((1, 1, *each.shape)[-3:]) for each in (case.expected, *case.inputs))
    scratch, unit_size, units = operation.needs(y.shape, *(x.shape for x in inputs), *ids.values())
    rows = _some(rng, len(y))
    read = [_rows_read(rows, ids, len(x)) if operation.BANDS else range(len(x)) for x in inputs]
    stored = [_ring(rng, y, rows), *(_ring(rng, x, each) for x, each in zip(inputs, read, strict=True))]
    fours = ids.get("parts", 1)  # the parts of a dense layer's four channels are not split here
    chosen = _some(rng, units // fours) if units else range(0)
    weights = layer.weights[chosen.start * fours * unit_size : chosen.stop * fours * unit_size]

    sizes = [scratch, len(weights), *(ring * x[0].size for x, ring, _ in stored)]
    places, end = [0] * len(sizes), _GUARD
    for index in rng.permutation(len(sizes)):
        places[index] = end
        end += (sizes[index] + 3 & -4) + _GUARD
    scratch_at, weights_at, *images_at = places
    arena = rng.integers(0, 256, end, np.uint8)
    arena[weights_at:][: len(weights)] = list(weights)
    rings = [
        arena[at:][: ring * x[0].size].reshape(ring, *x.shape[1:])
        for at, (x, ring, _) in zip(images_at, stored, strict=True)
    ]
    for view, (x, ring, held) in zip(rings[1:], stored[1:], strict=True):
        view[np.array(held, int) % ring] = x[held]
    before = arena.tobytes()
    channels = np.isin(_unit_of_channels(y.shape[2], ids, kernel), chosen) if units > 1 else np.True_
    for row in rows:
        np.copyto(rings[0][row % len(rings[0])], y[row], "unsafe", channels)

    op = np.zeros(record.RECORD_SIZE, "<i4")
    op[[record.ROW, record.ROW_END]] = rows.start, rows.stop
    op[[record.UNIT, record.UNIT_END]] = chosen.start * fours, chosen.stop * fours
    op[[record.WEIGHTS, record.UNIT_SIZE, record.UNITS]] = weights_at, unit_size, units
    images = [(at, ring, *x.shape) for at, (x, ring, _) in zip(images_at, stored, strict=True)]
    fields = [scratch_at, *np.ravel(images), *ids.values()]
    op[record.SCRATCH :][: len(fields)] = fields
    description = f"{kernel} {ids}, images {images}, rows {rows}, units {chosen}"
    loose = slice(scratch_at, scratch_at + (scratch + 3 & -4))
    return Call(kernel, op.tobytes(), before, arena.tobytes(), loose, description)


def _some(rng, count):
    """All, half the time."""
    start = int(rng.integers(count))
    return range(count) if rng.random() < 0.5 else range(start, int(rng.integers(start, count)) + 1)


def _ring(rng, image, rows):
    """The image, the rows that its place has room for, and those that it holds."""
    ring = len(image) if rng.random() < 0.5 else int(rng.integers(max(len(rows), 1), len(image) + 1))
    return image, ring, rows


def _rows_read(rows, ids, height):
    stride, pad = ids.get("stride_h", 1), ids.get("pad_top", 0)
    reach = (ids.get("kernel_h", 1) - 1) * ids.get("dilation_h", 1)
    return range(max(rows.start * stride - pad, 0), min(rows[-1] * stride - pad + reach + 1, height))


def _unit_of_channels(channels, ids, kernel):
    if kernel == "qdot":
        return np.arange(channels)
    in_group = channels // ids.get("groups", 1)
    group, channel = np.divmod(np.arange(channels), in_group)
    return group * -(-in_group // 4) + channel // 4
