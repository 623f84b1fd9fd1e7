"""What kind of code a kernel is, what the scheduler must know of it, and how the interpreter calls it."""

from ..parts import import_part, pack_of
from ..record import CYCLES_SHIFT, DIVISIBLE, HAS_TENSORS, IN_WINDOW, JOINED, ON_STATE, SLIDES

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from ..net import Net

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


def add_calls(net: "Net", index: int, operation: "Any", kernel: "Any") -> None:
    """One for weights where they lie, and one for weights in the window."""
    weights = net._state if hasattr(operation, "ON_STATE") else net._weights
    views = [
        (view,) + import_part("views").typed_views(view) if kernel and not kind_of(kernel) else (view,) * 3
        for view in (net._arena, weights)
    ]
    start = (kernel.run if kernel else operation.bind(net), net._op) + views[0]
    net._calls[index], net._calls[index + IN_WINDOW] = start + views[1], start + views[0]
