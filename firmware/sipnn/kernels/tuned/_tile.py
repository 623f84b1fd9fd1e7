"""A tile is four output pixels whose patches are packed side by side. This is what its helpers are told.

It is an array of pointers in memory, where the register allocator cannot be tempted by them.
"""

OUTS = 0  # for each pixel, its first output
LINES = 4  # for each pixel, the input under one row of the kernel
SHORT_END = 8  # from here on, the packed inputs come in whole 32s
PACKED = 9
PACKED_END = 10
FIRST_UNIT = 11
HEADER = 12  # of the channels at work
NEWEST = HEADER  # in a sparse tile, which needs no HEADER: its list's newest entry
LINE_END = HEADER  # of the packed line, until it is packed
TILE_SIZE = 13
