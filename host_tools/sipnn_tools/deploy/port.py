"""One try at a deploy over a serial port: write, test, and take it back if the model does not run."""

from dataclasses import dataclass, field

from sipnn_tools.board.device import Device, DeviceError
from sipnn_tools.board.probe import Facts
from sipnn_tools.deploy.changes import Changes, find_changes, model_files, package_on, tidy_up
from sipnn_tools.deploy.filesystem import NoSpaceError, carry_out
from sipnn_tools.deploy.known_answer import check_known_answer
from sipnn_tools.deploy.romfs import Romfs
from sipnn_tools.deploy.runtime import runtime_with
from sipnn_tools.deploy.storage import WORK, BoardStorage
from sipnn_tools.errors import SipnnError
from sipnn_tools.host_runtime.net import HostNet
from sipnn_tools.packaging.variant import Variant
from sipnn_tools.progress import Progress


class TrialError(SipnnError):
    """The files were written, and the model did not run, crashed the board or gave a wrong answer."""


def check_is_micropython(device: Device, facts: Facts) -> None:
    if facts.circuitpython:
        raise SipnnError(f"{device.name} runs CircuitPython: give its CIRCUITPY drive with --drive")


@dataclass
class Attempt:
    """It remembers what it has changed, so that another connection can take that back."""

    net: HostNet
    variant: Variant
    progress: Progress
    copied: dict[str, int] = field(default_factory=dict)
    unchanged: int = 0
    in_romfs: bool = False
    _changes: Changes | None = None
    _can_undo: bool = False
    _rom: Romfs | None = None  # once it is being written

    def run(self, device: Device, romfs: bool | None, in_place: bool) -> str:
        """Return the board's answer to the stored sample."""
        try:
            self._write(device, romfs, in_place)
        except SipnnError as error:
            if self._rom:
                raise SipnnError(f"{error}. {_without_romfs(self._rom)}") from None
            if isinstance(error, DeviceError) and device.lost:
                left = (
                    "It may have no model now" if in_place else "It has its old model or the new one, whole"
                )
                raise SipnnError(f"{error}. {left}; deploy again") from None
            raise
        try:
            answer = check_known_answer(device, self.net, self.progress)
        except SipnnError as error:
            cause = error.__context__
            if self.variant.debug and isinstance(cause, DeviceError):
                raise TrialError(f"{error}\n{cause.output}{cause.traceback.rstrip()}") from None
            raise TrialError(str(error)) from None
        BoardStorage(device).remove(WORK)
        if self._rom:
            self._rom.backup.unlink(missing_ok=True)
        return answer

    def take_back(self, device: Device) -> bool:
        """Return whether the board is as it was."""
        storage = BoardStorage(device)
        if self._changes and self._can_undo:
            storage.commit(self._changes.undoing_moves)
        storage.remove(WORK)
        if self._rom:
            Romfs(device).write(self._rom.image, self.progress, keep_backup=False)
            self._rom.backup.unlink(missing_ok=True)
        return self._can_undo or bool(self._rom)

    def _write(self, device: Device, romfs: bool | None, in_place: bool) -> None:
        storage, rom, model = BoardStorage(device), Romfs(device), self.net.files
        if romfs and not rom.size:
            raise SipnnError(f"{device.name} has no ROMFS. Leave out --romfs")
        tidy_up(storage, model)
        self.progress("Compiling kernels", 0, 1)
        in_rom = rom.package
        runtime = runtime_with(model, self.variant, [in_rom, package_on(storage)], storage.params())
        shortage = ""
        if not (bool(in_rom) if romfs is None else romfs):
            changes = find_changes(storage, model, runtime)
            try:
                self._changes, self._can_undo = carry_out(storage, changes, in_place, self.progress)
            except NoSpaceError as error:
                if romfs is False or not rom.size:
                    raise
                shortage = f"{str(error).partition('. ')[0]}. "
            else:
                self.copied = {path: len(data) for path, data in changes.incoming.items()}
                self.unchanged = changes.unchanged
                return
        self._write_romfs(rom, {f"lib/{path}": data for path, data in runtime.items()}, shortage)
        # Copies in the filesystem would be found first.
        self._changes, self._can_undo = carry_out(
            storage, find_changes(storage, model, None), False, self.progress
        )

    def _write_romfs(self, rom: Romfs, runtime: dict[str, bytes], shortage: str) -> None:
        files = runtime | model_files(self.net.files)
        image = rom.image_with(files)
        if len(image) > rom.size:
            raise SipnnError(
                f"{shortage}The ROMFS would need {len(image)} bytes with its other files, and has "
                f"{rom.size}. Convert the model again with a smaller --flash. Nothing was written"
            )
        self.in_romfs = True
        self.copied = {
            f"/rom/{path}": len(data) for path, data in files.items() if rom.files.get(path) != data
        }
        self.unchanged = len(files) - len(self.copied)
        if image != rom.image:
            self._rom = rom
            rom.write(image, self.progress, keep_backup=True)


def _without_romfs(rom: Romfs) -> str:
    restore = f"`mpremote romfs deploy {rom.backup}` puts back what it held. Then deploy again"
    return f"The board may have no ROMFS now. {restore if rom.image else 'Deploy again'}"
