"""Reading the table of packed records."""

from ..language import ptr8, ptr32
from ..record import KERNEL, LENGTH, NEXT, RECORD_SIZE, TABLE_SIZE


def unpack(op: ptr32, table: ptr8) -> int:
    """Make the next record the current one. Return 0 if the table holds no whole one."""
    at = op[NEXT]
    end = op[TABLE_SIZE]
    if at >= end or KERNEL + table[at] > RECORD_SIZE:
        return 0
    fields = table[at]
    while fields:
        at += 1
        if at >= end:
            return 0
        if table[at] < 128:
            fields -= 1
    unpack_whole(op, table)
    return 1


def unpack_whole(op: ptr32, table: ptr8) -> None:
    length = KERNEL + table[op[NEXT]]
    op[LENGTH] = length
    at = op[NEXT] + 1 - KERNEL  # a field lies at this plus its index, so most need no count of their own
    for index in range(KERNEL, length):
        value = table[at + index]
        if value > 63:
            group = value
            value = (group & 63) - (group & 64)
            while group > 127:
                at += 1
                group = table[at + index]
                value = value << 7 | group & 127
        op[index] = value
    op[NEXT] = at + length
