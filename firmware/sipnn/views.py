"""Imported once, for kernels that run as bytecode. They ignore annotations, so they need typed views."""

from .language import const

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_SAYS_IF_SLOW = const(1)  # 0 in a build that has native kernels

if _SAYS_IF_SLOW:
    import sys

    # Version 6.3 of .mpy, and an architecture that sipnn compiles for.
    _mpy = getattr(sys.implementation, "_mpy", 0)
    if _mpy & 0x3FF == 0x306 and _mpy >> 10 & 15 in (2, 4, 5, 6, 7, 8, 10, 11):
        print(
            "sipnn is running as bytecode, hundreds of times slower than this board can. Use `sipnn deploy "
            "MODEL`, or replace the sipnn folder with one from `sipnn build MODEL --board NAME -o DIR`.",
            file=sys.stderr,
        )


def typed_views(view: "Any") -> "tuple[Any, Any]":
    """As int32 and as float32. They may not keep the bytes alive, so hold on to `view`."""
    count = len(view) // 4
    if hasattr(view, "cast"):
        return view[: 4 * count].cast("i"), view[: 4 * count].cast("f")
    from uctypes import ARRAY, FLOAT32, INT32, addressof, struct

    both = struct(addressof(view), {"i": (ARRAY, INT32 | count), "f": (ARRAY, FLOAT32 | count)})
    return both.i, both.f
