"""`deploy`: ask the board, choose its kernels, and fall back to slower ones where the fastest fail."""

import os
import time
from collections.abc import Sequence
from contextlib import AbstractContextManager, ExitStack, closing, suppress
from dataclasses import dataclass, replace
from pathlib import Path

from sipnn_tools.board.connection import Device, DeviceError, connect
from sipnn_tools.board.interpreters import EMULATED
from sipnn_tools.board.probe import Facts, probe
from sipnn_tools.board.serial_device import SerialDevice
from sipnn_tools.deploy.drive import WHY_BYTECODE, copy_to_drive, read_drive
from sipnn_tools.deploy.executable_ram import kinds_that_fit
from sipnn_tools.deploy.port import Attempt, TrialError, check_is_micropython
from sipnn_tools.deploy.romfs import Romfs
from sipnn_tools.deploy.storage import DriveStorage
from sipnn_tools.errors import SipnnError
from sipnn_tools.fit.heap import UNCERTAINTY
from sipnn_tools.fit.needs import least_heap
from sipnn_tools.host_runtime.model_files import ModelFiles
from sipnn_tools.host_runtime.net import HostNet, load_here
from sipnn_tools.packaging.variant import Kind, Variant
from sipnn_tools.pair import find_param
from sipnn_tools.progress import Progress, quiet
from sipnn_tools.sensors.camera.heap import no_room_for, stored_frame_size

_RESTART_SECONDS = 20.0
_NO_NATIVE_CODE = (
    "it loads no native .mpy of version 6.3 (MicroPython 1.23 and later) for a CPU that sipnn knows"
)


@dataclass(frozen=True)
class Deployment:
    param: str  # its name on the board
    board: str
    kernels: Kind
    copied: dict[str, int]  # each file's size
    unchanged: int
    answer: str | None  # to the stored sample; a drive cannot run it
    notes: list[str]


def deploy(
    param: str | os.PathLike[str],
    *,
    port: str | None = None,
    drive: str | os.PathLike[str] | None = None,
    kernels: Kind | None = None,
    input_shape: Sequence[int] | None = None,
    in_place: bool = False,
    romfs: bool | None = None,
    debug: bool = False,
    progress: Progress = quiet,
) -> Deployment:
    """Put a model and the modules that it needs on a board. The options are those of `sipnn deploy`."""
    check_destination(port, drive, romfs)
    progress("Checking the model", 0, 1)
    with load_here(find_param(Path(param)), tuple(input_shape) if input_shape else None) as net:
        if drive is not None:
            return _to_drive(Path(drive), net.files, kernels, in_place, debug, progress)
        return _to_port(port or "auto", net, kernels, in_place, romfs, debug, progress)


def check_destination(port: str | None, drive: str | os.PathLike[str] | None, romfs: bool | None) -> None:
    if port is not None and drive is not None:
        raise SipnnError("give --port for MicroPython or --drive for CircuitPython, not both")
    if romfs and drive is not None:
        raise SipnnError("CircuitPython has no ROMFS. Leave out --romfs")


