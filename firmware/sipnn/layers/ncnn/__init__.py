"""Float layers, in ncnn's layouts and with its meanings. Each builder takes a Builder and its ids by name."""

from ...errors import DamagedModelError, UnsupportedModelError
from ...model import import_part
from ...params import PLAN
from .ids import TABLE

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable, Sequence
    from typing import Any

    from ...builder import Builder
    from ...params import ParamDict


def find_layer(kind: bytes) -> "Callable[[Builder], None]":
    module, function = _line(kind)[0].split(".")
    build = getattr(import_part("layers.ncnn." + module), function)

    def checked(builder: "Builder") -> None:
        for blob in builder.inputs:
            if blob.item != 4 or blob.at % 4 or blob.ring or len(blob.shape) > 4:
                raise DamagedModelError("its inputs must be whole float32 blobs of 1 to 4 axes")
        build(builder, read_ids(kind, builder.params))

    return checked


def kinds() -> list[bytes]:
    return [line.split()[0].encode() for line in TABLE.strip().split("\n")]


def layer_ids(kind: bytes) -> "dict[str, tuple[int, Any]]":
    """For each name, the id and the default: a number, an empty list, or the name whose value it takes."""
    return {
        name: (key, default[1:] if default[0] == "@" else [] if default[0] == "[" else _number(default))
        for key, name, default in _entries(kind)
        if default[0] != "!"
    }


def read_ids(kind: bytes, params: "ParamDict", table: str = TABLE) -> "dict[str, Any]":
    """The value of each name in `layer_ids`. An option that is not implemented raises."""
    values: dict[str, Any] = {}
    entries = _entries(kind, table)
    refuse_other_ids(params, [entry[0] for entry in entries])
    for key, name, default in entries:
        if default[0] == "!":
            if params.has(key) and (default == '!"' or params.integer(key) != int(default[1:])):
                raise UnsupportedModelError("its option %s (id %d) is not supported" % (name, key))
        elif default[0] == "[":
            values[name] = params.integers(key) if default == "[]" else params.reals(key)
        elif "." in default:
            values[name] = params.real(key, float(default))
        else:
            values[name] = params.integer(key, values[default[1:]] if default[0] == "@" else int(default))
    return values


def refuse_other_ids(params: "ParamDict", known: "Sequence[int]") -> None:
    """The ids after the plan's are ncnn's hints, which do not change a result."""
    for key in range(PLAN):
        if key not in known and params.has(key):
            raise UnsupportedModelError("its id %d is not supported" % key)


def _line(kind: bytes, table: str = TABLE) -> list[str]:
    at = table.find("\n%s " % kind.decode()) if max(kind) < 128 else -1
    if at < 0:
        raise UnsupportedModelError("this type of layer is not supported")
    return table[at : table.find("\n", at + 1)].split()[1:]


def _entries(kind: bytes, table: str = TABLE) -> list[tuple[int, str, str]]:
    entries = []
    for word in _line(kind, table)[1:]:
        if word[0] == "+":
            entries += _entries(word[1:].encode(), table)
        else:
            key, name, default = (word + ":0").replace("=", ":").split(":")[:3]
            entries.append((int(key), name, default))
    return entries


def _number(text: str) -> float:
    return float(text) if "." in text else int(text)
