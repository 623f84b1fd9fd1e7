"""From files to a Net: check, parse, prove, and only then bind the kernels."""

import gc
import os

from .checksums import Crc, check_param
from .errors import DamagedModelError, ModelError, ModelTooBigError, require
from .header import Header
from .language import const
from .lines import Lines
from .model import import_part
from .net import Net
from .params import PLAN, ParamDict
from .sources import open_file, open_source

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from .model import Model
    from .sources import Source

_MAX_ARENA = const(1 << 28)
_BINARY_MAGIC = b"\xdd\x85\x76\x00"


def load(
    param: str,
    weights: "Any" = None,
    arena: bytearray | None = None,
    verify: str = "load",
    input_shape: "Any" = None,
) -> Net:
    """Open a model. Whatever is wrong with it raises ModelError.

    weights: a path, an open stream, a block device or a buffer. The default is the .bin beside the .param.
    arena: your own bytearray of at least `arena_size` bytes, which several models may share.
    verify: check the weights' CRCs at "load", "always" (at load, and as they stream) or "never".
    input_shape: outermost axis first, for a stock ncnn file that states none.
    """
    if verify not in ("load", "always", "never"):
        raise ValueError('verify must be "load", "always" or "never"')
    with Loading(str(param), weights) as loading:
        return loading.net(arena, verify, input_shape)


class Loading:
    """Owns the open files until a Net takes the weights over, and says which model an error is about."""

    def __init__(self, path: str, weights: "Any") -> None:
        self.path = path
        self.stem = (
            path[: path.rfind(".param")] if path.endswith(".param") or path.endswith(".param.bin") else path
        )
        self._weights = self.stem + ".bin" if weights is None else weights
        self._file = open_file(path)
        self._owned: Source | None = None

    def __enter__(self) -> "Loading":
        return self

    def __exit__(self, kind: "Any", error: "Any", traceback: object) -> None:
        self._file.close()
        if self._owned:
            self._owned.close()
        if isinstance(error, ModelError):
            raise kind("%s: %s" % (self.path, error)) from None
        if isinstance(error, OSError):
            raise ModelError("%s: reading the model failed: %s" % (self.path, error)) from None
        if isinstance(error, MemoryError):
            raise ModelTooBigError(
                "%s: the heap ran out while loading; free some, or use a smaller --arena" % self.path
            ) from None

    def check_param(self) -> None:
        """Sets `params`, `checksum`, and `header`, which is None for a stock ncnn file."""
        self.crc = Crc()
        self.header = None
        if self._file.read(4) == _BINARY_MAGIC:
            self.params = import_part("stock.binary").BinaryParamDict(self._file, self.crc)
        else:
            self.params = ParamDict(Lines(self._file))
            self.params.start()
            self.params.lines.rewind()
            if check_param(self.params.lines, self.crc):
                self.header = Header(self.params)
        self.checksum = str(self.crc)

    def open_weights(self, verify: str) -> None:
        header = self.header
        self.source = self._owned = (
            header.open_weights(self._weights) if header else open_source(self._weights)
        )
        if header and verify != "never":
            checked = import_part("checked_source").CheckedSource(
                self.source, header, self.crc, self.params.lines.line
            )
            checked.check_all()
            if verify == "always":
                self.source = checked.for_every_read()

    def parse(self, input_shape: "Any") -> "Model":
        if not self.header:
            return import_part("stock").parse(self.params, self.source, input_shape)
        builder = import_part("builder").Builder(self.params, self.source, self.header.arena_size)
        while builder.read():
            builder.add(self.params.integers(PLAN))
        if self.params.lines.read():
            raise DamagedModelError("it has more lines than layers; convert the model again")
        return builder.model

    def net(self, arena: bytearray | None, verify: str, input_shape: "Any") -> Net:
        self.check_param()
        header = self.header
        if header and input_shape is not None:
            raise ValueError("input_shape is for stock ncnn files: a converted model has its own")
        if not header and verify == "always":
            raise ModelError("a stock ncnn pair has no checksums to verify; `sipnn convert` adds them")
        # The arena comes before the imports that would fragment the heap.
        memory = _arena(header.arena_size, arena) if header else None
        self.open_weights(verify)
        net = None
        if _exists(self.stem + ".snap"):
            net = import_part("snapshot").restore(
                self, input_shape, lambda model: self._bind(model, memory, arena)
            )
        if net is None:
            net = self._bind(self.parse(input_shape), memory, arena)
        net.verified = bool(header) and verify != "never"
        self._owned = None
        return net

    def _bind(self, model: "Model", memory: memoryview | None, arena: bytearray | None) -> Net:
        if memory is None:
            memory = _arena(model.arena_size, arena)
        require(len(memory) == model.arena_size)
        return Net(self.path, model, self.source, memory, self.header)


def _exists(path: str) -> bool:
    try:
        os.stat(path)
    except OSError:
        return False
    return True


def _arena(size: int, given: bytearray | None) -> memoryview:
    require(size > 0 and size % 4 == 0)
    if size > _MAX_ARENA:
        raise ModelTooBigError("an arena of %d bytes is above the limit of %d" % (size, _MAX_ARENA))
    if given is None:
        try:
            return memoryview(bytearray(size))
        except MemoryError:
            raise ModelTooBigError(
                "its arena needs %d bytes in one piece, and the heap has %d in all: load it earlier, "
                "or convert it with a smaller --arena" % (size, gc.mem_free())  # type: ignore[attr-defined]
            ) from None
    if not isinstance(given, bytearray):
        raise TypeError("arena must be a bytearray")
    if len(given) < size:
        raise ModelTooBigError(
            "it needs an arena of %d bytes, but this one has %d: %d too few"
            % (size, len(given), size - len(given))
        )
    return memoryview(given)[:size]
