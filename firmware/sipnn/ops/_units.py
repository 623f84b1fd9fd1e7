from ..language import const

_MOST = const(4096)


def in_units(entries: int, size: int) -> tuple[int, int, int]:
    """The needs of a list of entries of `size` bytes, cut into equal units. The last is padded."""
    units = (entries - 1) // (_MOST // size) + 1
    return 0, (entries + units - 1) // units * size, units
