"""`.mpy` files, version 6.3 (MicroPython's docs/reference/mpyfiles.rst)."""

import subprocess
import tempfile
from collections.abc import Mapping
from pathlib import Path
from types import MappingProxyType

import mpy_cross

from sipnn_tools.errors import SipnnError

# From py/bc0.h and py/emitglue.h.
_LOAD_CONST_STRING = 0x10
_STORE_NAME = 0x16
_LOAD_CONST_SMALL_INT = 0x22  # one byte follows for 0 to 63
_MAKE_FUNCTION = 0x32
_LOAD_CONST_NONE = 0x51
_RETURN_VALUE = 0x63
_HAS_CHILDREN = 4
_VIPER = 2


def native_module(
    name: str, arch: int, functions: Mapping[str, bytes], numbers: Mapping[str, int] = MappingProxyType({})
) -> bytes:
    """A module that sets KIND to "compiled" and some numbers, and gives each piece of code its name.

    A piece may have several names, with spaces between them.
    """
    qstrs = [name, "<module>", "compiled", "KIND", *numbers, *" ".join(functions).split()]
    # The prelude: a stack of one, and one byte of source information, which is the module's name.
    bytecode = bytes([0, 1 << 1, 1, _LOAD_CONST_STRING, 2, _STORE_NAME, 3])
    values = [(key, bytes([_LOAD_CONST_SMALL_INT, number])) for key, number in numbers.items()]
    values += [(names, bytes([_MAKE_FUNCTION, child])) for child, names in enumerate(functions)]
    for names, value in values:
        bytecode += b"".join(value + bytes([_STORE_NAME, qstrs.index(each, 4)]) for each in names.split())
    bytecode += bytes([_LOAD_CONST_NONE, _RETURN_VALUE])

    data = b"M" + bytes([6, 3 | arch << 2, 31]) + varint(len(qstrs)) + varint(0)
    data += b"".join(varint(len(qstr) << 1) + qstr.encode() + b"\0" for qstr in qstrs)
    data += varint(len(bytecode) << 3 | _HAS_CHILDREN) + bytecode + varint(len(functions))
    no_scope_flags = varint(0)
    return data + b"".join(
        varint(len(code) << 3 | _VIPER) + code + no_scope_flags for code in functions.values()
    )


def cross_compile(name: str, source: str, arch: str | None = None, line_numbers: bool = False) -> bytes:
    """Line numbers take heap."""
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "module.py")
        path.write_text(source, encoding="utf-8")
        options = ["-O2" if line_numbers else "-O3", "-s", name, *([f"-march={arch}"] if arch else [])]
        # By its name alone: on Windows, mpy-cross takes only paths in ASCII.
        pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
        process = mpy_cross.run(*options, path.name, cwd=folder, **pipes)
        complaint = process.communicate()[0].decode(errors="replace").strip()
        if process.returncode or complaint:  # some versions complain, write wrong code and report success
            raise SipnnError(f"mpy-cross cannot compile {name}: {complaint}")
        return path.with_suffix(".mpy").read_bytes()


def varint(value: int) -> bytes:
    groups = [value & 0x7F]
    while value := value >> 7:
        groups.append(value & 0x7F | 0x80)
    return bytes(reversed(groups))
