"""ncnn's ParamDict: 32 slots, made once and refilled for every layer without allocating."""

from array import array

from .errors import DamagedModelError, ModelTooBigError, UnsupportedModelError
from .kernels.text import (
    ARRAY,
    BAD_HEAD,
    BAD_ID,
    FAULT_AT,
    MAX_VALUES,
    SCALAR,
    SLOTS_USED,
    TEXT,
    TOO_LONG,
    parse_line,
)

TYPE_CHECKING = False
if TYPE_CHECKING:
    from .lines import Lines

PLAN = 29  # the one id that no ncnn layer reads


class ParamDict:
    def __init__(self, lines: "Lines") -> None:
        self.lines = lines
        self._slots = memoryview(array("i", range(FAULT_AT + 1)))
        self._values = memoryview(array("i", range(MAX_VALUES)))
        self._exponents = memoryview(bytearray(MAX_VALUES))
        self._names_end = 0

    def start(self) -> int:
        """Go back to before the first layer, and return the number of layers."""
        lines = self.lines
        lines.rewind()
        if not lines.read() or bytes(lines.line[: lines.size]) != b"7767517\n":
            raise DamagedModelError("this is no .param: it must be ASCII or UTF-8 and start with 7767517")
        counts = bytes(lines.line[: lines.size]).split() if lines.read() else []
        if len(counts) != 2 or not all(count.isdigit() and int(count.decode()) > 0 for count in counts):
            raise DamagedModelError("the second line must hold the numbers of layers and blobs")
        return int(counts[0].decode())

    def read(self) -> bool:
        """Load the next layer's line, unless the file has ended."""
        lines = self.lines
        if not lines.read():
            return False
        self._names_end = fault = parse_line(lines.line, self._slots, self._values, self._exponents)
        if fault >= 0:
            return True
        place = "line %d" % lines.number
        if fault == BAD_HEAD:
            raise DamagedModelError(place + " lacks a type, a name, two counts and that many blobs")
        if fault == TOO_LONG:
            raise ModelTooBigError("%s has more than %d values" % (place, MAX_VALUES))
        pair = bytes(lines.line[self._slots[FAULT_AT] : lines.size]).split(b" ")[0].strip()
        if fault == BAD_ID:
            raise UnsupportedModelError("%s: ids go from 0 to 31, unlike in %s" % (place, shown(pair)))
        raise DamagedModelError("%s: cannot read %s" % (place, shown(pair)))

    def names(self) -> tuple[bytes, bytes, list[bytes], list[bytes]]:
        """The layer's type, its name, its inputs and its outputs."""
        words = bytes(self.lines.line[: self._names_end]).split(b" ")
        outputs = 4 + int(words[2].decode())
        return words[0], words[1], words[4:outputs], words[outputs:]

    def __len__(self) -> int:
        return self._slots[SLOTS_USED]

    def has(self, key: int) -> bool:
        return self._slots[3 * key] != 0

    def integer(self, key: int, default: int = 0) -> int:
        slots = self._slots
        if not slots[3 * key]:
            return default
        index = slots[3 * key + 1]
        if slots[3 * key] != SCALAR or self._exponents[index]:
            raise DamagedModelError("id %d must be an integer" % key)
        return self._values[index]

    def real(self, key: int, default: float = 0.0) -> float:
        return self._real(self._range(key, SCALAR, "a number")[0]) if self.has(key) else default

    def integers(self, key: int) -> list[int]:
        start, end = self._range(key, ARRAY, "an array")
        if any(self._exponents[start:end]):
            raise DamagedModelError("id %d must hold integers" % key)
        return list(self._values[start:end])

    def reals(self, key: int) -> list[float]:
        return [self._real(index) for index in range(*self._range(key, ARRAY, "an array"))]

    def text(self, key: int) -> bytes:
        start, end = self._range(key, TEXT, "a string")
        return bytes(self.lines.line[start:end])

    def _range(self, key: int, kind: int, wanted: str) -> tuple[int, int]:
        found, start, count = self._slots[3 * key : 3 * key + 3]
        if not found:
            return 0, 0
        if found != kind:
            raise DamagedModelError("id %d must be %s" % (key, wanted))
        return start, start + count

    def _real(self, index: int) -> float:
        return float("%de%d" % (self._values[index], (self._exponents[index] or 128) - 128))


def shown(text: bytes) -> str:
    """A file's bytes as they can go into a message, whatever they are."""
    return repr(text[:60])[2:-1]
