"""Any buffer as a memoryview of bytes, which is what kernels take. To make one in the usual way allocates."""

from array import array
from struct import calcsize, pack_into

from ..language import const
from ..parts import ON_A_BOARD

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_PLAIN = (bytearray, memoryview, bytes, array)
_BYTES = const(66)  # the type code "B"
_WORD = calcsize("P")
_THREE_WORDS = "%ds" % (3 * _WORD)
# By type code, in lower case. A bytearray's is 1, which becomes "!". The others take a word.
_ITEM_SIZES = {ord("!"): 1, ord("b"): 1, ord("h"): 2, ord("i"): 4, ord("f"): 4, ord("q"): 8, ord("d"): 8}


def _viewed(frame: "Any") -> "Any":
    try:
        return memoryview(frame)
    except TypeError:
        raise ValueError(
            "this model takes a camera's frame: call run(frame) with a buffer of bytes, or run(read_rows)"
        ) from None


class _Aimed:
    """MicroPython: one view serves all, as its fields can be changed.

    After its type, an `mp_obj_array_t` (py/objarray.h) has three words: a type code, with a memoryview's
    offset above it; the length; the address. An address is never held as an integer, as that may allocate.
    """

    def __init__(self) -> None:
        from uctypes import bytearray_at

        self._view = memoryview(bytearray())
        self._fields = bytearray_at(id(self._view) + _WORD, 3 * _WORD)

    def of(self, frame: "Any") -> memoryview:
        if type(frame) not in _PLAIN:
            frame = _viewed(frame)
        fields = self._fields
        # First it views the frame's own fields, and then takes those over.
        pack_into("PPO", fields, 0, _WORD << 8 | _BYTES, 3 * _WORD, frame)
        pack_into(_THREE_WORDS, fields, 0, self._view)
        size = 1 if type(frame) is bytes else _ITEM_SIZES.get(fields[0] & 127 | 32, _WORD)
        offset = 0
        if type(frame) is memoryview:
            for at in range(1, _WORD):
                offset |= fields[at] << 8 * at
        pack_into("PP", fields, 0, offset * size | _BYTES, len(frame) * size)
        return self._view

    def let_go(self) -> None:
        pack_into("PP", self._fields, _WORD, 0, 0)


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
