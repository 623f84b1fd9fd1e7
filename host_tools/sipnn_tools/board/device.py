"""What can be done with a running MicroPython, wherever it runs."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from pathlib import PurePosixPath

from sipnn_tools.errors import SipnnError

DEFAULT_TIMEOUT = 300.0
END_OF_TEXT = b"\x04"  # the raw REPL sends it after the output, and again after the traceback

Progress = Callable[[int, int], None]


class DeviceError(SipnnError):
    """Code on the board raised, or the board crashed, hung or went away."""

    def __init__(self, message: str, output: str = "", traceback: str = "") -> None:
        super().__init__(message)
        self.output = output  # what the code had printed by then
        self.traceback = traceback  # empty unless the code raised, in which case the board is still usable


class Device(ABC):
    def __init__(self, name: str, port: str | None = None) -> None:
        self.name = name
        self.port = port
        self._lost: DeviceError | None = None

    def exec(self, code: str, timeout: float = DEFAULT_TIMEOUT) -> str:
        """Run code and return what it printed. Globals last from one call to the next."""
        if self._lost:
            raise DeviceError(f"the connection was lost earlier: {self._lost}")
        try:
            # An empty command would mean "soft reset" to a raw REPL.
            output, traceback = map(as_text, self._exchange(code.encode() + b"\n", timeout))
        except DeviceError as error:
            self._lost = error
            raise
        if traceback:
            raise DeviceError(f"on {self.name}:\n{traceback.rstrip()}", output, traceback)
        return output

    @abstractmethod
    def put(self, path: str, data: bytes, progress: Progress | None = None) -> None:
        """Write a file, making its folders, and call progress(bytes done, bytes in all) on the way."""

    @abstractmethod
    def get(self, path: str) -> bytes:
        """Read a file."""

    @abstractmethod
    def close(self) -> None: ...

    @abstractmethod
    def _exchange(self, code: bytes, timeout: float) -> tuple[bytes, bytes]:
        """Return the code's output and traceback, or raise DeviceError if the board is lost."""

    def _timed_out(self, timeout: float, output: bytes) -> DeviceError:
        return DeviceError(f"{self.name} did not finish within {timeout:g} s", as_text(output))


def as_text(printed: bytes) -> str:
    return printed.decode(errors="replace").replace("\r\n", "\n")


def parent_folders(path: str) -> list[str]:
    """The folders that a board path lies in, outermost first."""
    return [str(folder) for folder in reversed(PurePosixPath(path).parents) if folder.name]
