"""A profile of the board that is plugged in, for `convert` to fit a model to."""

from bisect import bisect_left
from dataclasses import replace
from pathlib import Path

from sipnn.loading.packs import LISTING
from sipnn.loading.updates import RETIRED
from sipnn_tools.board.connection import connect
from sipnn_tools.board.probe import probe
from sipnn_tools.board.profiles import Board
from sipnn_tools.deploy.drive import read_drive
from sipnn_tools.deploy.port import check_is_micropython
from sipnn_tools.deploy.romfs import PACKAGE, Romfs
from sipnn_tools.deploy.storage import WORK, BoardStorage, DriveStorage, Storage
from sipnn_tools.fit.flash import Filesystem, romfs_size
from sipnn_tools.fit.heap import free_heap
from sipnn_tools.packaging.packs import packs_of_others
from sipnn_tools.packaging.variant import Kind, Variant

_PACKAGE_FOLDERS = 2
# A pyboard gives its buses' clocks too.
_CLOCK = """
try: hertz = __import__("machine").freq()
except (ImportError, AttributeError): hertz = 0
print(hertz[0] if isinstance(hertz, tuple) else hertz)
"""


def board_on_port(port: str, stem: str, kernels: Kind | None, romfs: bool | None) -> Board:
    """What a deploy of the model `stem` would replace counts as free. Nothing is written."""
    with connect(port) as device:
        facts = probe(device)
        check_is_micropython(device, facts)
        cpu = _cpu(facts.variant.with_kernels(kernels))
        # A profile's heap includes what the interpreter takes of it.
        heap = bisect_left(range(2 * facts.largest_block + (8 << 10)), facts.largest_block, key=free_heap)
        hertz = int(device.exec(_CLOCK).split()[-1])
        name = str(device.port) if port == "auto" else port
        board = Board(name, "", cpu, heap, 0, mhz=hertz / 1e6 or None)
        board = _with_flash(board, BoardStorage(device), stem)
        rom = Romfs(device)
        if romfs is False or not rom.size:
            return board
        replaced = _replaced(list(rom.files), PACKAGE, rom.package.get(LISTING, b"[]"), stem)
        others = {path: len(data) for path, data in rom.files.items() if path not in replaced}
        board = replace(board, romfs=rom.size - romfs_size(others) + romfs_size({}))
        return replace(board, filesystem=0) if romfs or rom.package else board


def board_on_drive(folder: Path, stem: str, kernels: Kind | None, heap: int) -> Board:
    """A drive cannot tell its board's heap."""
    _, variant = read_drive(folder, kernels)
    board = Board(str(folder), "", _cpu(variant), heap, 0, circuitpython=True)
    return _with_flash(board, DriveStorage(folder), stem)


def _cpu(variant: Variant) -> str:
    return "other" if variant.kernels == "bytecode" else variant.cpu


def _with_flash(board: Board, storage: Storage, stem: str) -> Board:
    block, free = storage.space()
    filesystem = Filesystem(block, fat=True) if board.circuitpython else Filesystem.with_block(block)
    found = storage.fingerprints([storage.package, WORK, *_model_files(stem)])
    listing = f"{storage.package}/{LISTING}"
    packs = storage.read(listing) if listing in found else b"[]"
    replaced = _replaced(list(found), storage.package, packs, stem)
    free += sum(filesystem.space_of(found[path][0]) for path in replaced)
    folder = block if filesystem.fat else 2 * block
    free += _PACKAGE_FOLDERS * folder * any(path.startswith(f"{storage.package}/") for path in found)
    if filesystem.fat:
        return replace(board, filesystem=free, fat_cluster=block)
    return replace(board, filesystem=free + folder)  # littlefs's size includes its root


def _replaced(paths: list[str], package: str, listing: bytes, stem: str) -> set[str]:
    staying = tuple(f"{package}/{pack}." for pack in packs_of_others(listing, f"{stem}.param"))
    ours = {path for path in paths if path.startswith((f"{package}/", f"{WORK}/"))}
    return {path for path in ours if not path.startswith(staying)} | set(_model_files(stem)) & set(paths)


def _model_files(stem: str) -> list[str]:
    return [stem + suffix for suffix in (".param", ".bin", ".snap", ".bin" + RETIRED)]
