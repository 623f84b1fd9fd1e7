"""Estimates of Cortex-M4 instructions, with compiled kernels and the weights in littlefs. They rank plans."""

from typing import Any

from sipnn.kernels._patch import GROUPS
from sipnn.record import IDS, KERNEL_H, UNIT_HEADER
from sipnn_tools.plan.row_timing import RowTiming, bands
from sipnn_tools.plan.survey import Step, aligned

_TURN = 450  # unpacking a record, whether or not it has rows to do
_CALL = 850
_READ, _READ_BYTE = 3300, 3.05
_UNPACK_BYTE = 3.0  # of 4-bit weights, once expanded
_INPUT_ROW = 4000
# For a MAC, and for a byte of the output.
_RATES = {
    "QConv": (0.84, 7.0),
    "QSparseConv": (0.84, 7.0),
    "QDepthwise": (1.9, 5.0),
    "QNineTaps": (1.4, 6.0),
    "QDense": (1.9, 5.0),
    "QDot": (2.0, 5.0),
    "QRecurrent": (2.3, 5.0),
    "QState": (0.0, 1.0),
}
_OTHER_RATES = 5.0, 5.0
_TILED = ("QConv", "QSparseConv")
_TILE = 4  # the pixels that a convolution computes at once
_PATCH, _PATCH_LINE, _PATCH_BYTE = 8, 18, 1.2  # gathered again for each slice of the weights
_DEPTHWISE_BAND_BYTE = 2.0  # of weights, prepared again for each band
_DEPTHWISE_RING_ROW, _DEPTHWISE_RING_BYTE = 1200, 2.6  # in a ring, it prepares them for each row

_FAST_WINDOW = 6 << 10  # reads of this size hide most of the cost of a call
_FAST_UNITS = 4  # of a convolution's weights; with fewer in a slice, gathering takes much of its time


def fast_window(step: Step) -> int:
    """The smallest window that a larger one would not much improve on."""
    wanted = step.most_window if _passes(step) > 1 else _FAST_WINDOW
    if step.layer.kind in _TILED:
        wanted = max(wanted, step.least_window * _FAST_UNITS)
    sizes = (unit * max(1, min(count, wanted // unit)) for unit, count in step.units)
    return min(aligned(max(sizes, default=0)), step.most_window)


def _passes(step: Step) -> int:
    """Through weights that the window does not hold: a recurrent layer makes one for each time step."""
    return step.rows if step.layer.kind == "QRecurrent" else 1


def reading_cost(reads: int, size: int) -> float:
    return reads * _READ + size * _READ_BYTE


def visits(step: Step, timing: RowTiming) -> int:
    return sum(count for _, count in bands(timing, step.rows))


def turns_cost(steps: list[Step], timings: list[RowTiming]) -> int:
    ticks = max(timing.last_tick(step.rows) for step, timing in zip(steps, timings, strict=True))
    return ticks * sum(step.operations for step in steps) * _TURN


def step_cost(step: Step, timing: RowTiming, window: int, resident: bool, in_ring: bool) -> int:
    layer, count = step.layer, visits(step, timing)
    slices = sum(-(-units // min(units, window // unit)) for unit, units in step.units)
    weights = sum(unit * units for unit, units in step.units)
    count *= _passes(step) if slices > 1 else 1
    loading = reading_cost(slices, min(weights, len(layer.weights)))
    loading += weights * _UNPACK_BYTE if weights > len(layer.weights) else 0
    cost = count * (step.operations - len(step.units) + slices) * _CALL + loading * (1 if resident else count)
    work = arithmetic(step)
    if layer.kind in _TILED:
        pixels = sum(_in_tiles(rows * step.width) * times for rows, times in bands(timing, step.rows))
        work = work * pixels / (step.rows * step.width) + (slices - 1) * pixels * _gathering(step)
    elif layer.kind in ("QDepthwise", "QNineTaps"):
        work += count * weights * _DEPTHWISE_BAND_BYTE
        work += in_ring * step.rows * (_DEPTHWISE_RING_ROW + weights * _DEPTHWISE_RING_BYTE)
    elif step.takes_rows:
        work += step.rows * _INPUT_ROW
    return int(cost + work)


def arithmetic(step: Step) -> float:
    """The part of a step's cost that its kernel takes whatever the plan."""
    layer = step.layer
    if layer.work:
        return layer.work
    written = sum(buffer.size for buffer in step.writes) * bool(step.operations)
    mac, output_byte = _RATES.get(layer.kind, _OTHER_RATES)
    if layer.kind in _TILED:
        return written * (_patch(step) * mac + output_byte) + step.rows * step.width * _gathering(step)
    return layer.macs * mac + written * output_byte


def _in_tiles(pixels: int) -> int:
    """One pixel that is left over costs as much as two, and more than one as a whole tile."""
    return pixels + 1 if pixels % _TILE == 1 else pixels + -pixels % _TILE


def _patch(step: Step) -> int:
    """Its size, with the zeros that fill its lines."""
    return (step.least_window - UNIT_HEADER) // 4


def _gathering(step: Step) -> float:
    """Of one pixel's patch."""
    ids: Any = step.layer.params
    groups: int = ids[GROUPS - IDS]
    lines: int = ids[KERNEL_H - IDS]
    return groups * (_PATCH + lines * _PATCH_LINE + _patch(step) * _PATCH_BYTE)
