"""int8 convolution in tiles: pack the patches of four pixels once, then multiply them by every unit."""

from ...language import ptr8, ptr32
from ...record import (
    AT,
    CHANNELS,
    DILATION_H,
    DILATION_W,
    HEIGHT,
    KERNEL_H,
    KERNEL_W,
    PAD_LEFT,
    PAD_TOP,
    PAD_VALUE,
    RING,
    ROW,
    ROW_END,
    SCRATCH,
    STRIDE_H,
    STRIDE_W,
    UNIT,
    UNIT_END,
    UNIT_SIZE,
    WEIGHTS,
    WIDTH,
    X,
    Y,
)
from .._convolution import convolve
from .._patch import GROUPS, OFFSET, last_whole_line
from ._bytes import move
from ._intrinsics import (
    DESKTOP,
    DSP,
    MAC16,
    REGISTERS,
    barrier,
    before,
    inline,
    integers,
    opaque,
    outline,
    pointers,
    ptrs,
    skip,
    unrolled,
    words,
)
from ._rows import row_start
from ._sweep import sweep, sweeps_all
from ._tile import FIRST_UNIT, LINES, OUTS, PACKED, PACKED_END, SHORT_END, TILE_SIZE
from ._tile_dsp import multiply as multiply_dsp
from ._tile_dsp import pack as pack_dsp
from ._tile_lanes import multiply as multiply_lanes
from ._tile_lanes import pack as pack_lanes
from ._tile_mac16 import multiply as multiply_mac16
from ._tile_mac16 import pack as pack_mac16
from ._tile_sparse import STATE_SIZE, start_list
from ._tile_sparse import multiply as multiply_sparse
from ._tile_sparse import pack as pack_sparse
from ._tile_thumb1 import multiply as multiply_thumb1

# After a tile's first line its padding is in place, and `edges` has this bit and all above.
_PADDED = 256


@inline
def convolve_in_tiles(op: ptr32, a8: ptr8, w8: ptr8, has_offset: int) -> None:
    """`has_offset` is a constant, so that a kernel without one holds no code for it."""
    if DESKTOP:
        convolve(op, a8, words(a8), w8, words(w8), _offset(op, has_offset))
    else:
        unit = op[UNIT]
        while True:
            outputs = op[Y + CHANNELS] // op[GROUPS]
            units = (outputs + 3) >> 2  # in a group
            group = unit // units
            first = unit - group * units
            weights = skip(w8, op[WEIGHTS] + (unit - op[UNIT]) * op[UNIT_SIZE])
            count = min(4 * (op[UNIT_END] - unit), outputs - 4 * first)
            unit += units - first
            _band(op, a8, weights, group, skip(a8, group * outputs + 4 * first), count, has_offset)
            if unit >= op[UNIT_END]:
                return


@inline
def _offset(op: ptr32, has_offset: int) -> int:
    return op[OFFSET] if has_offset else 128


@inline
def _is_sparse(op: ptr32, has_offset: int) -> int:
    return 0 if DSP or MAC16 or _offset(op, has_offset) else 1