def _to_port(
    port: str,
    net: HostNet,
    kernels: Kind | None,
    in_place: bool,
    romfs: bool | None,
    debug: bool,
    progress: Progress,
) -> Deployment:
    progress("Asking the board", 0, 1)
    with ExitStack() as connection:
        device = connection.enter_context(connect(port))
        facts = probe(device)
        check_is_micropython(device, facts)
        variants, notes = kinds_that_fit(net.files, facts, kernels)
        may_use_romfs = romfs is not False and Romfs(device).size > 0
        while True:
            variant = variants.pop(0)
            # An ESP32 that has no room for machine code can do no better.
            could_be_faster = variant.chosen in (None, kernels)
            attempt = Attempt(net, replace(variant, says_if_slow=could_be_faster, debug=debug), progress)
            _check_heap(net.files, facts, attempt.variant, device.name, may_use_romfs)
            try:
                answer = attempt.run(device, romfs, in_place)
                break
            except TrialError as error:
                if device.lost:
                    connection.close()
                    device = connection.enter_context(_reconnect(device, str(error), variants))
                restored = ". The board's files are as they were" * attempt.take_back(device)
                if not variants:
                    raise SipnnError(" ".join([*notes, f"{error}{restored}"])) from None
                notes.append(
                    f"with {attempt.variant.kernels} kernels, {error}. They were taken off again, and "
                    f"{variants[0].kernels} kernels were tried, which are slower. Please report it."
                )
    notes += _why_slow(attempt.variant, _NO_NATIVE_CODE)
    notes += _frame_lacks_room(net.files, facts, attempt.variant, attempt.in_romfs)
    if attempt.in_romfs:
        notes.append("the runtime and the model are in the board's ROMFS, under /rom.")
    if port in ("unix", *EMULATED):
        notes.append(f"this was a rehearsal: {port} is now switched off, and keeps no files.")
    board = f"MicroPython {'.'.join(map(str, facts.version))} on {facts.cpu}"
    name, kind = net.files.param.name, attempt.variant.kernels
    return Deployment(name, board, kind, attempt.copied, attempt.unchanged, answer, notes)


def _reconnect(lost: Device, why: str, untried: list[Variant]) -> AbstractContextManager[Device]:
    """A board that has crashed restarts, and on USB its port is gone meanwhile."""
    deadline = time.monotonic() + _RESTART_SECONDS
    while lost.port and time.monotonic() < deadline:
        with suppress(DeviceError):
            return closing(SerialDevice(lost.port, lost.name))
        time.sleep(0.5)
    other = f" If that happens again, add --kernels {untried[0].kernels}" if untried else ""
    raise SipnnError(f"{why}. It has the new model, which is untested. Reset it and deploy again.{other}")


def _to_drive(
    folder: Path, model: ModelFiles, kernels: Kind | None, in_place: bool, debug: bool, progress: Progress
) -> Deployment:
    board, variant = read_drive(folder, kernels)
    variant = replace(variant, says_if_slow=True, debug=debug)
    try:
        changes = copy_to_drive(DriveStorage(folder), model, variant, in_place, progress)
    except OSError as error:
        raise SipnnError(
            f"cannot write to {folder}: {error.strerror}. Check that the board is plugged in, and that its "
            "boot.py leaves the drive writable; then deploy again"
        ) from None
    copied = {path: len(data) for path, data in changes.incoming.items()}
    notes = _why_slow(variant, WHY_BYTECODE)
    return Deployment(model.param.name, board, variant.kernels, copied, changes.unchanged, None, notes)


def _check_heap(model: ModelFiles, facts: Facts, variant: Variant, name: str, in_romfs: bool) -> None:
    """It errs low, so that nothing that fits is refused: the trial run finds the rest."""
    room = min(facts.largest_block, facts.free_heap - least_heap(model, variant, in_romfs))
    if model.arena_size > room:
        raise SipnnError(
            f"the model's arena is {model.arena_size} bytes, and {name} has room for {max(room, 0)} at most "
            f"({facts.free_heap} free, {facts.largest_block} in one piece). Convert it again with this "
            "board's --board, or a smaller --arena. Nothing was written"
        )


def _frame_lacks_room(model: ModelFiles, facts: Facts, variant: Variant, in_romfs: bool) -> list[str]:
    frame = stored_frame_size(model.metadata)
    room = facts.free_heap - least_heap(model, variant, in_romfs) - UNCERTAINTY - model.arena_size
    if not frame or frame <= min(room, facts.largest_block):
        return []
    return [f"{no_room_for(frame, 'the board')}. Given the original model, deploy makes room if it can."]


def _why_slow(variant: Variant, reason: str) -> list[str]:
    if variant.kernels != "bytecode" or variant.chosen:
        return []
    return [f"this board gets bytecode kernels, which are hundreds of times slower: {reason}."]
