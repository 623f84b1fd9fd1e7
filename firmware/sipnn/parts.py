"""Code takes heap too, so a part of this package is imported when it is needed, and loading's are let go."""

import gc
import sys

from .errors import ModelTooBigError, UnsupportedModelError
from .language import const

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any, TypeVar

    T = TypeVar("T")

BUILT = const(0)  # 1 in a build, whose files are flat: "ops.qconv" is ops_qconv.mpy, unless a pack holds it

PACKAGE = __name__.replace(".parts", "")
ON_A_BOARD = sys.implementation.name != "cpython"
# While a model loads: each pack's file, the model that it was deployed for, and its members between spaces.
packs: "list[list[str]]" = []


def import_part(name: str) -> "Any":
    if BUILT:
        pack = pack_of(name)
        module = pack and _import(pack[0])
        if hasattr(module, "CYCLES"):
            return module  # joined machine code stands for each of its members
        name = name.replace(".", "_")
        if pack:
            return getattr(module, name)
    return _import(name)


def pack_of(name: str) -> "list[str] | None":
    name = " %s " % name
    for pack in packs:
        if name in pack[2]:
            return pack
    return None


def call_loader(action: "Callable[[], T]", param: object) -> "T":
    """Afterwards, nothing that only loading needs is imported."""
    try:
        return import_part("loading.letting_go").do_and_let_go(action)
    except MemoryError:
        pass
    raise ModelTooBigError("%s: the heap ran out while loading; free some, or use a smaller --arena" % param)


def message(from_end: int) -> str:
    """A build keeps the text of errors after the code of one file, each on a line that starts with "#"."""
    path = str(sys.modules[PACKAGE].__file__).replace("/__init__.", "/kernels_loading.")
    with open(path, "rb") as file:
        file.seek(2 - from_end, 2)
        return file.readline().decode().rstrip("\n")


def tidy() -> None:
    """Before allocating what stays: amid garbage, it would split the free heap."""
    if ON_A_BOARD:
        gc.collect()


def _import(name: str) -> "Any":
    module = ON_A_BOARD and sys.modules.get(PACKAGE + "." + name)
    if module:
        return module
    tidy()
    try:
        return __import__(name, globals(), None, ("__name__",), 1)
    except ImportError:
        raise UnsupportedModelError(
            "sipnn.%s is not on this board: use sipnn deploy or build for this model" % name
        ) from None
    except ValueError as error:  # from the header of an .mpy
        raise RuntimeError(
            "this board cannot load sipnn.%s (%s): check --board, upgrade its firmware "
            "or use --kernels bytecode" % (name, error)
        ) from None
