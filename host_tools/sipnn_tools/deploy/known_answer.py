"""Run the sample that `convert` stored, here and on the board, and compare."""

import base64
import sys
import time
from collections.abc import Iterator

import numpy as np

from sipnn_tools.board._known_answer import Trial
from sipnn_tools.board.device import Device, board_source, failing_as
from sipnn_tools.compiler.source import kernel_names, portable
from sipnn_tools.errors import SipnnError
from sipnn_tools.host_runtime.net import HostNet
from sipnn_tools.progress import Progress

_CALL_SECONDS = 0.5
_TIMEOUT = 1800.0  # for one row of a layer, in bytecode
_PATTERN_VALUES = 61  # a prime, so that no two rows or channels are alike
_RUNS_WITH_STATE = 3  # the first has only zeros to recall
_FLOAT_TOLERANCE = 2e-3  # of the largest output: a board rounds in another order, and fuses multiply and add
_LEVEL_TOLERANCE = 2


def check_known_answer(device: Device, net: HostNet, progress: Progress) -> str:
    """Load the deployed model on a freshly reset board. Return its answer in words, or raise."""
    patterns = _patterns(net)
    net.net.reset()  # an earlier trial may have left state
    runs = _RUNS_WITH_STATE if net.has_state else 1
    steps = [Trial(net.net, patterns).advance(sys.maxsize) for _ in range(runs)]
    expected = [bytes(tensor.data) for tensor in net.net.outputs]
    device.reset()
    try:
        with failing_as(f"the model does not run on {device.name}"):
            files = net.files
            device.exec(
                f"import sipnn\nnet = sipnn.load({files.param.name!r}, input_shape={files.input_shape!r})",
                _TIMEOUT,
            )
            device.exec(board_source("_known_answer"))
            device.exec(f"patterns = {patterns!r}")
            for run in range(runs):
                device.exec("trial = Trial(net, patterns)")
                for done in _advance(device):
                    progress("Running the stored sample", sum(steps[:run]) + done, sum(steps))
            outputs = [_read(device, f"net.outputs[{index}].data") for index in range(len(expected))]
            state = _read(device, "net._state")
    finally:
        if not device.lost:
            device.reset()
    # A wake word's output is 0 for almost any sample, so its state says more.
    if not _uses_floats(net) and state != bytes(net.net._state):
        raise SipnnError(f"the model's state on {device.name} is not what this computer gets")
    for index, (got, wanted) in enumerate(zip(outputs, expected, strict=True)):
        if not _agree(net, index, got, wanted):
            raise SipnnError(
                f"output {net.net.outputs[index].name} on {device.name} is not what this computer gets"
            )
    return _in_words(net, outputs[0])


def _patterns(net: HostNet) -> list[bytes]:
    """A stock ncnn pair has no stored sample, so it gets numbers from 0 to 1."""
    if stored := net.stored_sample():
        return stored
    numbers = np.random.default_rng(0).random(_PATTERN_VALUES)
    return [
        (numbers.astype("<f4") if tensor.dtype == "float32" else (numbers * 256).astype(np.uint8)).tobytes()
        for tensor in net.net.inputs
    ]


def _advance(device: Device) -> Iterator[int]:
    done, most = 0, 4
    while True:
        started = time.monotonic()
        taken = int(device.exec(f"print(trial.advance({most}))", _TIMEOUT).split()[-1])
        done += taken
        yield done
        if taken < most:
            return
        most *= 2 if time.monotonic() - started < _CALL_SECONDS else 1


def _read(device: Device, buffer: str) -> bytes:
    printed = device.exec(
        f"import binascii\ndata = {buffer}\nfor at in range(0, len(data), 192):\n"
        " print('=', binascii.b2a_base64(data[at : at + 192]).decode())"
    )
    return b"".join(base64.b64decode(line[2:]) for line in printed.splitlines() if line.startswith("= "))


def _uses_floats(net: HostNet) -> bool:
    return any(portable(name).uses_floats for name in net.files.kernels if name in kernel_names())


def _agree(net: HostNet, index: int, got: bytes, wanted: bytes) -> bool:
    if got == wanted or len(got) != len(wanted) or not _uses_floats(net):
        return got == wanted
    tensor = net.net.outputs[index]
    theirs, ours = net.decode(got, index), net.decode(wanted, index)
    tolerance = _FLOAT_TOLERANCE * np.abs(ours[np.isfinite(ours)]).max(initial=1e-6)
    if tensor.dtype == "uint8":
        tolerance += _LEVEL_TOLERANCE * np.max(tensor.scale)
    return bool(np.allclose(theirs, ours, 0, tolerance, equal_nan=True))


def _in_words(net: HostNet, data: bytes) -> str:
    values, labels = net.decode(data), net.net.labels
    if len(values) == 1:
        return f"its output, {values[0]:.4g}"
    best = int(values.argmax())
    place = f"{best} ({labels[best]})" if len(labels) == len(values) else best
    return f"its largest output, {values[best]:.4g}, at {place}"
