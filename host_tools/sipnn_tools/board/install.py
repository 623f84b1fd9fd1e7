"""Installs the interpreters: `python -m sipnn_tools.board.install unix emulators`.

The emulated boards are MicroPython's qemu port, from Debian's source package, with the files in boards/qemu.
"""

import argparse
import hashlib
import os
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import mpy_cross

from sipnn_tools.board.interpreters import EMULATED, find_interpreter, firmware_path
from sipnn_tools.board.profiles import BOARDS_FOLDER
from sipnn_tools.errors import SipnnError

_BUILD_FILES = BOARDS_FOLDER / "qemu"
_SOURCE_SUITE = "trixie"  # Debian 13, which has MicroPython 1.25
_KEYRING = "/usr/share/keyrings/debian-archive-keyring.gpg"
_PACKAGES = (
    "debian-archive-keyring",
    "dpkg-dev",
    "gcc-arm-none-eabi",
    "gcc-riscv64-unknown-elf",
    "libnewlib-arm-none-eabi",
    "make",
    "picolibc-riscv64-unknown-elf",
    "qemu-system-arm",
    "qemu-system-misc",
)


def install_emulators(boards: list[str]) -> None:
    """Build those of the boards that were not built from today's build files."""
    _install_packages()
    files = sorted(path for path in _BUILD_FILES.iterdir() if path.is_file())
    digest = hashlib.sha256(b"".join(path.name.encode() + path.read_bytes() for path in files)).hexdigest()
    stamps = {board: firmware_path(board).with_suffix(".sha256") for board in boards}
    stale = [
        board
        for board, stamp in stamps.items()
        if not (firmware_path(board).is_file() and stamp.is_file() and stamp.read_text() == digest)
    ]
    if not stale:
        return
    with tempfile.TemporaryDirectory() as scratch:
        port = _fetch_source(Path(scratch)) / "ports" / "qemu"
        shutil.copytree(_BUILD_FILES, port / "sipnn")
        for board in stale:
            _build(port, board)
            stamps[board].write_text(digest)


def _run(*command: str, folder: Path | None = None) -> str:
    result = subprocess.run(command, cwd=folder, capture_output=True, text=True)
    if result.returncode:
        raise SipnnError(f"`{' '.join(command)}` failed:\n{result.stdout[-1000:]}{result.stderr[-4000:]}")
    return result.stdout


def _install_packages() -> None:
    if not shutil.which("apt-get"):
        raise SipnnError("the emulated boards are built from Debian's packages: use Debian 12 or later")
    listing = _run("dpkg-query", "--show", "--showformat=${Package}=${db:Status-Status}\n").split()
    if missing := [package for package in _PACKAGES if f"{package}=installed" not in listing]:
        print("Installing", *missing, flush=True)
        apt = ("sudo",) * (os.geteuid() != 0) + ("env", "DEBIAN_FRONTEND=noninteractive", "apt-get")
        _run(*apt, "update")
        _run(*apt, "install", "--yes", "--no-install-recommends", *missing)


def _fetch_source(folder: Path) -> Path:
    """Unpack the source package with a private source list, which leaves the system's own alone."""
    mirrors = _run(
        "apt-get", "indextargets", "--no-release-info", "--format", "$(REPO_URI)", "Component: main"
    ).split()
    mirror = next((uri for uri in mirrors if uri.rstrip("/").endswith("/debian")), None)
    if mirror is None:
        raise SipnnError("apt has no Debian mirror to take MicroPython's source from: use Debian 12 or later")
    (folder / "lists" / "partial").mkdir(parents=True)
    (folder / "sources.list").write_text(f"deb-src [signed-by={_KEYRING}] {mirror} {_SOURCE_SUITE} main\n")
    apt = (
        "apt-get",
        f"-oDir::Etc::SourceList={folder / 'sources.list'}",
        "-oDir::Etc::SourceParts=-",
        f"-oDir::State::Lists={folder / 'lists'}",
        f"-oDir::Cache={folder / 'cache'}",
    )
    _run(*apt, "update")
    _run(*apt, "source", "micropython", folder=folder)
    return next(folder.glob("micropython-*/"))


def _build(port: Path, board: str) -> None:
    print("Building", board, flush=True)
    _run(
        "make",
        f"-j{os.cpu_count() or 1}",
        f"BOARD={board}",
        "BOARD_DIR=sipnn",
        f"PYTHON={sys.executable}",
        f"MICROPY_MPYCROSS={mpy_cross.mpy_cross}",
        folder=port,
    )
    target = firmware_path(board)
    target.parent.mkdir(parents=True, exist_ok=True)
    shutil.copy(port / f"build-{board}" / "firmware.elf", target.with_suffix(".new"))
    target.with_suffix(".new").replace(target)


def main() -> None:
    parser = argparse.ArgumentParser(description="Install MicroPython interpreters into sipnn's cache.")
    parser.add_argument("wanted", nargs="+", choices=["unix", "emulators", *EMULATED])
    wanted = parser.parse_args().wanted
    try:
        if "unix" in wanted:
            find_interpreter("unix")
        if boards := [board for board in EMULATED if board in wanted or "emulators" in wanted]:
            install_emulators(boards)
    except SipnnError as error:
        sys.exit(str(error))


if __name__ == "__main__":
    main()
