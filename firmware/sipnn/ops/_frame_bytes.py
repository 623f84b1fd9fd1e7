"""Any buffer as a memoryview of bytes, which is what kernels take. To make one in the usual way allocates."""

import struct
from array import array

from ..language import const
from ..parts import ON_A_BOARD

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_PLAIN = (bytearray, memoryview, bytes, array)
_BYTES = const(66)  # the type code "B"
_WORD = struct.calcsize("P")
# By type code, in lower case. A bytearray's is 1, which becomes "!".
_ITEM_SIZES = {ord("!"): 1, ord("b"): 1, ord("h"): 2, ord("i"): 4, ord("f"): 4, ord("l"): _WORD}


def _viewed(frame: "Any") -> "Any":
    try:
        return memoryview(frame)
    except TypeError:
        raise ValueError(
            "this model takes a camera's frame: call run(frame) with a buffer of bytes, or run(read_rows)"
        ) from None


class _Aimed:
    """MicroPython: one view serves all, as its fields can be changed.

    They are those of `mp_obj_array_t` in py/objarray.h, a word each: the type; a type code, and above it a
    memoryview's offset; the length; the address. Addresses go bytewise, as a large integer would allocate.
    """

    def __init__(self) -> None:
        from uctypes import bytearray_at

        self._view = memoryview(bytearray())
        self._own = bytearray_at(id(self._view), 4 * _WORD)
        self._theirs = memoryview(bytearray(4 * _WORD))
        self._where = bytearray_at(id(self._theirs), 4 * _WORD)

    def of(self, frame: "Any") -> memoryview:
        if type(frame) not in _PLAIN:
            frame = _viewed(frame)
        struct.pack_into("O", self._where, 3 * _WORD, frame)
        offset = 0
        for at in range(_WORD):
            self._own[3 * _WORD + at] = self._theirs[3 * _WORD + at]
            if at and type(frame) is memoryview:
                offset |= self._theirs[_WORD + at] << 8 * at
        size = 1 if type(frame) is bytes else _ITEM_SIZES.get(self._theirs[_WORD] & 127 | 32, 8)
        struct.pack_into("PP", self._own, _WORD, offset * size | _BYTES, len(frame) * size)
        return self._view

    def let_go(self) -> None:
        struct.pack_into("PP", self._own, 2 * _WORD, 0, 0)
        struct.pack_into("P", self._where, 3 * _WORD, 0)


class _Cast:
    """CircuitPython has no uctypes, so there a view is kept for as long as the same buffer comes."""

    def __init__(self) -> None:
        self._frame = None
        self._items = 0

    def of(self, frame: "Any") -> memoryview:
        items = len(frame) if type(frame) in _PLAIN else -1
        if frame is not self._frame or items != self._items or items < 0:
            self._view = _viewed(frame).cast("B")
            self._frame, self._items = frame, items
        return self._view

    def let_go(self) -> None:
        if not ON_A_BOARD:  # in CPython, a view locks its buffer's size
            self._frame = None
            self._view = memoryview(b"")


FrameBytes: "Any" = _Cast if hasattr(memoryview, "cast") else _Aimed
