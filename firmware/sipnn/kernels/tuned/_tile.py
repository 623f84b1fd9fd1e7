"""A tile is four output pixels whose patches are packed side by side. This is what its helpers are told.

It is an array of pointers in memory, where the register allocator cannot be tempted by them.
"""

OUTS = 0  # for each pixel, its first output
LINES = 4  # for each pixel, the input under one row of the kernel
PACKED = 8
PACKED_END = 9
SHORT_END = 10  # from here on, the packed inputs come in whole sixteens
FIRST_UNIT = 11
HEADER = 12  # of the channels at work
NEWEST = HEADER  # in a sparse tile, which needs no HEADER: its list's newest entry
TILE_SIZE = 13
