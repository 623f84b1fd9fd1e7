"""Numbers become an input's bytes or floats, for `set()`. This only runs as machine code, on 32 bits.

It reads a list or an array where it lies, as to copy one takes longer than all the rest.
Interpreters' floats have 22 to 53 bits, and so round differently. A value is therefore left to the caller
if its level lies close to a half, as is one that is not plainly a finite number.
"""

from ..language import ptr8, ptr32
from ._feed import INT8, INT16BE, INT32, UINT16

# The job. After it come a scale, a zero point and a spare word for each channel.
_VALUES = 0  # the address of the sequence
_SORT = 1  # of sequence: its place in `real_values._READABLE`
_SAMPLE = 2  # the address of the float 0.3
_START = 3  # the place of the output in the whole input
_DONE = 4
_COUNT = 5
_PLANES = 6
_CHANNELS = 7  # or 0 for floats, or -1 less the kind of a sensor's integers
_LENGTH = 8  # of the sequence
_GRID = 9

_LIST = 1
_TUPLE = 2
_VIEW = 3
_BYTES = 4
_SAMPLE_BITS = 0x3E99999A

# The words of a list, an array and bytes (py/objlist.h, objarray.h and objstr.h). A tuple holds its items.
_TYPECODE_AT = 1  # above it, a memoryview has its first item's number
_LENGTH_AT = 2
_ITEMS_AT = 3

# Typecodes, and one for items that are objects.
_OBJECTS = 0
_BYTEARRAY = 1
_UNSIGNED_BYTE = 66  # B
_BYTE = 98  # b
_FLOAT = 102  # f
_SHORT = 104  # h
_INT = 105  # i
_LONG = 108  # l
_SIGNED = 32  # the bit of a small letter

_NO_NUMBER = -1  # a NaN
_EXACT = 1 << 22  # integers below it are so in every interpreter's floats
_FRACTION = 13
_HALF = 1 << _FRACTION - 1
_FAR = 1 << 14  # levels, beyond which a result is clamped


def fill(job: ptr32, y32: ptr32, y8: ptr8) -> int:
    """From _DONE on. Return the place of the first value that is left."""
    header = ptr32(job[_VALUES])  # type: ignore[arg-type]
    sort = job[_SORT]
    length = header[1 if sort == _TUPLE else _LENGTH_AT]
    items = job[_VALUES] + 8 if sort == _TUPLE else header[_ITEMS_AT]
    code = _OBJECTS if _LIST <= sort <= _TUPLE else header[_TYPECODE_AT] & 127
    if code == _BYTEARRAY or sort == _BYTES:
        code = _UNSIGNED_BYTE
    size = _size_of(code)
    if sort == _VIEW:
        items += (header[_TYPECODE_AT] >> 8 & 0xFFFFFF) * size
    if length != job[_LENGTH] or size == 0 or items & size - 1:
        return job[_DONE]
    float_type = _float_type(job[_SAMPLE])
    index = job[_START] + job[_DONE]
    apart = length // job[_PLANES]
    place = index % job[_PLANES] * apart + index // job[_PLANES]
    channels = job[_CHANNELS]
    channel = index % channels if channels > 0 else 0
    inverse = exponent = offset = 0
    for out in range(job[_DONE], job[_COUNT]):
        at = items + place * size
        word = ptr32(at & -4)  # type: ignore[arg-type]
        bits = word[0]
        if code == _SHORT:
            bits = _as_float((bits if at & 2 else bits << 16) >> 16)
        elif code != _FLOAT:
            bits = _object(bits, float_type) if code == _OBJECTS else _integer(bits, at & 3, size, code)
        if bits >> 24 & 127 == 127:
            return out
        if channels > 0:
            if channel >= 0:
                at = _GRID + 3 * channel
                if job[at + 2] == 0:
                    if not -_FAR < job[at + 1] < _FAR:
                        return out
                    job[at + 2] = _inverse(job[at] & 0x7FFFFF | 0x800000)
                inverse = job[at + 2]
                exponent = (job[at] >> 23) + 29 - _FRACTION
                offset = (job[at + 1] << _FRACTION) + _HALF
                # A lone channel is read once.
                channel = channel + 1 if channel + 1 < channels else 0 if channel else -1
            level = _level(bits, inverse, exponent - (bits >> 23 & 255), offset)
            if level < 0:
                return out
            y8[out] = level
        elif channels == 0:
            y32[out] = bits
        elif _store_integer(y8, out, bits, -1 - channels) == 0:
            return out
        place += apart
        if place >= length:
            place += 1 - length
    return job[_COUNT]


