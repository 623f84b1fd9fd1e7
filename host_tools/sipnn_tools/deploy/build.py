"""A folder to copy onto a board: the whole device package, or a model with the part that it needs."""

import json
import shutil
import tempfile
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from sipnn.loading.packs import LISTING
from sipnn_tools.board.profiles import Board, load_board
from sipnn_tools.deploy.drive import copy_to_drive
from sipnn_tools.deploy.listing import listing
from sipnn_tools.deploy.storage import DriveStorage
from sipnn_tools.errors import SipnnError
from sipnn_tools.fit.heap import free_heap
from sipnn_tools.fit.needs import least_heap
from sipnn_tools.host_runtime.net import load_here
from sipnn_tools.packaging.packs import listed_models
from sipnn_tools.packaging.variant import Kind, Variant
from sipnn_tools.pair import weights_path

_BUILDER = "sipnn build"  # tells our package.json from anyone else's


def write_build(
    board: Board | str | Path,
    folder: str | Path,
    kernels: Kind | None = None,
    circuitpython: bool = False,
    debug: bool = False,
) -> list[Path]:
    """Write FOLDER/sipnn and FOLDER/package.json, and return the files. An earlier build is replaced."""
    profile = board if isinstance(board, Board) else load_board(board)
    variant = Variant(profile.cpu, circuitpython or profile.circuitpython, says_if_slow=True, debug=debug)
    files = variant.with_kernels(kernels).files()
    files["package.json"] = listing({path: path for path in files}, built_by=_BUILDER)
    folder = Path(folder)
    try:
        _replace_build(folder, files)
    except OSError as error:
        raise SipnnError(f"cannot write the build into {folder}: {error.strerror or error}") from None
    return [folder / path for path in files]


def write_model_build(
    param: Path,
    board: Board,
    folder: Path,
    kernels: Kind | None = None,
    input_shape: Sequence[int] | None = None,
    debug: bool = False,
) -> list[Path]:
    """Write the model and FOLDER/sipnn, and return the files. Models that were built there before stay.

    The package is not in lib/, as on a Mac that folder would replace the one that a drive has.
    """
    package = folder / "sipnn"
    if package.exists() and (any(package.rglob("*.py")) or not (package / LISTING).exists()):
        raise SipnnError(f"{package} is not from `sipnn build`, so it stays; choose another folder")
    if package.exists() and (folder / "package.json").exists():
        raise SipnnError(f"{folder} holds a build of the whole package; choose another folder")
    variant = Variant(board.cpu, board.circuitpython, says_if_slow=True, debug=debug).with_kernels(kernels)
    with load_here(param, tuple(input_shape) if input_shape else None) as net:
        model = net.files
    room = free_heap(board.heap) - least_heap(model, variant)
    if model.arena_size > room:
        raise SipnnError(
            f"the model's arena is {model.arena_size} bytes, and board {board.name} has room for "
            f"{max(room, 0)} at most. Give the original model, which is then converted to fit"
        )
    try:
        folder.mkdir(parents=True, exist_ok=True)
        copy_to_drive(DriveStorage(folder, "sipnn"), model, variant)
    except OSError as error:
        raise SipnnError(f"cannot write the build into {folder}: {error.strerror or error}") from None
    names = dict.fromkeys([*listed_models((package / LISTING).read_bytes()), model.param.name])
    own = [weights_path(folder / name).with_suffix(suffix) for name in names for suffix in (".bin", ".snap")]
    return [path for path in (*package.rglob("*"), *own, *map(folder.joinpath, names)) if path.is_file()]


def _replace_build(folder: Path, files: dict[str, bytes]) -> None:
    package = folder / "sipnn"
    earlier = _earlier_files(folder / "package.json")
    for path in files:
        if path.endswith(".mpy") and (source := (folder / path).with_suffix(".py")).exists():
            raise SipnnError(f"a board would import {source} instead of the build; choose another folder")
    folder.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=folder, prefix=".sipnn-") as scratch:
        staged = Path(scratch)
        if package.exists():
            shutil.copytree(package, staged / "sipnn", symlinks=True)
        for stale in list(staged.rglob("*.mpy")):
            if stale.relative_to(staged).as_posix() in earlier:
                stale.unlink()
                with suppress(OSError):  # its folders go too, as far as they are empty
                    for parent in stale.parents[: len(stale.relative_to(staged).parts) - 1]:
                        parent.rmdir()
        for path, data in files.items():
            (staged / path).parent.mkdir(parents=True, exist_ok=True)
            (staged / path).write_bytes(data)
        if package.exists():
            package.rename(staged / "earlier")
        try:
            (staged / "sipnn").rename(package)
        finally:
            if not package.exists() and (staged / "earlier").exists():
                (staged / "earlier").rename(package)
        (staged / "package.json").replace(folder / "package.json")


def _earlier_files(listing_path: Path) -> set[str]:
    if not listing_path.exists():
        return set()
    try:
        earlier = json.loads(listing_path.read_bytes())
        if earlier["built_by"] == _BUILDER:
            return {path for path, _ in earlier["urls"]}
    except (ValueError, LookupError, TypeError):
        pass
    raise SipnnError(f"{listing_path} is not from `sipnn build`, so it stays; choose another folder")
