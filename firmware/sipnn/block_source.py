"""Weights on a block device with no filesystem: an SD card, a flash partition, or an SPIFlash.

region = sipnn.Region(device, offset=1 << 20)
with open("kws.bin", "rb") as file:
    region.write(file)
net = sipnn.load("kws.param", region)
"""

from .kernels.memory import copy
from .language import const
from .sources import Source, cut_short

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

# MicroPython's ioctl numbers.
_INIT = const(1)
_SYNC = const(3)
_BLOCK_COUNT = const(4)
_BLOCK_SIZE = const(5)

_SECTOR = const(512)
_LONGEST_READ = const(1024)
_MAX_SIZE = const(1 << 29)  # of any model; sums of larger offsets would allocate


class Region(Source):
    """`size` bytes of a block device from `offset`, or else all the rest of it."""

    def __init__(self, device: "Any", offset: int = 0, size: int | None = None) -> None:
        if hasattr(device, "ioctl"):
            device.ioctl(_INIT, 0)
            block, count = device.ioctl(_BLOCK_SIZE, 0) or _SECTOR, device.ioctl(_BLOCK_COUNT, 0)
        else:  # CircuitPython's SD cards
            block, count = _SECTOR, device.count()
        rest = block * count - offset
        if offset < 0 or not 0 < (rest if size is None else size) <= rest:
            raise ValueError("the region does not lie within the device's %d bytes" % (block * count))
        self.size = min(size or rest, _MAX_SIZE)
        self.padded = size is None
        self._device = device
        self._block = block
        self._first, self._skip = divmod(offset, block)
        # `readblocks` fills all that it is given, and a slice would allocate, so reads go through these.
        self._parts = [memoryview(bytearray(min(block, _LONGEST_READ)))]
        self._takes_offsets = True
        try:
            self._read_part(self._first, self._parts[0], 0)
        except TypeError:
            self._takes_offsets = False
            self._parts = [memoryview(bytearray(block))]
        while self._takes_offsets and len(self._parts[0]) > 64:
            self._parts.insert(0, self._parts[0][: len(self._parts[0]) // 2])

    def read(self, at: int, view: memoryview, size: int) -> None:
        if at + size > self.size:
            raise cut_short(at + size)
        block = self._block
        at += self._skip
        done = 0
        while done < size:
            start = at % block
            count = min(size - done, block - start)
            for part in self._parts:
                if len(part) >= count:
                    break
            count = min(count, len(part))
            offset = min(start, block - len(part))
            self._read_part(self._first + at // block, part, offset)
            copy(view, done, part, start - offset, count)
            at += count
            done += count

    def write(self, stream: "Any") -> int:
        """Copy a stream to the start of the region, erasing whole blocks. Return its length."""
        block = self._block
        if self._skip:
            raise ValueError("to write a region, its offset must be a multiple of %d" % block)
        buffer = memoryview(bytearray(block))
        written = 0
        while count := _read_fully(stream, buffer):
            if written + block > self.size:
                raise ValueError("the stream is longer than the region's %d bytes of whole blocks" % written)
            buffer[count:] = b"\xff" * (block - count)
            _check(self._device.writeblocks(self._first + written // block, buffer))
            written += count
            if count < block:
                break
        if hasattr(self._device, "ioctl"):
            self._device.ioctl(_SYNC, 0)
        return written

    def _read_part(self, number: int, part: memoryview, offset: int) -> None:
        if self._takes_offsets:
            _check(self._device.readblocks(number, part, offset))
        else:
            _check(self._device.readblocks(number, part))


def _read_fully(stream: "Any", view: memoryview) -> int:
    """Less than the view's length only at the stream's end."""
    done = 0
    while done < len(view) and (count := stream.readinto(view[done:])):
        done += count
    return done


def _check(result: object) -> None:
    """Drivers report success as None, 0 or True, and failure as False or an error number."""
    if result is False or (result and result is not True):
        raise OSError("the block device failed, and returned %s" % result)
