"""A `.bin`, block by block, each checked against its CRC.

A converted `.bin` is its contents, a CRC-32 for each BLOCK of them, MAGIC and its id. The id is the CRC-32 of
all the contents. A block's CRC starts from the id xor the block's number, so that no block passes in another
place or in another model.
"""

from array import array

from ..errors import DamagedModelError
from ..language import const
from ..parts import import_part
from ..sources import Source, cut_short
from .header import BLOCK

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from .header import Header

_BATCH = const(32)  # CRCs read at a time: the table itself stays in flash
_shared: "list[Crc]" = []


class Crc:
    """CRC-32 in two halves. Unlike the interpreter's own, it allocates nothing."""

    def __init__(self) -> None:
        kernel = import_part("kernels.crc")
        self.halves = memoryview(array("H", bytes(4)))
        self.table, self.update = memoryview(array("H", bytes(1024))), kernel.update
        kernel.fill_table(self.table)


def table_crc32(data: "Any", crc: int) -> int:
    """For an interpreter that has no `binascii.crc32`."""
    if not _shared:
        _shared.append(Crc())
    halves = _shared[0].halves
    halves[1], halves[0] = divmod(crc, 0x10000)
    _shared[0].update(halves, _shared[0].table, memoryview(data), len(data))
    return halves[1] << 16 | halves[0]


class CheckedSource(Source):
    """Checks all of its blocks at once, and each again whenever it is read."""

    def __init__(self, source: Source, header: "Header", block: memoryview) -> None:
        self.size = header.contents_size
        self._source = source
        self._block = block
        self._count = (self.size + BLOCK - 1) // BLOCK
        self._header = header
        self._crc = Crc()
        self._copy = import_part("kernels.memory").copy
        self._expected = memoryview(bytearray(4 * _BATCH))
        self._batch = -1
        for index in range(self._count):
            self._fill(index)
        self._held = -1

    def read(self, at: int, view: memoryview, size: int) -> None:
        if at + size > self.size:
            raise cut_short(at + size)
        done = 0
        while done < size:
            index = (at + done) // BLOCK
            if index != self._held:
                self._held = -1
                self._fill(index)
                self._held = index
            start = (at + done) % BLOCK
            count = min(BLOCK - start, size - done)
            self._copy(view, done, self._block, start, count)
            done += count

    def close(self) -> None:
        self._source.close()

    def _fill(self, index: int) -> None:
        """At the second try if need be."""
        if not self._is_sound(index):
            self._batch = -1  # the fault may have been in reading the CRC
            if not self._is_sound(index):
                raise DamagedModelError(
                    "the weights are damaged in the %d bytes from offset %d; copy the .bin again"
                    % (BLOCK, index * BLOCK)
                )

    def _is_sound(self, index: int) -> bool:
        expected = self._expected
        first = index - index % _BATCH
        if first != self._batch:
            self._batch = -1
            count = min(_BATCH, self._count - first)
            self._source.read(self.size + 4 * first, expected, 4 * count)
            self._batch = first
        size = min(BLOCK, self.size - index * BLOCK)
        self._source.read(index * BLOCK, self._block, size)
        halves = self._crc.halves
        halves[0] = self._header.id_low ^ index & 0xFFFF
        halves[1] = self._header.id_high ^ index >> 16
        self._crc.update(halves, self._crc.table, self._block, size)
        at = 4 * (index - first)
        low = expected[at] | expected[at + 1] << 8
        high = expected[at + 2] | expected[at + 3] << 8
        return halves[0] == low and halves[1] == high
