"""Runs on a board, and here: a run on a repeated pattern of bytes, some steps at a time."""

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


class Trial:
    def __init__(self, net: "Any", patterns: "list[bytes]") -> None:
        self._net = net
        self._read_rows = self._fill if net.inputs[0].data is None else None
        for tensor, self._pattern in zip(net.inputs, patterns):  # noqa: B905
            self._at = 0
            if tensor.data is not None:
                self._fill(tensor.data)

    def advance(self, most: int) -> int:
        """Return the number of steps taken, which is less than `most` once the run is over."""
        for count in range(most):
            if not self._net.step(self._read_rows):
                return count
        return most

    def _fill(self, view: memoryview) -> None:
        done = 0
        while done < len(view):
            part = self._pattern[self._at : self._at + len(view) - done]
            view[done : done + len(part)] = part
            done += len(part)
            self._at = (self._at + len(part)) % len(self._pattern)