def _size_of(code: int) -> int:
    """Of an item, or 0 if it is not read."""
    letter = code | _SIGNED
    if code == _OBJECTS or code == _FLOAT or letter == _INT or letter == _LONG:
        return 4
    return 2 if letter == _SHORT else 1 if letter == _BYTE else 0


def _float_type(sample: int) -> int:
    """Its address, if a float is an object that holds a float32 (representation A in py/obj.h). Or else 0."""
    if sample & 3:
        return 0
    boxed = ptr32(sample)  # type: ignore[arg-type]
    return boxed[0] if boxed[1] == _SAMPLE_BITS else 0


def _object(word: int, float_type: int) -> int:
    """As the bits of a float32."""
    if word & 1:
        return _as_float(word >> 1) if -_EXACT < word < _EXACT else _NO_NUMBER
    if word & 2 or word == 0:
        return _NO_NUMBER
    boxed = ptr32(word)  # type: ignore[arg-type]
    return boxed[1] if boxed[0] == float_type else _NO_NUMBER


def _integer(word: int, first_byte: int, size: int, code: int) -> int:
    """As the bits of a float32."""
    spare = 32 - 8 * size
    value = word << spare - 8 * first_byte >> spare
    if value < 0 and code & _SIGNED == 0:
        if spare == 0:
            return _NO_NUMBER
        value += 1 << 8 * size
    return _as_float(value) if -_EXACT < value < _EXACT else _NO_NUMBER


def _as_float(value: int) -> int:
    if value == 0:
        return 0
    digits = value if value > 0 else 0 - value
    field = 149
    if digits >> 8 == 0:
        digits <<= 16
        field -= 16
    elif digits >> 16 == 0:
        digits <<= 8
        field -= 8
    if digits >> 20 == 0:
        digits <<= 4
        field -= 4
    while digits >> 23 == 0:
        digits <<= 1
        field -= 1
    return value >> 31 << 31 | (field << 23) + digits


def _store_integer(y8: ptr8, index: int, bits: int, kind: int) -> int:
    """Return 0 unless the float is a whole number of that kind, and below 2 ** 22."""
    value = 0
    if bits << 1:
        places = 150 - (bits >> 23 & 255)  # after the point
        digits = bits & 0x7FFFFF | 0x800000
        if not 2 <= places < 24 or digits & (1 << places) - 1:
            return 0
        value = 0 - (digits >> places) if bits < 0 else digits >> places
    size = 1 if kind == INT8 else 4 if kind == INT32 else 2
    if size < 4 and (value if kind == UINT16 else value + (1 << 8 * size - 1)) >> 8 * size:
        return 0
    flip = 1 if kind == INT16BE else 0
    for at in range(index * size, index * size + size):
        y8[at ^ flip] = value
        value >>= 8
    return 1


def _inverse(digits: int) -> int:
    """(2 ** 47 - 1) // digits, which have 24 bits."""
    rest = 0x7FFFFF
    inverse = 0
    for _ in range(24):
        rest = rest << 1 | 1
        inverse <<= 1
        if rest >= digits:
            rest -= digits
            inverse += 1
    return inverse


def _level(bits: int, inverse: int, shift: int, offset: int) -> int:
    """Or -1."""
    if shift < 1:
        return 0 if bits < 0 else 255
    high = bits >> 9 & 0x3FFF | 0x4000
    ratio = high * (inverse >> 9) + (high * (inverse & 511) + (bits & 511) * (inverse >> 9) >> 9)
    ratio >>= min(shift, 30)
    doubt = 4 + (ratio >> 19)
    level = (offset - ratio if bits < 0 else offset + ratio) + doubt
    if level >> _FRACTION + 8:
        return 0 if level < 0 else 255
    return level >> _FRACTION if level & 2 * _HALF - 1 > 2 * doubt else -1
