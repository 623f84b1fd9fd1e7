"""Feeds a loaded model its inputs' bytes, here or on a board, and collects its outputs'."""

import base64
import io
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

from sipnn_tools.board.connection import Device
from sipnn_tools.board.device import board_source
from sipnn_tools.board.interpreters import EMULATED
from sipnn_tools.board.profiles import load_board
from sipnn_tools.board.staging import execute, load_on, staged, stray_output
from sipnn_tools.host_runtime.net import HostNet
from sipnn_tools.progress import Progress

_BATCH = "samples.raw"
_SERIAL_BATCH = 16 << 10
_EMULATOR_RESERVE = 1 << 20  # for the runtime, and littlefs's own blocks
_CALL_SECONDS = 0.5
_MOST_RUNS_A_CALL = 512


@dataclass(frozen=True)
class Runs:
    inputs: Callable[[int], Sequence[bytes]]  # those of the run with that index
    resets: Sequence[bool]  # for each run, whether the net's state is forgotten before it


def run_anywhere(on: str, net: HostNet, runs: Runs, progress: Progress) -> list[list[bytes]]:
    outputs = []
    for data in _run_here(net, runs) if on == "host" else _run_on_board(on, net, runs, progress):
        outputs.append(data)
        progress(f"Running on {on}", len(outputs), len(runs.resets))
    return outputs


def _run_here(net: HostNet, runs: Runs) -> Iterator[list[bytes]]:
    for index, reset in enumerate(runs.resets):
        if reset:
            net.net.reset()
        yield net.run(runs.inputs(index))


def _run_on_board(on: str, net: HostNet, runs: Runs, progress: Progress) -> Iterator[list[bytes]]:
    size, indices = sum(map(len, runs.inputs(0))), range(len(runs.resets))
    room = _SERIAL_BATCH
    if on == "unix" or on in EMULATED:
        room = min(load_board(on).filesystem, 64 << 20) - net.files.bin.stat().st_size - _EMULATOR_RESERVE
    count = max(1, room // size)
    batches = (
        (
            b"".join(data for index in indices[start : start + count] for data in runs.inputs(index)),
            bytes(runs.resets[start : start + count]),
        )
        for start in indices[::count]
    )
    # Booting an emulator with a batch in its flash beats sending one, but would lose a model's state.
    reboots = on in EMULATED and (all(runs.resets[::count]) or not net.has_state)
    for first, resets in batches:
        with staged(on, net.files, files={_BATCH: first}, progress=progress) as device:
            load_on(device, net.files)
            execute(device, board_source("_run_samples"))
            yield from _run_batch(device, net, size, resets)
            for batch, resets in () if reboots else batches:
                device.exec(f"__import__('os').remove({_BATCH!r})")  # or both would need room at once
                device.put(_BATCH, batch)
                yield from _run_batch(device, net, size, resets)
            device.exec("net.close()")


def _run_batch(device: Device, net: HostNet, size: int, resets: bytes) -> Iterator[list[bytes]]:
    """Each call runs more samples, until one takes long enough for the round trip not to matter."""
    widths = [len(tensor.data) for tensor in net.net.outputs]
    done, step = 0, 1
    while step := min(step, len(resets) - done, _MOST_RUNS_A_CALL):
        started = time.monotonic()
        printed = execute(
            device, f"run_samples(net, {_BATCH!r}, {done * size}, {resets[done : done + step]!r})"
        )
        try:
            data = b"".join(base64.b64decode(line, validate=True) for line in printed.split())
        except ValueError:
            data = b""
        if len(data) != sum(widths) * step:
            raise stray_output(device)
        results = io.BytesIO(data)
        yield from ([results.read(width) for width in widths] for _ in range(step))
        done += step
        step *= 2 if time.monotonic() - started < _CALL_SECONDS else 1