@inline
def _band(op: ptr32, a8: ptr8, weights: ptr8, group: int, outputs: ptr8, count: int, has_offset: int) -> None:
    depth = op[X + CHANNELS] // op[GROUPS]
    line = (op[KERNEL_W] * depth + 3) & -4
    size = op[KERNEL_H] * line
    image = skip(a8, group * depth)
    swept = 0
    if MAC16 and line > 4 and last_whole_line(op) >= 0:
        swept = sweeps_all(op)
        sweep(op, a8, weights, image, outputs, count, swept, _offset(op, has_offset))
        if swept:
            return
        swept = 1
    tile = pointers(TILE_SIZE)
    corners = integers(8)  # each pixel's top and left in the input
    state = integers(STATE_SIZE)
    pixels = 2 if _is_sparse(op, has_offset) else 4  # in a tile
    tile[PACKED] = skip(a8, op[SCRATCH])
    tile[PACKED_END] = skip(tile[PACKED], 8 * size)
    tile[SHORT_END] = skip(tile[PACKED], 8 * (size & 31))
    tile[FIRST_UNIT] = weights
    if DSP:
        state[0] = (-_offset(op, has_offset) & 0xFFFF) * 0x10001
        barrier(state)
    down = row_start(op, X, op[DILATION_H]) - op[X + AT]
    ring_size = op[X + RING] * op[X + WIDTH] * op[X + CHANNELS] if op[X + RING] < op[X + HEIGHT] else 0
    final_left = (op[Y + WIDTH] - 1) * op[STRIDE_W] - op[PAD_LEFT]
    last_left = min(last_whole_line(op), final_left)
    pixel = 0
    edges = 0  # a bit for each pixel that may need its lines built
    y = op[ROW]
    while True:
        barrier(tile, corners)
        out = skip(outputs, row_start(op, Y, y))
        top = y * op[STRIDE_H] - op[PAD_TOP]
        left = -op[PAD_LEFT]
        plain_end = -1
        row = image
        if top >= 0 and top + (op[KERNEL_H] - 1) * op[DILATION_H] < op[X + HEIGHT]:
            plain_end = last_left
            row = skip(image, row_start(op, X, top))
        y += 1
        while True:
            if swept and 0 <= left <= plain_end and (pixel == 0 or left < final_left or y < op[ROW_END]):
                # These are done. Only the band's last pixel may be needed, to fill a tile.
                done = max((plain_end - left) // op[STRIDE_W], 1)
                out = skip(out, done * op[Y + CHANNELS])
                left += done * op[STRIDE_W]
                if left > final_left:
                    break
                continue
            source = skip(row, left * op[X + CHANNELS])
            if pixel == 0 and left >= 0 and left + (pixels - 1) * op[STRIDE_W] <= plain_end:
                step = op[STRIDE_W] * op[X + CHANNELS]
                channels = op[Y + CHANNELS]
                left += pixels * op[STRIDE_W]
                for index in unrolled(4):
                    tile[OUTS + index] = out
                    tile[LINES + index] = source
                    out = opaque(skip(out, channels))
                    source = opaque(skip(source, step))
                if pixels == 2:
                    out = tile[OUTS + 2]
            else:
                tile[OUTS + pixel] = out
                tile[LINES + pixel] = source
                if left < 0 or left > plain_end:
                    edges |= 1 << pixel
                    corners[pixel] = top
                    corners[4 + pixel] = left
                pixel += 1
                # A tile goes on in the next row. At the band's end it repeats the last pixel.
                if pixel == pixels or left < final_left or y < op[ROW_END]:
                    out = skip(out, op[Y + CHANNELS])
                    left += op[STRIDE_W]
                if pixel < pixels:
                    if left > final_left:
                        break
                    continue
            packed = tile[PACKED]
            if pixels == 2:
                start_list(tile, state)
            while True:
                if edges:
                    _fetch_edges(op, tile, corners, edges, image, depth, line)
                    edges |= -_PADDED
                if DSP:
                    packed = pack_dsp(tile, packed, line, state)
                elif MAC16:
                    pack_mac16(tile, packed, line, _offset(op, has_offset))
                elif pixels == 2:
                    pack_sparse(tile, state, line)
                else:
                    pack_lanes(tile, packed, line)
                if not DSP:
                    packed = skip(packed, 8 * line)
                if not before(packed, tile[PACKED_END]):
                    break
                for index in unrolled(4):
                    tile[LINES + index] = skip(tile[LINES + index], down)
                if ring_size:
                    _wrap(skip(tile, LINES), skip(a8, op[X + AT] + ring_size), ring_size)
            if DSP:
                multiply_dsp(tile, count)
            elif MAC16:
                multiply_mac16(tile, size, count)
            elif pixels == 2:
                multiply_sparse(tile, state, op[UNIT_SIZE], count)
            elif REGISTERS > 8:
                multiply_lanes(tile, size, count, has_offset)
            else:
                multiply_thumb1(tile, size, count)
            barrier()
            pixel = 0
            edges = 0
            if left > final_left:
                break
        if y >= op[ROW_END]:
            return


@inline
def _wrap(lines: ptrs, end: ptr8, size: int) -> None:
    for index in unrolled(4):
        if not before(lines[index], end):
            lines[index] = skip(lines[index], -size)


@outline
def _fetch_edges(
    op: ptr32, tile: ptrs, corners: ptr32, edges: int, image: ptr8, depth: int, line: int
) -> None:
    """Point each pixel at an edge to its next line, which is built behind the packed tile if need be."""
    spare = skip(tile[PACKED], 8 * op[KERNEL_H] * line)
    while True:
        if edges & 1:
            top = corners[0]
            corners[0] = top + op[DILATION_H]
            tile[LINES] = _line(op, spare, image, top, corners[4], depth, line, edges & _PADDED)
        edges >>= 1
        if edges & 15 == 0:
            return
        spare = skip(spare, line)
        tile = skip(tile, 1)
        corners = skip(corners, 1)


@inline
def _line(
    op: ptr32, spare: ptr8, image: ptr8, top: int, left: int, depth: int, line: int, padded: int
) -> ptr8:
    columns = 0  # that are left to copy
    row = image
    if 0 <= top < op[X + HEIGHT]:
        columns = op[KERNEL_W]
        row = skip(image, row_start(op, X, top))
        if 0 <= left <= last_whole_line(op):
            return skip(row, left * op[X + CHANNELS])
    if padded == 0 or columns == 0:
        padding = op[PAD_VALUE] * 0x01010101
        while True:
            line -= 4
            words(spare, line)[0] = padding
            if line == 0:
                break
    target = spare
    while columns and left < op[X + WIDTH]:
        barrier()
        if left >= 0:
            if op[GROUPS] | op[DILATION_W] == 1:
                depth *= min(columns, op[X + WIDTH] - left)
                columns = 1
            move(target, skip(row, left * op[X + CHANNELS]), depth)
        target = skip(target, depth)
        left += op[DILATION_W]
        columns -= 1
    return spare
