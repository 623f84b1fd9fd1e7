"""Typed views of bytes, for kernels that run as bytecode and so ignore their annotations."""

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


def typed_views(view: "Any") -> "tuple[Any, Any]":
    """As int32 and as float32. They may not keep the bytes alive, so hold on to `view`."""
    count = len(view) // 4
    if hasattr(view, "cast"):
        return view[: 4 * count].cast("i"), view[: 4 * count].cast("f")
    from uctypes import ARRAY, FLOAT32, INT32, addressof, struct

    both = struct(addressof(view), {"i": (ARRAY, INT32 | count), "f": (ARRAY, FLOAT32 | count)})
    return both.i, both.f
