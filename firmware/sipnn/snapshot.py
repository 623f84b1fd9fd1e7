"""The parsed model, kept beside its `.param` so that `load()` need not parse again.

The file is a CRC-32 in eight hexadecimal digits, a length in eight characters, that many bytes of JSON, and the
table. The CRC covers the last two. It is trusted no more than the `.param`: its records are proved too.
"""

import json

from . import __version__
from .errors import ModelError
from .header import Header
from .language import const
from .loader import Loading
from .model import Model

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from .net import Net

_MOST = const(1 << 22)


def save_snapshot(param: str, weights: "Any" = None, input_shape: "Any" = None) -> bool:
    """Write STEM.snap, and return whether that worked: a full or read-only filesystem is no error."""
    with Loading(str(param), weights) as loading:
        data = make(loading, input_shape)
    try:
        with open(loading.stem + ".snap", "wb") as file:
            file.write(data)
    except OSError:
        return False
    return True


def make(loading: Loading, input_shape: "Any") -> bytes:
    loading.check_param()
    loading.open_weights("load")
    model = loading.parse(input_shape)
    facts = [
        _param_key(loading),
        model.arena_size,
        model.state_size,
        model.kernels,
        model.inputs,
        model.outputs,
        loading.header.values if loading.header else _stock_key(loading, input_shape),
    ]
    text = json.dumps(facts).encode() + b"\n"
    table = bytes(memoryview(model.table)[: model.table_size])
    return _checksum(loading, text, table) + ("%7d " % len(text)).encode() + text + table


def restore(loading: Loading, size: int, input_shape: "Any") -> "Net | None":
    """None if the snapshot is stale, torn or damaged."""
    try:
        with open(loading.stem + ".snap", "rb") as file:
            first = file.read(16)
            checksum, length = first[:8], int(first[8:].decode())
            if not 0 < length < size < _MOST:
                return None
            facts = file.read(length)
            table = bytearray(size - length - len(first))
            file.readinto(table)
        if checksum != _checksum(loading, facts, table):
            return None
        key, arena_size, state_size, kernels, inputs, outputs, weights_key = json.loads(facts)
        if key != _param_key(loading):
            return None
        model = Model(arena_size, table)
        model.table_size, model.state_size = len(table), state_size
        model.kernels, model.inputs, model.outputs = kernels, inputs, outputs
        loading.header = Header(weights_key) if isinstance(weights_key, list) else None
        loading.prepare(input_shape)
        if loading.header or weights_key == _stock_key(loading, input_shape):
            return loading.bind(model)
    except (
        ModelError,
        OSError,
        ArithmeticError,
        AttributeError,
        LookupError,
        MemoryError,
        RuntimeError,
        TypeError,
        ValueError,
    ):
        pass  # Right checksum or not, the contents may be anything. Parsing the .param finds any real fault.
    return None


def _checksum(loading: Loading, facts: bytes, table: "bytes | bytearray") -> bytes:
    crc = loading.crc
    crc.take()
    crc.add(memoryview(facts), len(facts))
    crc.add(memoryview(table), len(table))
    return crc.take()


def _param_key(loading: Loading) -> str:
    """Of the very bytes that were checked and parsed when the snapshot was made."""
    file, block, crc = loading.file, loading.block, loading.crc
    file.seek(0)
    crc.take()
    while True:
        size = file.readinto(block)
        if not size:
            return "%s %s" % (__version__, crc.take().decode())
        crc.add(block, size)


def _stock_key(loading: Loading, input_shape: "Any") -> str:
    """A stock .param does not say how its weights are stored, so they are part of what was parsed."""
    source, block, crc = loading.source, loading.block, loading.crc
    for at in range(0, source.size, len(block)):
        size = min(len(block), source.size - at)
        source.read(at, block, size)
        crc.add(block, size)
    return "%s %s" % (crc.take().decode(), input_shape and list(input_shape))
