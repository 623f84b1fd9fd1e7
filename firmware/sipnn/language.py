"""Names that MicroPython's compiler knows and CPython does not. `sipnn build` drops their imports."""

ptr8 = memoryview  # unsigned
ptr16 = memoryview  # unsigned
ptr32 = memoryview  # signed

TYPE_CHECKING = False
if TYPE_CHECKING:
    ptrf = memoryview[float]
else:
    ptrf = memoryview


def const(value: int) -> int:
    return value
