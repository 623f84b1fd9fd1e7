"""What the public functions take. Only type checkers read this: a board never gets it."""

from array import array
from collections.abc import Callable, Sequence
from typing import Any, Protocol

from .sources import Source


class PathLike(Protocol):
    def __fspath__(self) -> str: ...


class Stream(Protocol):
    def readinto(self, buffer: Any, /) -> Any: ...


class LineStream(Stream, Protocol):
    def readline(self, *arguments: Any, **named: Any) -> Any: ...


class BlockDevice(Protocol):
    def readblocks(self, *arguments: Any, **named: Any) -> Any: ...


Path = str | PathLike
Weights = Path | Stream | BlockDevice | Source | bytes | bytearray | memoryview
InputShape = Sequence[int] | Sequence[Sequence[int]]
ReadRows = Callable[[memoryview], int | None] | bytes | bytearray | memoryview | array  # or a frame
