"""CRC-32 as in zlib, held as two 16-bit halves, low first, so that bytecode allocates nothing."""

from ..language import ptr8, ptr16


def fill_table(table: ptr16) -> None:
    for byte in range(256):
        low = byte
        high = 0
        for _ in range(8):
            odd = low & 1
            low = low >> 1 | (high & 1) << 15
            high >>= 1
            if odd:
                low ^= 0x8320
                high ^= 0xEDB8
        table[2 * byte] = low
        table[2 * byte + 1] = high


def update(crc: ptr16, table: ptr16, data: ptr8, size: int) -> None:
    low = crc[0] ^ 0xFFFF
    high = crc[1] ^ 0xFFFF
    for at in range(size):
        entry = ((low ^ data[at]) & 255) << 1
        low = (low >> 8 | (high & 255) << 8) ^ table[entry]
        high = high >> 8 ^ table[entry + 1]
    crc[0] = low ^ 0xFFFF
    crc[1] = high ^ 0xFFFF
