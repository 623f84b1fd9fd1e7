"""The same transform through pointers, and with a long multiply where the CPU has one."""

from ...language import ptr8, ptr32
from ._intrinsics import (
    DSP,
    REGISTERS,
    barrier,
    before,
    bytes_of,
    high_half,
    inline,
    integers,
    low_half,
    multiply_high,
    multiply_middle,
    opaque,
    outline,
    skip,
    unrolled,
    words,
)


@outline
def complex_fft(a32: ptr32, out: int, at: int, size: int, w32: ptr32, table: int) -> None:
    start = bytes_of(skip(a32, out))
    end = skip(start, 4 * size)
    span = 32 if size & 0xAAAA else 16  # in bytes, as is the step
    step = 12 * (size >> 5 if size & 0xAAAA else size >> 4)
    _gather(start, bytes_of(skip(a32, at)), size)
    while span < 4 * size:
        group = start
        while before(group, end):
            _join(group, span, bytes_of(skip(w32, table)), step)
            group = skip(group, 4 * span)
        span <<= 2
        step >>= 2


@outline
def _gather(out: ptr8, source: ptr8, size: int) -> None:
    points = integers(8)
    place = 0
    end = skip(source, size if size & 0xAAAA else 2 * size)
    while before(source, end):
        to = skip(out, place)
        if size & 0xAAAA:
            for point in unrolled(4):
                _quarter(skip(points, 2 * point), words(source, point * size))
            _butterfly(to, 8, points)
        else:
            for part in unrolled(2):
                a = words(source)[part] >> 1
                b = words(source, 2 * size)[part] >> 1
                words(to)[part] = a + b
                words(to)[2 + part] = a - b
        bit = 2 * size
        place ^= bit
        while place & bit == 0 and bit:
            bit >>= 1
            place ^= bit
        source = opaque(skip(source, 8))


@outline
def _join(at: ptr8, span: int, twiddles: ptr8, step: int) -> None:
    points = integers(8)
    end = skip(at, span)
    while True:
        point = at
        for index in unrolled(3):
            turns = 3 if index == 2 else 2 - index  # as the transforms lie in bit-reversed order
            point = opaque(skip(point, span))
            _turn(skip(points, 2 * turns), words(point), words(twiddles)[turns - 1])
        twiddles = opaque(skip(twiddles, step))
        _quarter(points, words(at))
        _butterfly(at, span, points)
        at = opaque(skip(at, 8))
        if not before(at, end):
            return


@inline
def _quarter(out: ptr32, point: ptr32) -> None:
    real = point[0]
    imaginary = point[1]
    out[0] = opaque(real >> 2)
    out[1] = opaque(imaginary >> 2)


@inline
def _butterfly(at: ptr8, span: int, points: ptr32) -> None:
    """Each difference comes from the sum, so that it needs no further register."""
    for index in unrolled(4):
        points[index] = opaque(points[index] + points[4 + index])
        points[4 + index] = opaque(points[index] - 2 * points[4 + index])
    _store(at, points[0] + points[2], points[1] + points[3])
    at = opaque(skip(at, span))
    _store(at, points[4] + points[7], points[5] - points[6])
    at = opaque(skip(at, span))
    _store(at, points[0] - points[2], points[1] - points[3])
    _store(opaque(skip(at, span)), points[4] - points[7], points[5] + points[6])


@inline
def _store(at: ptr8, real: int, imaginary: int) -> None:
    words(at)[0] = real
    words(at)[1] = imaginary


@outline
def untangle(a32: ptr32, out: int, size: int, w32: ptr32, table: int) -> None:
    odd = integers(2)
    low = bytes_of(skip(a32, out))
    high = skip(low, 4 * size)
    twiddles = skip(w32, table)
    words(high)[0] = words(low)[0]
    words(high)[1] = words(low)[1]
    while not before(high, low):
        odd[0] = words(low)[1] + words(high)[1]
        odd[1] = words(high)[0] - words(low)[0]
        _turn(odd, odd, twiddles[0])
        real = words(low)[0] + words(high)[0] >> 2
        imaginary = words(low)[1] - words(high)[1] >> 2
        words(low)[0] = real + odd[0]
        words(low)[1] = odd[1] + imaginary
        words(high)[0] = real - odd[0]
        words(high)[1] = odd[1] - imaginary
        twiddles = opaque(skip(twiddles, 1))
        low = opaque(skip(low, 8))
        high = opaque(skip(high, -8))


@inline
def _turn(out: ptr32, point: ptr32, twiddle: int) -> None:
    cosine = low_half(twiddle)
    sine = high_half(twiddle)
    real = point[0]
    if REGISTERS > 8:
        imaginary = point[1]
        out[0] = opaque(times(real, cosine) - times(imaginary, sine))
        out[1] = opaque(times(real, sine) + times(imaginary, cosine))
        return
    # Product by product, or LLVM spills most of them.
    turned_real = opaque(times(real, cosine))
    turned_imaginary = opaque(times(real, sine))
    barrier()
    imaginary = point[1]
    out[0] = opaque(turned_real - times(imaginary, sine))
    out[1] = opaque(turned_imaginary + times(imaginary, cosine))
    barrier()


@inline
def times(value: int, factor: int) -> int:
    """The factor must fit 16 bits with its sign."""
    if DSP:
        return multiply_middle(value, factor)
    if REGISTERS > 8:
        return multiply_high(value, factor << 16)
    return (value >> 16) * factor + ((value & 0xFFFF) * factor >> 16)
