"""Moving bytes without the slices that would allocate."""

from ..language import ptr8
from ._subset import misalignment


def copy(target: ptr8, target_at: int, source: ptr8, source_at: int, size: int) -> None:
    for index in range(size):
        target[target_at + index] = source[source_at + index]


def address_modulo_4(view: ptr8) -> int:
    return misalignment(view)
