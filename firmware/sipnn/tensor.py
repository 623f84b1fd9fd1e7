"""An input or output of a loaded model."""

import struct

from .errors import require
from .model import count_of, import_part

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence
    from typing import Any

    from .model import Port
    from .proof import Room
    from .sources import Source

LAYOUTS = ("", "HWC", "CHW", "WC", "CW")


class Tensor:
    """`data` is a memoryview of its bytes in the arena, which `shape`, `layout` and `dtype` describe.

    For "uint8", real = (byte - zero_point) * scale. Those two are numbers, or tuples with a value for each
    place on the innermost axis. An input that is read in rows has no `data`.
    """

    def __init__(self, port: "Port", room: "Room", arena: memoryview, source: "Source") -> None:
        self.name, at, ring, shape, layout, planes, scales, scales_at = port
        self.shape = tuple(shape)
        require(shape and min(shape) > 0 and 0 <= ring <= shape[0] and 0 <= layout < len(LAYOUTS))
        require(planes in (1, shape[-1]) and scales in (0, 1, shape[-1]))
        self.layout = LAYOUTS[layout]
        self.dtype = "uint8" if scales else "float32"
        self._planes = planes
        row = count_of(shape[1:]) * (1 if scales else 4)
        size = row * (ring or shape[0])
        room.span(at, size)
        self.data: Any = None if ring else arena[at : at + size]
        self._rows = [arena[at + index * row : at + (index + 1) * row] for index in range(ring)]
        pairs = source.fetch(scales_at, 8 * scales) if scales else struct.pack("<fi", 1, 0)
        scale = tuple(struct.unpack_from("<f", pairs, index)[0] for index in range(0, len(pairs), 8))
        zero_point = tuple(struct.unpack_from("<i", pairs, index)[0] for index in range(4, len(pairs), 8))
        require(all(1e-37 < each < 1e37 for each in scale))
        self.scale: Any = scale if scales > 1 else scale[0]
        self.zero_point: Any = zero_point if scales > 1 else zero_point[0]

    def set(self, values: "Sequence[float]") -> None:
        """Fill `data` from real numbers in the original model's order."""
        import_part("reals").write(self, values)

    def tolist(self) -> list[float]:
        """The real numbers in `data`, in the original model's order."""
        return import_part("reals").read(self)

    def argmax(self) -> int:
        """The index in `tolist()` of its first largest value. For plain scores, it allocates nothing."""
        if self._planes > 1 or isinstance(self.scale, tuple):
            values = self.tolist()
            return values.index(max(values))
        data = self.data
        best = index = 0
        if self.dtype == "uint8":
            for index in range(len(data)):
                if data[index] > data[best]:
                    best = index
            return best
        # A float allocates, so its bits are compared instead, in halves that fit a small integer.
        best_high = best_low = -0x10000
        for index in range(0, len(data), 4):
            high = (data[index + 3] & 127) << 8 | data[index + 2]
            low = data[index + 1] << 8 | data[index]
            if data[index + 3] > 127:
                high, low = -high, -low
            if high > best_high or (high == best_high and low > best_low):
                best, best_high, best_low = index >> 2, high, low
        return best
