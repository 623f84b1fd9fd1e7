"""MicroPython's unix port as a board, with a temporary folder for its filesystem."""

import os
import re
import select
import signal
import subprocess
import tempfile
import time
from contextlib import suppress
from pathlib import Path

from sipnn_tools.board.device import END_OF_TEXT, CopyProgress, Device, DeviceError, as_text, board_source
from sipnn_tools.board.interpreters import find_interpreter

_SERVER_FRAME = re.compile(rb"  File .*, in serve\n")
# CircuitPython's unix port prints this at each `raise ... from None`. Its boards do not.
_CHAINING_WARNING = b"Warning: exception chaining not supported\n"


class UnixDevice(Device):
    """`name` is "unix", or "circuitpython" for the build that the variable CIRCUITPYTHON names."""

    def __init__(self, heap: int, name: str = "unix") -> None:
        super().__init__(name)
        self._command = [find_interpreter(name), "-X", f"heapsize={heap}", "-c", board_source("_unix_repl")]
        self._folder = tempfile.TemporaryDirectory(prefix="sipnn-")
        self._root = Path(self._folder.name).resolve()
        self._start()

    def put(self, path: str, data: bytes, progress: CopyProgress | None = None) -> None:
        target = self._host_path(path)
        try:
            target.parent.mkdir(parents=True, exist_ok=True)
            target.write_bytes(data)
        except OSError as error:
            raise DeviceError(f"cannot write {path} on unix: {error.strerror}") from None
        if progress:
            progress(len(data), len(data))

    def get(self, path: str) -> bytes:
        try:
            return self._host_path(path).read_bytes()
        except OSError as error:
            raise DeviceError(f"cannot read {path} on unix: {error.strerror}") from None

    def reset(self) -> None:
        self._stop()
        self._start()

    def close(self) -> None:
        self._stop()
        self._folder.cleanup()

    def _start(self) -> None:
        self._process = subprocess.Popen(
            list(map(str, self._command)),
            cwd=self._root,
            env={**os.environ, "MICROPYPATH": f".frozen:{self._root / 'lib'}"},
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
        )
        assert self._process.stdin and self._process.stdout
        self._input, self._output = self._process.stdin, self._process.stdout

    def _stop(self) -> None:
        self._process.kill()
        self._process.wait()
        with suppress(BrokenPipeError):
            self._input.close()
        self._output.close()

    def _host_path(self, path: str) -> Path:
        # As on a board, ".." leads no higher than the root.
        return self._root / os.path.normpath("/" + path).lstrip("/")

    def _exchange(self, code: bytes, timeout: float) -> tuple[bytes, bytes]:
        deadline = time.monotonic() + timeout
        with suppress(BrokenPipeError):  # reading then finds out why
            self._input.write(b"%d\n%s" % (len(code), code))
            self._input.flush()
        reply = bytearray()
        while not (reply.endswith(END_OF_TEXT) and reply.count(END_OF_TEXT) >= 2):
            left = deadline - time.monotonic()
            if left <= 0 or not select.select([self._output], [], [], left)[0]:
                self._process.kill()
                raise self._timed_out(timeout, bytes(reply))
            if not (chunk := os.read(self._output.fileno(), 1 << 16)):
                raise self._crashed(as_text(bytes(reply)))
            reply += chunk
        output, traceback, _ = bytes(reply).rsplit(END_OF_TEXT, 2)
        return output.replace(_CHAINING_WARNING, b""), _SERVER_FRAME.sub(b"", traceback, count=1)

    def _crashed(self, output: str) -> DeviceError:
        status = self._process.wait()
        cause = signal.strsignal(-status) if status < 0 else f"exit status {status}"
        return DeviceError(f"unix stopped: {cause}\n{output[-500:]}".rstrip(), output)
