"""The first layer of a converted `.param`: its name is the file's checksum, and its id 28 the header."""

from .errors import DamagedModelError
from .header import HEADER, Header
from .language import const

TYPE_CHECKING = False
if TYPE_CHECKING:
    from .checksums import Crc
    from .lines import Lines
    from .params import ParamDict

_DIGITS = const(12)
_DIGITS_END = const(20)
_ZEROS = b"00000000"


def read_header(params: "ParamDict", crc: "Crc") -> Header | None:
    """None for a stock ncnn file. The CRC is of the file's tokens, with zeros for its own digits."""
    params.start()
    lines = params.lines
    line = lines.line
    if not lines.read() or bytes(line[:_DIGITS]) != b"Input crc32:":
        return None
    stated = bytes(line[_DIGITS:_DIGITS_END])
    if stated != _crc_of_bytes(lines, crc) and stated != _crc_of_tokens(lines, crc):
        raise DamagedModelError(
            "its checksum is wrong, so it was damaged or edited; copy or convert it again"
        )
    params.start()
    params.read()
    return Header(params.integers(HEADER))


def _crc_of_bytes(lines: "Lines", crc: "Crc") -> bytes:
    """The same for a file as the converter wrote it, and several times quicker."""
    file, block = lines.file, lines.line
    file.seek(0)
    crc.take()
    size = file.readinto(block)
    at = bytes(block[:48]).find(b":") + 1
    block[at : at + 8] = _ZEROS
    while size:
        crc.add(block, size)
        size = file.readinto(block)
    return crc.take()


def _crc_of_tokens(lines: "Lines", crc: "Crc") -> bytes:
    lines.rewind()
    count = 0
    while lines.read():
        count += 1
        if count == 3:
            lines.line[_DIGITS:_DIGITS_END] = _ZEROS
        crc.add(lines.line, lines.size)
    return crc.take()
