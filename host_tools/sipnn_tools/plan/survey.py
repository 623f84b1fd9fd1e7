"""What each line needs of the arena. The device's own layers say, so that nothing is defined twice."""

import io
import itertools
import math
from dataclasses import dataclass, field
from functools import cache, cached_property
from typing import Any, NamedTuple
from urllib.parse import unquote

from sipnn.layers import is_int8_operation, ports
from sipnn.record import DILATION_H, IDS, KERNEL_H, MAX_TICKS, PAD_TOP, STRIDE_H
from sipnn_tools.compiler.jit import runtime
from sipnn_tools.errors import SipnnError
from sipnn_tools.param_lines import render
from sipnn_tools.plan.row_timing import Reach
from sipnn_tools.program import Layer


def aligned(size: int) -> int:
    return size + 3 & -4


@dataclass(eq=False)
class Buffer:
    """A blob's memory, which its views share. It is live from step `first` to step `last`."""

    size: int
    first: int = 0
    last: int = 0
    readers: list[tuple[int, Reach]] = field(default_factory=list)


class Read(NamedTuple):
    buffer: Buffer
    reach: Reach


@dataclass(eq=False)
class Step:
    """A line that takes memory or time: any but a view."""

    index: int  # of its line
    layer: Layer
    reads: list[Read]
    writes: dict[Buffer, list[Buffer]]  # each with the inputs that it may overwrite as it goes
    operations: int
    rows: int
    width: int  # of its output, in pixels
    joins: bool  # whether it can take turns with its neighbours
    scratch: int
    units: list[tuple[int, int]]  # for each operation with weights: a unit's size, and how many there are
    least_window: int
    most_window: int
    stored: range  # its weights in the .bin, if its operations can use them as they lie; otherwise empty
    dying: list[Buffer] = field(default_factory=list)  # what nothing needs after it

    @cached_property
    def takes_rows(self) -> bool:
        return _role(self.layer, "Input") == ports.IN_ROWS

    @cached_property
    def output(self) -> Buffer:
        """A step that joins has just one."""
        return next(iter(self.writes))


@dataclass
class Survey:
    steps: list[Step]
    live: list[int]  # the bytes that cross the cut before each step, and the one after the last


def survey(lines: list[Layer], window: int | None = None) -> Survey:
    """No window need be larger than `window`, unless a single unit is."""
    params = runtime("parsing.params").ParamDict(
        runtime("parsing.lines").Lines(io.BytesIO(render(lines).encode()))
    )
    source = runtime("loading.opening").open_source(io.BytesIO(b"".join(line.weights for line in lines)))
    steps: list[Step] = []
    buffers: dict[int, Buffer] = {}
    writers: dict[Buffer, Step] = {}
    results = []
    try:
        builder = _observing_builder()(params, source, 0)
        for index, line in enumerate(lines):
            start = builder.weights_at
            builder.rows, builder.stored = [], []
            builder.read()
            builder.add(None, runtime("layers").build_layer)
            if builder.weights_at - start != len(line.weights):
                raise ValueError(
                    f"{line.name} has {len(line.weights)} bytes, not {builder.weights_at - start}"
                )
            buffers |= {blob.storage: Buffer(blob.size) for blob, _ in builder.fresh}
            if _role(line, "Noop") == ports.WHOLE:
                results.append(buffers[builder.inputs[0].storage])
            if builder.fresh or builder.rows:
                steps.append(_step(index, line, builder, buffers, writers, window))
                writers |= dict.fromkeys(steps[-1].writes, steps[-1])
    except runtime().ModelError as error:
        raise SipnnError(f"a board could not run this model: {error}") from None
    return _with_lifetimes(steps, results)


@cache
def _observing_builder() -> type:
    base: Any = runtime("parsing.builder").Builder

    class Observer(base):
        rows: list[int]  # of each of the line's operations
        stored: list[range]  # the weights of those that need no decoder

        def operation(
            self,
            kernel: str,
            fields: Any,
            rows: int = 1,
            weights: tuple[int, int, int] = (0, 0, 0),
            decoder: Any = None,
            timing: Any = None,
        ) -> None:
            self.rows.append(rows)
            at, unit, units = weights
            if units and not decoder:
                self.stored.append(range(at, at + unit * units))
            super().operation(kernel, fields, rows, weights, decoder, timing)

    return Observer


