"""CRC-32 in whole words. The portable table's pairs of halves are those words."""

from ...language import ptr8, ptr16
from ._intrinsics import before, shift_right, skip, unrolled, words


def update(crc: ptr16, table: ptr16, data: ptr8, size: int) -> None:
    entries = words(table)
    state = ~words(crc)[0]
    end = skip(data, size & -4)
    while before(data, end):
        for at in unrolled(4):
            state = entries[(state ^ data[at]) & 255] ^ shift_right(state, 8)
        data = skip(data, 4)
    for index in range(size & 3):
        state = entries[(state ^ data[index]) & 255] ^ shift_right(state, 8)
    words(crc)[0] = ~state
