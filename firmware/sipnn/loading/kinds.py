"""What kind of code a kernel is, and what the scheduler must know of it."""

from ..parts import pack_of
from ..record import CYCLES_SHIFT, DIVISIBLE, HAS_TENSORS, JOINED, ON_STATE, SLIDES

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

# Slowest first, with the cycles of a multiply-accumulate. Compiled kernels state their own.
KINDS = ("bytecode", "viper", "compiled")
_CYCLES = (1000, 30, 1)


def facts_of(name: str, operation: "Any", kernel: "Any", schedule: "Any") -> int:
    name = "kernels." + name
    pack = pack_of(name)
    floats = 4 in getattr(operation, "ITEMS", (4,))
    kind = kind_of(kernel)
    cycles = getattr(kernel, "FLOAT_CYCLES" if floats else "CYCLES", _CYCLES[kind] if kernel else 1)
    slides = hasattr(operation, "SLIDES")
    return (
        (pack[2].count(" ", 0, pack[2].index(name + " ")) - 1 if pack else 0)
        | JOINED * (kernel is schedule)
        | ON_STATE * hasattr(operation, "ON_STATE")
        | HAS_TENSORS * hasattr(operation, "needs")
        | SLIDES * slides
        | DIVISIBLE * (kind > 1 and (slides or hasattr(operation, "DIVISIBLE")))
        | cycles << CYCLES_SHIFT
    )


def kind_of(module: "Any") -> int:
    return KINDS.index(getattr(module, "KIND", "bytecode"))
