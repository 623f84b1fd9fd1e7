"""Puts the runtime and a pair on any interpreter for a while, and leaves nothing behind."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress

from sipnn_tools.board.connection import Device, DeviceError, connect
from sipnn_tools.board.device import board_source, failing_as, put_all
from sipnn_tools.board.interpreters import EMULATED
from sipnn_tools.board.probe import probe
from sipnn_tools.board.profiles import load_board
from sipnn_tools.errors import SipnnError
from sipnn_tools.host_runtime.model_files import ModelFiles
from sipnn_tools.packaging.packs import model_runtime
from sipnn_tools.packaging.variant import Kind, Variant
from sipnn_tools.progress import Progress, quiet

PARAM = "model.param"
_SCRATCH = "sipnn-scratch"
_TIMEOUT = 4 * 3600.0  # floats in bytecode are that slow


@contextmanager
def staged(
    on: str,
    model: ModelFiles,
    kernels: Kind | None = None,
    files: Mapping[str, bytes] | None = None,
    progress: Progress = quiet,
) -> Iterator[Device]:
    """A device on which `import sipnn` works, and whose working folder holds PARAM, its .bin and `files`.

    On a serial port, that is a scratch folder: the user's files, and any sipnn among them, are not touched.
    """

    def contents(variant: Variant) -> dict[str, bytes]:
        package = model_runtime(variant.with_kernels(kernels), model, PARAM)
        pair = {PARAM: model.param.read_bytes(), "model.bin": model.bin.read_bytes()}
        return {f"lib/{path}": data for path, data in package.items()} | pair | dict(files or {})

    progress("Compiling kernels", 0, 1)
    if on in EMULATED:
        with connect(on, contents(Variant(load_board(on).cpu))) as device:
            yield device
        return
    with connect(on) as device:
        facts = probe(device)
        wanted = contents(facts.variant)
        if device.port is None:  # a unix port, whose files are ours alone
            _copy(device, wanted, progress)
            yield device
            return
        if facts.circuitpython:
            raise SipnnError("CircuitPython's drive is read-only to the board: use `sipnn deploy --drive`.")
        with _scratch_folder(device):
            _copy(device, wanted, progress)
            yield device


def load_on(device: Device, model: ModelFiles) -> None:
    """Makes the global `net`, with an arena of its own, in which a small model keeps its weights."""
    try:
        device.exec(f"bytearray({model.arena_size})\nimport gc\ngc.collect()")
    except DeviceError as error:
        if "MemoryError" not in error.traceback:
            raise
        raise SipnnError(
            f"{device.name} has no room for the model's arena of {model.arena_size} bytes. Convert the model "
            "for this board with --board, or with a smaller --arena."
        ) from None
    execute(device, f"import sipnn\nnet = sipnn.load({PARAM!r}, input_shape={model.input_shape!r})")


def execute(device: Device, code: str) -> str:
    with failing_as(f"on {device.name}"):
        return device.exec(code, _TIMEOUT)


def stray_output(device: Device) -> SipnnError:
    return SipnnError(f"{device.name} printed something else among the results. Stop its timers and threads.")


@contextmanager
def _scratch_folder(device: Device) -> Iterator[None]:
    device.exec(f"{board_source('_files')}\nenter_scratch({_SCRATCH!r})")
    try:
        yield
    finally:
        with suppress(DeviceError):  # the board is gone, and the next visit tidies up
            device.exec(f"leave_scratch({_SCRATCH!r})")


def _copy(device: Device, files: Mapping[str, bytes], progress: Progress) -> None:
    put_all(device.put, files, lambda done, total: progress(f"Copying to {device.name}", done, total))
