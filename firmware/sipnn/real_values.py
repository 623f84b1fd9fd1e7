"""Between real numbers, in the original model's order, and a tensor's bytes."""

import gc
import struct
from array import array

from .language import const
from .net import enter, work
from .parts import ON_A_BOARD, import_part, tidy
from .shapes import count_of

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence
    from typing import Any

    from .net import Net
    from .tensor import Tensor

_MANY = const(8)  # values, from which a kernel is quicker
_ROOM = const(16384)  # of free heap, without which the application may need what the kernel would take
_REAL = "uint8", "float32"
_READABLE = array, list, tuple, memoryview, bytes, bytearray
_SAMPLE = 0.3  # shows the kernel how this interpreter stores a float
_kernel: "Any" = None


def predict(net: "Net", inputs: "tuple[Sequence[float], ...]") -> list[float]:
    net._check_open()
    if len(inputs) != len(net.inputs):
        raise ValueError("this model takes %d inputs, not %d" % (len(net.inputs), len(inputs)))
    first = net.inputs[0]
    if first.data is None and first.dtype not in _REAL:  # a camera's frame
        work(net, inputs[0])  # type: ignore[arg-type]
    elif first.data is None:
        _check_length(first, inputs[0])
        rows = iter(range(first.shape[0]))
        row = count_of(first.shape[1:])
        work(net, lambda view: _fill(first, inputs[0], view, next(rows) * row))
    else:
        for tensor, values in zip(net.inputs, inputs):
            write(tensor, values)
        work(net, None)
    return read(net.outputs[0])


def write(tensor: "Tensor", values: "Sequence[float]") -> None:
    if tensor.data is None:
        raise ValueError(
            "input %s is read in rows: use predict(), or give run() a frame or read_rows" % tensor.name
        )
    _check_length(tensor, values)
    enter(tensor._net, None, 0)
    _fill(tensor, values, tensor.data, 0)


def read(tensor: "Tensor") -> list[float]:
    data, planes = tensor.data, tensor._planes
    if data is None:
        raise ValueError("%s is read in rows, and is never whole" % tensor.name)
    if tensor.dtype not in _REAL:
        return import_part("sensor_values").read(tensor)
    count = count_of(tensor.shape)
    scales, zero_points = _per_channel(tensor)
    values = [0.0] * count
    # A float takes 16 bytes of heap on most boards, so a long tensor's equal values share one.
    repeats = tensor.dtype == "uint8" and len(scales) == 1 and count > 256
    shared: list[Any] = [None] * (256 if repeats else 0)
    for index in range(count):
        if repeats:
            byte = data[index]
            if shared[byte] is None:
                shared[byte] = (byte - zero_points[0]) * scales[0]
            value = shared[byte]
        elif tensor.dtype == "uint8":
            value = (data[index] - zero_points[index % len(scales)]) * scales[index % len(scales)]
        else:
            value = struct.unpack_from("<f", data, 4 * index)[0]
        values[index % planes * (count // planes) + index // planes] = value
    return values


def float_argmax(data: memoryview) -> int:
    """A float allocates, so its bits are compared instead, in halves that fit a small integer."""
    best = 0
    best_high = best_low = -0x10000
    for index in range(0, len(data), 4):
        high = (data[index + 3] & 127) << 8 | data[index + 2]
        low = data[index + 1] << 8 | data[index]
        if data[index + 3] > 127:
            high, low = -high, -low
        if high > best_high or (high == best_high and low > best_low):
            best, best_high, best_low = index >> 2, high, low
    return best


def _fill(tensor: "Tensor", values: "Sequence[float]", view: memoryview, start: int) -> None:
    count = len(values) // (tensor.shape[0] if tensor.data is None else 1)
    job = count >= _MANY and type(values) in _READABLE and _job_of(tensor)
    done = 0
    while done < count:
        left, end = done, count
        if job:
            sort = _READABLE.index(type(values))
            struct.pack_into("6I", job, 0, id(values), sort, id(_SAMPLE), start, done, count)
            left = _kernel.fill(job, view, view)
            # Where the kernel leaves one value after another, it is not asked about each.
            end = min(count, left + (32 if done and left < done + 2 else 1))
        if left < end:
            _one_by_one(tensor, values, view, start, left, end)
        done = end


def _job_of(tensor: "Any") -> "Any":
    """For `kernels/fill.py`, or None. One by one gives the same bytes, and takes almost no heap."""
    global _kernel
    job = getattr(tensor, "_job", True)
    if job is True or (job and not hasattr(_kernel, "fill")):  # a load lets the kernel's file go
        tensor._job = job = None
        tidy()
        if ON_A_BOARD and struct.calcsize("P") == 4 and tensor._net.kernels != "bytecode":
            scales, zero_points = _per_channel(tensor)
            if gc.mem_free() > (_ROOM << (tensor._net.kernels == "viper")) + 48 * len(scales):
                try:
                    _kernel = import_part("kernels.fill")
                    channels = len(scales) * (tensor.dtype == "uint8")
                    if tensor.dtype not in _REAL:
                        channels = ~import_part("sensor_values").kind_of(tensor)
                    job = bytearray(24) + struct.pack("3i", tensor._planes, channels, count_of(tensor.shape))
                    for pair in zip(scales, zero_points):
                        job += struct.pack("fii", pair[0], pair[1], 0)
                    tensor._job = memoryview(job)
                except MemoryError:
                    pass
    return tensor._job


def _one_by_one(
    tensor: "Tensor", values: "Sequence[float]", view: memoryview, start: int, first: int, end: int
) -> None:
    if tensor.dtype not in _REAL:
        import_part("sensor_values").write(tensor, values, view, first, end)
        return
    planes = tensor._planes
    plane = len(values) // planes
    scales, zero_points = _per_channel(tensor)
    quantised = tensor.dtype == "uint8"
    for offset in range(first, end):
        index = start + offset
        place = index % planes * plane + index // planes
        value = float(values[place])
        # Trees take NaN for a missing value.
        if not -3.4e38 < value < 3.4e38 and (value == value or quantised or tensor.layout != "features"):
            raise ValueError("value %d of input %s is %s; it must be finite" % (place, tensor.name, value))
        if quantised:
            level = value / scales[index % len(scales)] + zero_points[index % len(scales)]
            view[offset] = int(min(max(level, 0), 255) + 0.5)
        else:
            struct.pack_into("<f", view, 4 * offset, value)


def _per_channel(tensor: "Tensor") -> "tuple[tuple[float, ...], tuple[int, ...]]":
    if isinstance(tensor.scale, tuple):
        zero_points: Any = tensor.zero_point
        return tensor.scale, zero_points
    return (tensor.scale,), (tensor.zero_point,)


def _check_length(tensor: "Tensor", values: "Sequence[float]") -> None:
    count = count_of(tensor.shape)
    if len(values) != count:
        raise ValueError(
            "input %s takes a flat sequence of %d values, not %d" % (tensor.name, count, len(values))
        )
