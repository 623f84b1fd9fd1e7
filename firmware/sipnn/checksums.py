"""The CRC-32s of a converted pair."""

from array import array

from .errors import DamagedModelError
from .kernels.crc import fill_table, update
from .language import const

TYPE_CHECKING = False
if TYPE_CHECKING:
    from .lines import Lines

_SEAL = b"Input crc32:"
_SEAL_END = const(20)


class Crc:
    def __init__(self) -> None:
        self.halves = memoryview(array("H", (0, 0)))
        self._table = memoryview(array("H", range(512)))
        fill_table(self._table)

    def add(self, data: memoryview, size: int) -> None:
        update(self.halves, self._table, data, size)

    def __str__(self) -> str:
        return "%04x%04x" % (self.halves[1], self.halves[0])


def check_param(lines: "Lines", crc: Crc) -> bool:
    """Add the file's tokens to the CRC, and return whether it is a converted file.

    Such a file's first layer is named after this CRC, which is taken with zeros for that name's digits.
    """
    line = lines.line
    stated = None
    count = 0
    while lines.read():
        count += 1
        if count == 3 and lines.size > _SEAL_END and bytes(line[: len(_SEAL)]) == _SEAL:
            stated = bytes(line[len(_SEAL) : _SEAL_END])
            line[len(_SEAL) : _SEAL_END] = b"00000000"
        crc.add(line, lines.size)
    if stated is not None and stated != str(crc).encode():
        raise DamagedModelError(
            "its checksum is wrong, so it was damaged or edited; copy or convert it again"
        )
    return stated is not None
