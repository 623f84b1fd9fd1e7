"""An input or output of a loaded model."""

from .parts import import_part

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Sequence
    from typing import Any

    from .net import Net


class Tensor:
    """`data` is a memoryview of its bytes in the arena, which `shape`, `layout` and `dtype` describe.

    For "uint8", real = (byte - zero_point) * scale. Those two are numbers, or tuples with a value for each
    place on the innermost axis. An input that is read in rows has no `data`.
    """

    # `loading/binding.py` sets all of these.
    name: str
    shape: tuple[int, ...]
    layout: str
    dtype: str
    data: "memoryview | Any"
    scale: "float | Any"
    zero_point: "int | Any"
    _net: "Net"
    _planes: int
    _rows: "Any"
    _float_argmax: "Callable[[memoryview], int]"

    _write: "Any" = None  # kept, as to find it takes as long as to write 200 values

    def set(self, values: "Sequence[float]") -> None:
        """Fill `data` from real numbers in the original model's order. A run that has begun is abandoned."""
        with self._net._lock:
            self._write = self._write or import_part("real_values").write
            self._write(self, values)

    def tolist(self) -> list[float]:
        """The real numbers in `data`, in the original model's order."""
        return import_part("real_values").read(self)

    def argmax(self) -> int:
        """The index in `tolist()` of its first largest value. For plain scores, it allocates nothing."""
        data: Any = self.data
        if self._planes > 1 or isinstance(self.scale, tuple) or data is None:
            data = self.tolist()
        elif self.dtype == "float32":
            return self._float_argmax(data)
        elif self.dtype != "uint8":
            data = self.tolist()
        best = 0
        for index in range(len(data)):
            if data[index] > data[best]:
                best = index
        return best
