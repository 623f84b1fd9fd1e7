"""What portable kernels may call besides each other, `min`, `max`, `abs`, `int` and `float`."""

import math
import struct

from ..language import ptr8

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import TypeVar

    T = TypeVar("T")


def outline(function: "T") -> "T":
    """Compiled on its own, so that its loops have all the registers."""
    return function


def misalignment(pointer: ptr8) -> int:
    """The address modulo 4. Bytecode cannot see addresses, so it says -1."""
    return -1


def float_of(bits: int) -> float:
    return struct.unpack("<f", struct.pack("<i", bits))[0]


def bits_of(value: float) -> int:
    return struct.unpack("<i", struct.pack("<f", value))[0]


def sqrt(value: float) -> float:
    return math.sqrt(value) if value >= 0 else float("nan")
