"""`set()` and `tolist()` for an input that takes a sensor's integers."""

import struct

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from .tensor import Tensor

# In the order of `raw_types.SIZES`.
_TYPES = "int8", "uint8", "int16", "int16be", "uint16", "int32"
_FORMATS = "b", "B", "<h", ">h", "<H", "<i"


def write(tensor: "Tensor", values: "Any", view: memoryview, first: int, end: int) -> None:
    form, size = _format_of(tensor)
    least = 0 if form == "<H" else -1 << 8 * size - 1
    most = least + (1 << 8 * size) - 1
    for index in range(first, end):
        value = values[index]
        if not least <= value <= most or value % 1:
            raise ValueError(
                "input %s takes the sensor's integers, from %d to %d" % (tensor.name, least, most)
            )
        struct.pack_into(form, view, index * size, int(value))


def read(tensor: "Tensor") -> "list[Any]":
    form, size = _format_of(tensor)
    return [struct.unpack_from(form, tensor.data, at)[0] for at in range(0, len(tensor.data), size)]


def kind_of(tensor: "Tensor") -> int:
    if tensor.dtype not in _TYPES:
        raise ValueError("input %s takes a camera's bytes: use run(frame)" % tensor.name)
    return _TYPES.index(tensor.dtype)


def _format_of(tensor: "Tensor") -> tuple[str, int]:
    form = _FORMATS[kind_of(tensor)]
    return form, struct.calcsize(form)
