"""What the int8 kernels share."""

from ..language import ptr8, ptr32
from ..record import AT, CHANNELS, RING, WIDTH


def row_at(op: ptr32, image: int, row: int) -> int:
    return (
        op[image + AT]
        + (row if row < op[image + RING] else row % op[image + RING])
        * op[image + WIDTH]
        * op[image + CHANNELS]
    )


def store_scaled(a8: ptr8, out: int, count: int, a32: ptr32, sums: int, w32: ptr32, header: int) -> None:
    """Write clamp(sum * multiplier >> 32) for the first channels of a unit.

    A multiplier is below 2**30 and a multiple of 1024, so two products within 31 bits give this exactly.
    """
    for channel in range(count):
        total = a32[sums + channel]
        multiplier = w32[header + 4 + channel] >> 10
        value = ((total >> 10) * multiplier + ((total & 1023) * multiplier >> 10)) >> 12
        if value < 0:
            value = 0
        elif value > 255:
            value = 255
        a8[out + channel] = value