def _role(line: Layer, kind: str) -> object:
    return line.params.get(ports.ROLE) if line.kind == kind else None


def _step(
    index: int,
    line: Layer,
    builder: Any,
    buffers: dict[int, Buffer],
    writers: dict[Buffer, Step],
    window: int | None,
) -> Step:
    is_int8 = is_int8_operation(line.kind.encode())
    rows = max(builder.rows, default=1)
    if rows > MAX_TICKS:
        raise SipnnError(
            f"layer {unquote(line.name)} has {rows} rows or time steps, and a board can count {MAX_TICKS}. "
            "Give the model a shorter input."
        )
    reads = []
    for blob in builder.inputs:
        buffer = buffers[blob.storage]
        writer, height = writers[buffer], math.prod(blob.shape[:-2])
        reach = _reach(line, rows, height) if is_int8 else None
        # A view with rows of another length cannot follow its writer row by row.
        if reach is None or (writer.joins and height != writer.rows):
            reach = Reach(rows, writer.rows, stride=0, extent=writer.rows)
        reads.append(Read(buffer, reach))
    writes = {}
    for blob, over in builder.fresh:
        spared = {each.storage for each in builder.inputs if each not in over}
        writes[buffers[blob.storage]] = [
            buffers[each.storage] for each in over if each.storage not in spared and each.size >= blob.size
        ]
    units = builder.windows
    if is_int8 and getattr(runtime(f"ops.{line.kind.lower()}"), "PICKS_UNITS", False):
        window = 1
    sizes = (unit * (max(1, min(count, window // unit)) if window else count) for unit, count in units)
    most = aligned(max(sizes, default=0))
    return Step(
        index,
        line,
        reads,
        writes,
        operations=len(builder.rows),
        rows=rows,
        width=(1, *builder.fresh[0][0].shape)[-2] if is_int8 else 1,
        joins=is_int8 or _role(line, "Input") == ports.IN_ROWS,
        scratch=builder.scratch_size,
        units=units,
        least_window=aligned(max((unit for unit, _ in units), default=0)),
        most_window=most,
        stored=_stored(builder, most),
    )


def _stored(builder: Any, most_window: int) -> range:
    whole = range(builder.weights_start, builder.weights_at)
    starts = {
        each.start
        for each in builder.stored
        if each[0] in whole and each[-1] in whole and len(each) <= most_window
    }
    return whole if 0 < len(starts) == len(builder.windows) else range(0)


def _reach(line: Layer, rows: int, height: int) -> Reach | None:
    """None if a row of the output may need all of the input."""
    operation = runtime(f"ops.{line.kind.lower()}")
    if not operation.BANDS:
        return None
    if getattr(operation, "SLIDES", False):
        ids: Any = line.params
        kernel, stride, dilation, pad = (ids[key - IDS] for key in (KERNEL_H, STRIDE_H, DILATION_H, PAD_TOP))
        return Reach(rows, height, stride, (kernel - 1) * dilation + 1, pad)
    row_for_row = operation.IN_PLACE or getattr(operation, "ROW_FOR_ROW", False)
    return Reach(rows, height) if row_for_row and rows == height else None


def _with_lifetimes(steps: list[Step], results: list[Buffer]) -> Survey:
    # The application fills every input before any operation runs.
    inputs = [step for step in steps if _role(step.layer, "Input") == ports.WHOLE]
    steps = inputs + [step for step in steps if step not in inputs]
    for place, step in enumerate(steps):
        for buffer in step.writes:
            buffer.first, buffer.last = place, max(place, len(inputs) - 1)
        for buffer, reach in step.reads:
            buffer.last = place
            buffer.readers.append((place, reach))
    for buffer in results:
        buffer.last = len(steps)
    changes = [0] * (len(steps) + 2)
    for step in steps:
        for buffer in step.writes:
            changes[buffer.first + 1] += aligned(buffer.size)
            changes[buffer.last + 1] -= aligned(buffer.size)
            if buffer.last < len(steps):
                steps[buffer.last].dying.append(buffer)
    return Survey(steps, list(itertools.accumulate(changes[:-1])))
