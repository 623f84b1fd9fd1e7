"""What the converter needs to know about a board, read from its TOML profile."""

import tomllib
from dataclasses import dataclass
from pathlib import Path

from sipnn_tools.errors import SipnnError
from sipnn_tools.sizes import parse_size

CPUS = ("x86-64", "cortex-m0", "cortex-m3", "cortex-m4", "cortex-m4f", "rv32imc", "xtensawin", "other")
_KEYS = ("description", "cpu", "heap", "filesystem")
_OPTIONAL_KEYS = ("fat_cluster", "romfs", "circuitpython", "mhz")
_SECTOR = 512  # and the cluster of a drive of up to 2 MiB

_HERE = Path(__file__).resolve().parent
# A wheel carries boards/ as data/; a checkout has it at the top.
BOARDS_FOLDER = _HERE / "data" if (_HERE / "data").is_dir() else _HERE.parents[2] / "boards"


@dataclass(frozen=True)
class Board:
    name: str
    description: str
    cpu: str
    heap: int
    filesystem: int  # littlefs's whole size, or what is free of a FAT
    fat_cluster: int = 0  # none for littlefs
    romfs: int = 0
    circuitpython: bool = False
    mhz: float | None = None  # its clock, for estimates of time

    @property
    def has_fpu(self) -> bool:
        """Whether compiled kernels can use floating-point instructions."""
        return self.cpu in ("x86-64", "cortex-m4f")


def all_boards() -> list[Board]:
    return [_read(path) for path in _built_in().values()]


def load_board(name_or_path: str | Path) -> Board:
    """Load a built-in profile by its name, or a user's own by its path."""
    built_in = _built_in()
    path = built_in.get(str(name_or_path).lower(), Path(name_or_path))
    if path.suffix.lower() != ".toml" and not path.is_file():
        raise SipnnError(
            f"unknown board {str(name_or_path)!r}: choose one of {', '.join(built_in)}, "
            "or give the path of your own .toml profile"
        )
    return _read(path)


def _built_in() -> dict[str, Path]:
    return dict(sorted((path.stem, path) for path in BOARDS_FOLDER.glob("*.toml")))


def _read(path: Path) -> Board:
    try:
        return _board(path.stem, tomllib.loads(path.read_text(encoding="utf-8-sig")))
    except OSError as error:
        problem = error.strerror
    except UnicodeDecodeError:
        problem = "it is not UTF-8 text; save it as UTF-8"
    except tomllib.TOMLDecodeError as error:
        problem = f'it is not valid TOML: {error}. Lines look like heap = "192K", with straight quotes'
    except SipnnError as error:
        problem = str(error)
    raise SipnnError(f"board profile {path}: {problem}")


def _board(name: str, table: dict[str, object]) -> Board:
    problems = [f"unknown key {key!r}" for key in table if key not in _KEYS + _OPTIONAL_KEYS]
    problems += [f"missing key {key!r}" for key in _KEYS if key not in table]
    if problems:
        raise SipnnError(
            f"{', '.join(problems)}; a profile has the keys {', '.join(_KEYS)}, "
            f"and may have {', '.join(_OPTIONAL_KEYS)}"
        )
    cpu = str(table["cpu"]).strip().lower()
    if cpu not in CPUS:
        raise SipnnError(f"unknown cpu {table['cpu']!r}; choose one of {', '.join(CPUS)}")
    if not isinstance(circuitpython := table.get("circuitpython", False), bool):
        raise SipnnError(f"circuitpython is true or false, without quotes, not {circuitpython!r}")
    cluster = _size(table, "fat_cluster") or _SECTOR * circuitpython
    if cluster % _SECTOR:
        raise SipnnError(f"fat_cluster is a multiple of {_SECTOR} bytes, not {cluster}")
    mhz = table.get("mhz")
    if not (mhz is None or (isinstance(mhz, int | float) and 1 < mhz < 10_000)):
        raise SipnnError(f"mhz is the clock in megahertz, without quotes, such as 125, not {mhz!r}")
    sizes = _size(table, "heap"), _size(table, "filesystem"), cluster, _size(table, "romfs")
    return Board(name, str(table["description"]), cpu, *sizes, circuitpython, mhz)


def _size(table: dict[str, object], key: str) -> int:
    try:
        return parse_size(str(table.get(key, 0)))
    except SipnnError as error:
        raise SipnnError(f"{key}: {error}") from None
