"""Weights that are in the address space already: bytes, or a file in ROMFS."""

from .kernels.memory import address_modulo_4, copy
from .sources import Source, cut_short


class BufferSource(Source):
    def __init__(self, view: memoryview) -> None:
        if len(bytes(view[:1])) > 1:
            raise TypeError("a buffer of weights must hold bytes")
        self._view = view
        self.size = len(view)
        # Unaligned words would fault a Cortex-M0+, so such a buffer goes through the window like a file.
        if misalignment(view) == 0:
            self.buffer = view

    def read(self, at: int, view: memoryview, size: int) -> None:
        if at + size > self.size:
            raise cut_short(at + size)
        copy(view, 0, self._view, at, size)


def misalignment(view: memoryview) -> int:
    """The address modulo 4, or -1 where nothing can tell."""
    found = address_modulo_4(view)
    if found < 0:
        try:
            from uctypes import addressof
        except ImportError:
            return found
        return addressof(view) & 3
    return found
