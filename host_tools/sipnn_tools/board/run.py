"""Runs a pair on samples, anywhere. Samples become bytes here, so that integer results never differ."""

import base64
import math
import os
import time
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from sipnn_tools.board.connection import Device, DeviceError
from sipnn_tools.board.host import PIXELS, HostNet, find_param, load_here
from sipnn_tools.board.interpreters import EMULATED
from sipnn_tools.board.profiles import load_board
from sipnn_tools.board.staging import PARAM, board_source, staged
from sipnn_tools.errors import SipnnError
from sipnn_tools.graph.model import Shape
from sipnn_tools.graph.ops import Floats
from sipnn_tools.progress import Progress, quiet
from sipnn_tools.samples import Data, Pixels, Samples, are_pictures, load_samples

_BATCH = "samples.raw"
_SERIAL_BATCH = 16 << 10
_EMULATOR_RESERVE = 1 << 20  # for the runtime, and littlefs's own blocks
_TIMEOUT = 4 * 3600.0  # floats in bytecode are that slow
_CALL_SECONDS = 0.5
# An int8 input's lowest and highest value, for each usual scale of pixels.
_PIXEL_RANGES = {(0, 1): Pixels(std=[255]), (-1, 1): Pixels([127.5], [127.5]), (0, 255): Pixels()}


@dataclass(frozen=True)
class Results:
    values: Floats  # the first output in the original model's order, a row a sample
    flat: bool  # whether that output has one axis, as a classifier's has
    labels: list[str]
    names: list[str]  # of the samples, where they are image files
    notes: list[str]


def run(
    param: str | os.PathLike[str],
    inputs: Data,
    *,
    on: str = "host",
    input_shape: Shape | None = None,
    mean: Sequence[float] | None = None,
    std: Sequence[float] | None = None,
    progress: Progress = quiet,
) -> Results:
    """Run a converted or stock pair. `inputs` is a file or an array for each input. State carries over."""
    with load_here(find_param(Path(param)), input_shape) as net:
        samples, notes = _samples(net, inputs, Pixels.given(mean, std), progress)
        here = (net.run(net.encode(samples[index]))[0] for index in range(len(samples)))
        rows = []
        for data in here if on == "host" else _run_on_board(on, net, samples, progress):
            rows.append(net.decode(data))
            progress(f"Running on {on}", len(rows), len(samples))
        shape = net.net.outputs[0].shape
        return Results(
            np.array(rows), max(shape) == math.prod(shape), list(net.net.labels), samples.names, notes
        )


def _samples(net: HostNet, data: Data, scale: Pixels | None, progress: Progress) -> tuple[Samples, list[str]]:
    takes_pixels = PIXELS in net.files.metadata
    if takes_pixels and scale:
        raise SipnnError(
            "this model has its mean and std inside it, and takes raw pixels. Leave them out here."
        )
    notes = [] if net.net.verified else ["a stock ncnn pair has no checksums, so it ran unverified."]
    first = net.net.inputs[0]
    if are_pictures(data) and not takes_pixels and not scale and first.dtype == "uint8":
        ends = np.outer([0, 255], first.scale) - np.multiply(first.zero_point, first.scale)
        for (low, high), pixels in _PIXEL_RANGES.items():
            if np.abs(ends.T - (low, high)).max() < 0.05 * (high - low):
                scale = pixels
                notes.append(
                    f"pixels were scaled to the input's range, {low} to {high}; see --mean and --std."
                )
    return load_samples(data, net.slots(), takes_pixels, scale, progress), notes


def _run_on_board(on: str, net: HostNet, samples: Samples, progress: Progress) -> Iterator[bytes]:
    size = sum(map(len, net.encode(samples[0])))
    room = _SERIAL_BATCH
    if on == "unix" or on in EMULATED:
        room = min(load_board(on).filesystem, 64 << 20) - net.files.bin.stat().st_size - _EMULATOR_RESERVE
    count = max(1, room // size)
    batches = (
        b"".join(
            data
            for index in range(len(samples))[start : start + count]
            for data in net.encode(samples[index])
        )
        for start in range(0, len(samples), count)
    )
    # Booting an emulator with a batch in its flash beats sending one, but would lose a model's state.
    reboots = on in EMULATED and not len(net.net._state)
    for first in batches:
        with staged(on, net.files, files={_BATCH: first}, progress=progress) as device:
            _exec(device, f"import sipnn\nnet = sipnn.load({PARAM!r}, input_shape={net.files.input_shape!r})")
            _exec(device, board_source("_run_samples"))
            yield from _run_batch(device, net, size, len(first) // size)
            for batch in () if reboots else batches:
                device.exec(f"__import__('os').remove({_BATCH!r})")  # or both would need room at once
                device.put(_BATCH, batch)
                yield from _run_batch(device, net, size, len(batch) // size)
            device.exec("net.close()")


def _run_batch(device: Device, net: HostNet, size: int, count: int) -> Iterator[bytes]:
    """Each call runs more samples, until one takes long enough for the round trip not to matter."""
    width = len(net.net.outputs[0].data)
    done, step = 0, 1
    while step := min(step, count - done):
        started = time.monotonic()
        printed = _exec(device, f"run_samples(net, {_BATCH!r}, {done * size}, {step})")
        try:
            data = b"".join(base64.b64decode(line, validate=True) for line in printed.split())
        except ValueError:
            data = b""
        if len(data) != width * step:
            raise SipnnError(
                f"{device.name} printed something else among the results. Stop its timers and threads."
            )
        yield from (data[start : start + width] for start in range(0, len(data), width))
        done += step
        step *= 2 if time.monotonic() - started < _CALL_SECONDS else 1


def _exec(device: Device, code: str) -> str:
    try:
        return device.exec(code, _TIMEOUT)
    except DeviceError as error:
        if not error.traceback:
            raise
        raise SipnnError(f"on {device.name}: {error.traceback.strip().splitlines()[-1]}") from None
