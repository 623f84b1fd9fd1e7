"""Weights that are checked against their CRCs as they are read.

A converted `.bin` is its contents, a CRC-32 for each BLOCK of them, MAGIC and its id. The id is the CRC-32 of
all the contents. A block's CRC starts from the id xor the block's number, so that no block passes in another
place or in another model.
"""

from .errors import DamagedModelError
from .header import BLOCK
from .language import const
from .model import import_part
from .sources import Source, cut_short

TYPE_CHECKING = False
if TYPE_CHECKING:
    from .checksums import Crc
    from .header import Header

_BATCH = const(32)  # CRCs read at a time: the table itself stays in flash


class CheckedSource(Source):
    def __init__(self, source: Source, header: "Header", crc: "Crc", block: memoryview) -> None:
        self._source = source
        self._header = header
        self._crc = crc
        self._block = block
        self._expected = memoryview(bytearray(4 * _BATCH))
        self._held = self._batch = -1
        self.size = header.contents_size

    def check_all(self) -> None:
        for index in range((self.size + BLOCK - 1) // BLOCK):
            self._hold(index)

    def for_every_read(self) -> Source:
        self._block = memoryview(bytearray(BLOCK))
        self._copy = import_part("kernels.memory").copy
        self._held = -1
        return self

    def read(self, at: int, view: memoryview, size: int) -> None:
        if at + size > self.size:
            raise cut_short(at + size)
        done = 0
        while done < size:
            start = (at + done) % BLOCK
            count = min(BLOCK - start, size - done)
            self._hold((at + done) // BLOCK)
            self._copy(view, done, self._block, start, count)
            done += count

    def close(self) -> None:
        self._source.close()

    def _hold(self, index: int) -> None:
        if index != self._held:
            self._held = -1
            if not self._is_sound(index):
                self._batch = -1  # the fault may have been in reading the CRC
                if not self._is_sound(index):
                    raise DamagedModelError(
                        "the weights are damaged in the %d bytes from offset %d; copy the .bin again"
                        % (BLOCK, index * BLOCK)
                    )
            self._held = index

    def _is_sound(self, index: int) -> bool:
        expected = self._expected
        first = index - index % _BATCH
        if first != self._batch:
            self._batch = -1
            count = min(_BATCH, (self.size + BLOCK - 1) // BLOCK - first)
            self._source.read(self.size + 4 * first, expected, 4 * count)
            self._batch = first
        size = min(BLOCK, self.size - index * BLOCK)
        self._source.read(index * BLOCK, self._block, size)
        halves = self._crc.halves
        halves[0] = self._header.id_low ^ index & 0xFFFF
        halves[1] = self._header.id_high ^ index >> 16
        self._crc.add(self._block, size)
        at = 4 * (index - first)
        low = expected[at] | expected[at + 1] << 8
        high = expected[at + 2] | expected[at + 3] << 8
        return halves[0] == low and halves[1] == high
