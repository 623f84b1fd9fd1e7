from ..errors import require


def fft_needs(size: int) -> tuple[int, int]:
    """The bytes of `real_fft`'s input and output together, and those of its table."""
    require(8 <= size <= 4096 and size & size - 1 == 0)
    return 8 * size + 8, 5 * size // 2 + 4
