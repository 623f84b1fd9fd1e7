"""Writing that is all or nothing."""

import os
import secrets
from collections.abc import Iterable, Mapping
from contextlib import ExitStack
from pathlib import Path

from sipnn_tools.errors import SipnnError


def check_writable(targets: Iterable[Path], spared: Iterable[Path] = (), flag: str = "-o") -> None:
    """Fails before long work does. No target may be one of the `spared` files."""
    sources = [path for path in spared if path.exists()]
    for target in targets:
        folder = next(parent for parent in target.absolute().parents if parent.exists())
        if target.is_dir():
            raise SipnnError(f"cannot write {target}: it is a folder. Choose another name with {flag}.")
        if not folder.is_dir() or not os.access(folder, os.W_OK):
            raise SipnnError(f"cannot write {target}: {folder} is not a writable folder.")
        if target.exists() and any(map(target.samefile, sources)):
            raise SipnnError(f"writing {target} would overwrite an input. Choose another name with {flag}.")
        _check_replaceable(target)


def write_files(files: Mapping[Path, bytes]) -> None:
    """No file is replaced until all are whole on the disk."""
    staged = {target: target.with_name(f".sipnn-{secrets.token_hex(4)}") for target in files}
    with ExitStack() as cleanup:
        for target, data in files.items():
            try:
                target.parent.mkdir(parents=True, exist_ok=True)
                cleanup.callback(staged[target].unlink, missing_ok=True)
                staged[target].write_bytes(data)
            except OSError as error:
                raise SipnnError(f"cannot write {target}: {error.strerror}.") from None
        for target in staged:
            _check_replaceable(target)
        for target, temporary in staged.items():
            temporary.replace(target)


def _check_replaceable(target: Path) -> None:
    """Windows alone refuses to replace a file that is read-only or open, which could split a pair."""
    if os.name != "nt" or not target.exists():
        return
    if not os.access(target, os.W_OK):
        raise SipnnError(f"cannot write {target}: it is read-only.")
    try:
        target.rename(target)
    except PermissionError:
        raise SipnnError(f"cannot write {target}: another program has it open. Close it there.") from None
