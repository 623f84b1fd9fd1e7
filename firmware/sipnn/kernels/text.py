"""The `.param` tokeniser."""

from ..language import const, ptr8, ptr32

# The reader's state.
CHUNK_AT = const(0)
CHUNK_END = const(1)
LINE_SIZE = const(2)
LINE_NUMBER = const(3)
QUOTED = const(4)

MAX_LINE = const(2048)
MAX_VALUES = const(256)

# A slot is its kind, then the start and the count of its values, or of its text in the line.
SCALAR = const(1)
ARRAY = const(2)
TEXT = const(3)
SLOTS_USED = const(96)
FAULT_AT = const(97)
INPUTS = const(98)
LEADING = const(99)  # how many pairs at the start are 0=, 1=, 2= and so on, with integers
REALS = const(100)  # not 0 if any value is no integer
KIND_END = const(101)
BLOBS_AT = const(102)
NAMES_END = const(103)

BAD_HEAD = const(-1)
BAD_ID = const(-2)
BAD_VALUE = const(-3)
TOO_LONG = const(-4)

_SPACE = const(32)
_NEWLINE = const(10)
_QUOTE = const(34)
_COMMA = const(44)
_MINUS = const(45)
_EQUALS = const(61)
_OLD_ARRAY = const(-23300)


def take_line(state: ptr32, chunk: ptr8, line: ptr8) -> int:
    """Move text from the chunk to the line, which gets single spaces and a newline, and is never blank.

    Return 1 when the line is whole, 0 when the chunk is used up, or TOO_LONG.
    """
    at = state[CHUNK_AT]
    end = state[CHUNK_END]
    size = state[LINE_SIZE]
    quoted = state[QUOTED]
    last = line[size - 1] if size else _SPACE
    whole = 0
    while at < end:
        letter = chunk[at]
        at += 1
        if letter <= _QUOTE:
            if letter == _NEWLINE:
                state[LINE_NUMBER] = state[LINE_NUMBER] + 1
                quoted = 0
                if size == 0:
                    continue
                if last == _SPACE:
                    size -= 1
                line[size] = _NEWLINE
                size += 1
                whole = 1
                break
            if letter == _QUOTE:
                quoted = 1 if last == _EQUALS and quoted == 0 else 0
            elif quoted == 0 and (letter == _SPACE or letter == 9 or letter == 13):
                if last == _SPACE:
                    continue
                letter = _SPACE
        if size >= MAX_LINE - 1:
            return TOO_LONG
        line[size] = letter
        size += 1
        last = letter
    state[CHUNK_AT] = at
    state[LINE_SIZE] = size
    state[QUOTED] = quoted
    return whole


def parse_line(line: ptr8, slots: ptr32, values: ptr32, exponents: ptr8) -> int:
    """Fill the slots from a layer's line. Return 0, or a fault.

    A number is a value and an exponent: 0 for an integer, otherwise 128 more than its power of ten.
    """
    for slot in range(0, SLOTS_USED + 1, 3):
        slots[slot] = 0
    slots[LEADING] = 0
    slots[REALS] = 0
    at = 0
    words = 4
    word = 0
    while word < words:
        if word:
            if line[at] != _SPACE:
                return BAD_HEAD
            at += 1
        if word == 2 or word == 3:
            if _number(line, at, values, exponents, 0) != _word_end(line, at):
                return BAD_HEAD
            if exponents[0] or values[0] < 0 or values[0] > MAX_LINE:
                return BAD_HEAD
            if word == 2:
                slots[INPUTS] = values[0]
            words += values[0]
        at = _word_end(line, at)
        if word == 0:
            slots[KIND_END] = at
        if word == 3:
            slots[BLOBS_AT] = at + 1
        word += 1
    slots[NAMES_END] = at
    used = 0
    while line[at] == _SPACE:
        slots[FAULT_AT] = at + 1
        if used >= MAX_VALUES:
            return TOO_LONG
        at = _number(line, at + 1, values, exponents, used)
        if at < 0 or exponents[used] or line[at] != _EQUALS:
            return BAD_VALUE
        key = values[used]
        if not (0 <= key <= 31 or _OLD_ARRAY - 31 <= key <= _OLD_ARRAY):
            return BAD_ID
        at += 1
        start = used
        letter = line[at] | 32
        if key >= 0 and (letter == _QUOTE or 97 <= letter <= 122):
            kind = TEXT
            start = at
            if line[at] == _QUOTE:
                start += 1
                at = start
                while line[at] != _QUOTE:
                    if line[at] == _NEWLINE:
                        return BAD_VALUE
                    at += 1
                count = at - start
                at += 1
            else:
                at = _word_end(line, at)
                count = at - start
        else:
            kind = SCALAR
            while True:
                if used >= MAX_VALUES:
                    return TOO_LONG
                at = _number(line, at, values, exponents, used)
                if at < 0:
                    return BAD_VALUE
                slots[REALS] = slots[REALS] | exponents[used]
                used += 1
                if line[at] != _COMMA:
                    break
                kind = ARRAY
                at += 1
                if line[at] <= _SPACE:
                    break
            if key < 0:
                if exponents[start] or values[start] != used - start - 1:
                    return BAD_VALUE
                kind = ARRAY
                key = _OLD_ARRAY - key
                start += 1
            count = used - start
        if kind == SCALAR and key == start and key == slots[LEADING] and slots[REALS] == 0:
            slots[LEADING] = key + 1
        elif key < slots[LEADING]:
            slots[LEADING] = key
        if slots[3 * key] == 0:
            slots[SLOTS_USED] = slots[SLOTS_USED] + 1
        slots[3 * key] = kind
        slots[3 * key + 1] = start
        slots[3 * key + 2] = count
    return 0 if line[at] == _NEWLINE else BAD_VALUE


def _word_end(line: ptr8, at: int) -> int:
    while line[at] != _SPACE and line[at] != _NEWLINE:
        at += 1
    return at


def _number(line: ptr8, at: int, values: ptr32, exponents: ptr8, index: int) -> int:
    """Read a number, and return where it ends or -1."""
    negative = 1 if line[at] == _MINUS else 0
    if negative or line[at] == 43:
        at += 1
    end = at
    while 48 <= line[end] <= 57:
        end += 1
    value = 0  # counted downwards, as that way reaches the lowest int32
    if line[end] != 46 and line[end] | 32 != 101:
        if end == at:
            return -1
        for place in range(at, end):
            digit = line[place] - 48
            if value < -214748364 or (value == -214748364 and digit > 7 + negative):
                return -1
            value = value * 10 - digit
        exponents[index] = 0
    else:
        power = 0
        digits = 0
        point = end if line[end] == 46 else -1
        while 48 <= line[at] <= 57 or at == point:
            if at != point:
                digits += 1
                if value > -100000000:
                    value = value * 10 - (line[at] - 48)
                    power -= 1
                if at < end:
                    power += 1
            at += 1
        if digits == 0:
            return -1
        if line[at] | 32 == 101:
            sign = -1 if line[at + 1] == _MINUS else 1
            at += 2 if sign < 0 or line[at + 1] == 43 else 1
            if line[at] < 48 or line[at] > 57:
                return -1
            stated = 0
            while 48 <= line[at] <= 57:
                stated = min(stated * 10 + line[at] - 48, 9999)
                at += 1
            power += sign * stated
        exponents[index] = 128 + max(-127, min(power, 126))
        end = at
    values[index] = value if negative else 0 - value
    return end
