"""The parsed model, kept beside its `.param` so that `load()` need not parse again.

The file is a line of JSON, the table, and the CRC-32 of both in hexadecimal. It is trusted no more than the
`.param`: its records pass the same proof.
"""

import json

from . import __version__
from .errors import ModelError
from .loader import Loading
from .model import Model

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

    from .net import Net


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
        _key(loading, input_shape),
        model.arena_size,
        model.state_size,
        model.kernels,
        model.inputs,
        model.outputs,
    ]
    data = json.dumps(facts).encode() + b"\n" + bytes(memoryview(model.table)[: model.table_size])
    return data + _checksum(loading, data, len(data))


def restore(loading: Loading, input_shape: "Any", bind: "Callable[[Model], Net]") -> "Net | None":
    """None if the snapshot is stale, torn or damaged."""
    try:
        with open(loading.stem + ".snap", "rb") as file:
            data = file.read()
        if len(data) < 8 or data[-8:] != _checksum(loading, data, len(data) - 8):
            return None
        split = data.index(b"\n")
        key, arena_size, state_size, kernels, inputs, outputs = json.loads(data[:split])
        if key != _key(loading, input_shape):
            return None
        model = Model(arena_size, bytearray(memoryview(data)[split + 1 : -8]))
        del data
        model.table_size, model.state_size = len(model.table), state_size
        model.kernels, model.inputs, model.outputs = kernels, inputs, outputs
        return bind(model)
    except (
        ModelError,
        OSError,
        ArithmeticError,
        AttributeError,
        LookupError,
        RuntimeError,
        TypeError,
        ValueError,
    ):
        # Right checksum or not, the contents may be anything. Parsing the .param finds any real fault.
        return None


def _key(loading: Loading, input_shape: "Any") -> str:
    # A stock .param does not say how its weights are stored, but their length does.
    stock = (
        "" if loading.header else " %d %s" % (loading.source.size, json.dumps(input_shape).replace(" ", ""))
    )
    return "%s %s%s" % (__version__, loading.checksum, stock)


def _checksum(loading: Loading, data: bytes, size: int) -> bytes:
    crc = loading.crc
    crc.halves[0] = crc.halves[1] = 0
    crc.add(memoryview(data), size)
    return str(crc).encode()
