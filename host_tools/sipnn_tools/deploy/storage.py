"""A board's files, reached through its interpreter or through its USB drive."""

import ast
import json
import os
import shutil
import zlib
from abc import ABC, abstractmethod
from pathlib import Path
from typing import Any

from sipnn_tools.board import _files, _journal
from sipnn_tools.board.device import CopyProgress, Device, board_source, failing_as, put_all
from sipnn_tools.errors import SipnnError

Fingerprint = tuple[int, int]  # a file's size and CRC-32
Moves = list[tuple[str, str]]

WORK = "sipnn-staging"  # holds incoming files before a deploy's commit, and outgoing ones after it

_ASSUMED_CLUSTER = 1024  # where the system does not say


class Storage(ABC):
    """Paths are relative to `root`."""

    name: str
    root: str
    package: str

    def fingerprints(self, paths: list[str]) -> dict[str, Fingerprint]:
        return dict(self._call("fingerprints", self.root, list(paths)))

    def read(self, path: str) -> bytes:
        return bytes(self._call("contents", self.root + path))

    def params(self) -> list[str]:
        """The models in the working folder, and in the folders that it holds."""
        return list(self._call("params", self.root))

    def remove(self, path: str) -> None:
        self._call("remove_tree", self.root + path)

    @abstractmethod
    def space(self) -> tuple[int, int]:
        """The size of a block, and the free bytes."""

    @abstractmethod
    def put(self, path: str, data: bytes, progress: CopyProgress | None = None) -> None: ...

    @abstractmethod
    def commit(self, moves: Moves) -> None:
        """The first move takes the package's folder into WORK, and the last one brings it back."""

    @abstractmethod
    def recover(self) -> None:
        """Leave nothing of a deploy that was cut off but WORK."""

    @abstractmethod
    def _call(self, function: str, *arguments: object) -> Any:
        """Call a function of `_files`."""


class BoardStorage(Storage):
    def __init__(self, device: Device) -> None:
        self.name = device.name
        self._device = device
        self.root, folder = self._call("places")
        self.package = folder + "sipnn"
        self._journal = self.package + ".py"

    def space(self) -> tuple[int, int]:
        return tuple(self._call("space", self.root))

    def put(self, path: str, data: bytes, progress: CopyProgress | None = None) -> None:
        self._device.put(path, data, progress)

    def commit(self, moves: Moves) -> None:
        text = f"{board_source('_journal')}\ncarry_out({self.root!r}, {self._journal!r})\n"
        text += "".join(f"{_journal.MOVE}{json.dumps(move, ensure_ascii=False)}\n" for move in moves)
        staged = f"{WORK}/journal"
        put_checked(self, {staged: text.encode()})
        self._exec(f"{board_source('_journal')}\nmove_all({self.root!r}, {[(staged, self._journal)]!r})")
        self._run_journal()

    def recover(self) -> None:
        if self._call("kind_of", self.root + self._journal):
            if self._call("kind_of", self.root + self.package):  # cut before its first move or after its last
                self.remove(self._journal)
            else:
                self._run_journal()

    def _run_journal(self) -> None:
        path = self.root + self._journal
        code = f"''.join(line for line in file if not line.startswith({_journal.MOVE!r}))"
        self._exec(f"with open({path!r}) as file: text = {code}\nexec(text, {{'__name__': ''}})\ndel text")

    def _call(self, function: str, *arguments: object) -> Any:
        if not self._device.exec("print('fingerprints' in globals())").strip().endswith("True"):
            self._exec(board_source("_files"))
        # `repr` would need the whole text in one piece of the heap, which reading many files has split.
        return ast.literal_eval(self._exec(f"print([{function}(*{arguments!r})])").splitlines()[-1])[0]

    def _exec(self, code: str) -> str:
        with failing_as(f"cannot use the files of {self.name}"):
            return self._device.exec(code)


class DriveStorage(Storage):
    """FAT cannot rename atomically, and the board may not write to it, so there is no journal."""

    def __init__(self, folder: Path, package: str = "lib/sipnn") -> None:
        self.name = str(folder)
        self.root = os.path.join(folder.absolute(), "")
        self.package = "sipnn" if (folder / "sipnn").is_dir() else package

    def space(self) -> tuple[int, int]:
        cluster = os.statvfs(self.root).f_frsize if hasattr(os, "statvfs") else _ASSUMED_CLUSTER
        return cluster, shutil.disk_usage(self.root).free

    def put(self, path: str, data: bytes, progress: CopyProgress | None = None) -> None:
        target = Path(self.root, path)
        target.parent.mkdir(parents=True, exist_ok=True)
        with target.open("wb") as file:
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        if progress:
            progress(len(data), len(data))

    def commit(self, moves: Moves) -> None:
        _journal.move_all(self.root, moves)

    def recover(self) -> None:
        _journal.move_all(self.root, [(f"{WORK}/sipnn", self.package)])

    def _call(self, function: str, *arguments: object) -> Any:
        return getattr(_files, function)(*arguments)


def fingerprint(data: bytes) -> Fingerprint:
    return len(data), zlib.crc32(data)


def put_checked(storage: Storage, files: dict[str, bytes], progress: CopyProgress | None = None) -> None:
    """Write the files, and read them back."""
    put_all(storage.put, files, progress)
    if storage.fingerprints(list(files)) != {path: fingerprint(data) for path, data in files.items()}:
        raise SipnnError(
            f"a file read back from {storage.name} is not what was written: "
            "check the cable and the power, and try again. If it happens again, the flash is worn"
        )
