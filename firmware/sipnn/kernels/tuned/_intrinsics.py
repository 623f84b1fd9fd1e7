"""What tuned kernels may use besides the portable subset. The compiler knows these by name.

The bodies here say what each one means. Words are int32, and wrap.
"""

from array import array
from collections.abc import Callable
from typing import TypeVar

from ...language import ptr8, ptr16, ptr32, ptrf

T = TypeVar("T")
ptrs = list[memoryview]

# Facts about the CPU. An `if` on them is settled while compiling.
DESKTOP = False
DSP = False  # has smlad, sxtb16, uxtab16, uxtb16 and usat, and loads unaligned words
FPU = False
MAC16 = False  # has accumulator, swap_accumulator, next_halves and add_product
REGISTERS = 14

unrolled = range  # with constant bounds: the body is repeated, and the counter is a constant in it


def inline(function: T) -> T:
    return function


def outline(function: T) -> T:
    return function


def integers(count: int) -> ptr32:
    """A local array. One that only constants index lives in registers."""
    return memoryview(array("i", [0] * count))


def floats(count: int) -> ptrf:
    return memoryview(bytearray(4 * count)).cast("f")


def pointers(count: int) -> ptrs:
    return [memoryview(b"")] * count


def skip(pointer: T, count: int) -> T:
    return pointer[count:]  # type: ignore[index]


def before(pointer: ptr8 | ptrf, end: ptr8 | ptrf) -> bool:
    return len(pointer) > len(end)


def distance(start: ptr8, end: ptr8) -> int:
    return len(start) - len(end)


def address(pointer: ptr8) -> int:
    """Only the differences between addresses mean anything."""
    return -len(pointer)


def words(pointer: ptr8, at: int = 0) -> ptr32:
    """The address must be a multiple of 4."""
    return pointer[at : at + (len(pointer) - at) // 4 * 4].cast("i")


def halves(pointer: ptr8, at: int = 0) -> ptr16:
    """The address must be even."""
    return pointer[at : at + (len(pointer) - at) // 2 * 2].cast("H")


def bytes_of(pointer: ptr32) -> ptr8:
    return pointer.cast("B")


def word_at(pointer: ptr8, at: int) -> int:
    """At any address."""
    return words(pointer, at)[0]


def put_word(pointer: ptr8, at: int, word: int) -> None:
    words(pointer, at)[0] = word


def put_half(pointer: ptr8, at: int, half: int) -> None:
    pointer[at : at + 2] = half.to_bytes(2, "little")


def opaque(value: T) -> T:
    """The same value in a register, but the optimiser no longer knows where it came from."""
    return value


def held_in(value: T, register: int) -> T:
    """As `opaque`, in that very Arm register."""
    return value


def barrier(*arrays: object) -> None:
    """Loads and stores are not moved across this. The local arrays named stay in memory from here on."""


def signed(byte: int) -> int:
    return (byte & 255 ^ 128) - 128


def shift_right(word: int, count: int) -> int:
    """Shifts zeros in."""
    return (word & 0xFFFFFFFF) >> count


def low_half(word: int) -> int:
    return (word & 0xFFFF ^ 0x8000) - 0x8000


def high_half(word: int) -> int:
    return low_half(word >> 16)


def multiply_high(left: int, right: int) -> int:
    return left * right >> 32


def multiply_middle(left: int, right: int) -> int:
    """With DSP, it is one instruction if `right` is a half of a word."""
    return left * right >> 16


def unsigned_high(left: int, right: int) -> int:
    """As `multiply_high`, of words without a sign."""
    return (left & 0xFFFFFFFF) * (right & 0xFFFFFFFF) >> 32


def smlad(left: int, right: int, total: int) -> int:
    return total + low_half(left) * low_half(right) + high_half(left) * high_half(right)


def usat(value: int, bits: int) -> int:
    return max(0, min(value, (1 << bits) - 1))


def sxtb16(word: int, rotation: int) -> int:
    """Bytes 0 and 2, or with a rotation of 8 bytes 1 and 3, as two signed halves."""
    return _halves(lambda shift: signed(word >> rotation + shift))


def uxtb16(word: int, rotation: int) -> int:
    return uxtab16(0, word, rotation)


def uxtab16(addends: int, word: int, rotation: int) -> int:
    return _halves(lambda shift: (addends >> shift) + (word >> rotation + shift & 255))


_mac16 = array("i", [0, 0, 0])  # two registers, then the accumulator


def accumulator() -> int:
    return _mac16[2]


def swap_accumulator(total: int) -> int:
    total, _mac16[2] = _mac16[2], total
    return total


def next_halves(pointer: ptr8, register: int) -> ptr8:
    """Go on by a word, and load the word there into register 0 or 1. The choice must be a constant."""
    _mac16[register] = words(pointer)[1]
    return skip(pointer, 4)


def add_product(half: int, value: int) -> None:
    """Add to the accumulator. A constant chooses among the two registers' four halves."""
    _mac16[2] += low_half(_mac16[half >> 1] >> 16 * (half & 1)) * low_half(value)


def _halves(half: Callable[[int], int]) -> int:
    return half(0) & 0xFFFF | low_half(half(16)) << 16
