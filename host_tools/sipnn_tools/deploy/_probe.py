"""Runs on a board, and prints what `probe.py` wants to know about it."""

import gc
import os
import sys


def _largest_block() -> int:
    low, high = 0, gc.mem_free() + 1  # type: ignore[attr-defined]
    while high - low > 64:
        middle = (low + high) // 2
        gc.collect()
        try:
            bytearray(middle)
            low = middle
        except MemoryError:
            high = middle
    return low


def _isar3(arch: int) -> "int | None":
    """The ARMv7-M register ID_ISAR3, which says whether the core has the DSP instructions."""
    if not 6 <= arch <= 8 or sys.platform == "linux":
        return None
    try:
        from machine import mem32
    except ImportError:
        return None
    return mem32[0xE000ED6C]


def _report() -> None:
    mpy = getattr(sys.implementation, "_mpy", 0)
    gc.collect()
    free = gc.mem_free()  # type: ignore[attr-defined]
    try:
        disk = os.statvfs(os.getcwd())
    except (OSError, AttributeError):
        disk = None
    space = (disk[0], disk[0] * disk[4]) if disk else (0, 0)
    identity = sys.implementation.name, tuple(sys.implementation.version)[:3], mpy, _isar3(mpy >> 10 & 15)
    print(repr((identity, free, _largest_block(), space)))


_report()
del _report, _largest_block, _isar3
