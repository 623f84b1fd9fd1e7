"""What can be done with a running MicroPython, wherever it runs."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path, PurePosixPath

from sipnn_tools.errors import SipnnError

DEFAULT_TIMEOUT = 300.0
END_OF_TEXT = b"\x04"  # the raw REPL sends it after the output, and again after the traceback

CopyProgress = Callable[[int, int], None]  # bytes done, and bytes in all


class DeviceError(SipnnError):
    """Code on the board raised, or the board crashed, hung or went away."""

    def __init__(self, message: str, output: str = "", traceback: str = "") -> None:
        super().__init__(message)
        self.output = output  # what the code had printed by then
        self.traceback = traceback  # empty unless the code raised, in which case the board is still usable

    @property
    def cause(self) -> str:
        """The last line of the traceback, if there is one."""
        return (self.traceback.strip() or str(self)).splitlines()[-1]


class Device(ABC):
    def __init__(self, name: str, port: str | None = None) -> None:
        self.name = name
        self.port = port
        self.lost: DeviceError | None = None  # why nothing more can be done

    def exec(self, code: str, timeout: float = DEFAULT_TIMEOUT) -> str:
        """Run code and return what it printed. Globals last from one call to the next."""
        if self.lost:
            raise DeviceError(f"the connection was lost earlier: {self.lost}")
        try:
            # An empty command would mean "soft reset" to a raw REPL.
            output, traceback = map(as_text, self._exchange(code.encode() + b"\n", timeout))
        except DeviceError as error:
            self.lost = error
            raise
        except KeyboardInterrupt:  # the answer is still on its way, and would pass for the next one
            self.lost = DeviceError("it was interrupted")
            raise
        if traceback:
            raise DeviceError(f"on {self.name}:\n{traceback.rstrip()}", output, traceback)
        return output

    @abstractmethod
    def put(self, path: str, data: bytes, progress: CopyProgress | None = None) -> None:
        """Write a file, making its folders."""

    @abstractmethod
    def get(self, path: str) -> bytes:
        """Read a file."""

    @abstractmethod
    def reset(self) -> None:
        """Start again with an empty heap and the same files."""

    @abstractmethod
    def close(self) -> None: ...

    @abstractmethod
    def _exchange(self, code: bytes, timeout: float) -> tuple[bytes, bytes]:
        """Return the code's output and traceback, or raise DeviceError if the board is lost."""

    def _timed_out(self, timeout: float, output: bytes) -> DeviceError:
        return DeviceError(f"{self.name} did not finish within {timeout:g} s", as_text(output))


@contextmanager
def failing_as(words: str) -> Iterator[None]:
    """What the board's code raises becomes these words and its cause. A lost board is told of as it is."""
    try:
        yield
    except DeviceError as error:
        if not error.traceback:
            raise
        raise SipnnError(f"{words}: {error.cause}") from None


def board_source(name: str) -> str:
    """The text of one of the scripts in this folder that run on a board."""
    return Path(__file__).with_name(f"{name}.py").read_text(encoding="utf-8")


def put_all(
    put: Callable[[str, bytes, CopyProgress], None],
    files: Mapping[str, bytes],
    progress: CopyProgress | None = None,
) -> None:
    total, copied = sum(map(len, files.values())), 0

    def report(done: int, _size: int) -> None:
        if progress:
            progress(copied + done, total)

    for path, data in files.items():
        put(path, data, report)
        copied += len(data)


def as_text(printed: bytes) -> str:
    return printed.decode(errors="replace").replace("\r\n", "\n")


def parent_folders(path: str) -> list[str]:
    """The folders that a board path lies in, outermost first."""
    return [str(folder) for folder in reversed(PurePosixPath(path).parents) if folder.name]
