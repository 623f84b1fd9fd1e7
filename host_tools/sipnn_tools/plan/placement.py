"""Addresses for blocks that come and go. Nothing here knows of layers.

Blocks are placed in the order of time, each at either end of a gap. The few best layouts are carried along
and equal ones merge, so the work grows in proportion to the number of moments.
"""

from bisect import bisect
from collections.abc import Hashable, Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

_BEAM = 12  # layouts that are carried along
_BEAM_BLOCKS = 256  # in all of them together, which narrows the beam where many blocks are live
_GAPS_TRIED = 3

Gaps = tuple[tuple[int, int], ...]  # starts and ends, in order


@dataclass
class Moment:
    """Each block that is born lives until a moment names it as dying. The rest is needed only now."""

    born: dict[Hashable, int]  # sizes
    dying: list[Hashable]
    pieces: list[int]
    least: int  # one more piece, which is of use up to `most` bytes
    most: int
    heirs: dict[Hashable, Hashable] = field(
        default_factory=dict
    )  # born, at the start of a larger dying block


class Placed(NamedTuple):
    blocks: dict[Hashable, int]
    pieces: list[int]
    elastic_at: int
    elastic_size: int
    free_until: int  # the end of the gap that the elastic piece starts


class _Layout(NamedTuple):
    shortage: float  # how far the elastic pieces have fallen short so far
    gaps: Gaps
    live: dict[Hashable, tuple[int, int]]  # starts and ends
    identity: int  # the same for layouts with the same live blocks in the same places
    history: "tuple[Placed, object] | None"


def place(moments: list[Moment], start: int, limit: float) -> tuple[int, list[Placed]] | None:
    """In `start` bytes, or in as few more as will do. None if `limit` bytes will not."""
    capacity = max(start, peak(moments))
    growth = capacity // 256
    while capacity <= limit:
        result = _attempt(moments, capacity)
        if not isinstance(result, int):
            return capacity, result
        if capacity == limit:
            break
        capacity = int(min(capacity + (min(result, 4 * growth + 4) + growth + 3 & -4), limit))
        growth = 2 * growth + 4
    return None


def peak(moments: list[Moment], roomy: bool = False) -> int:
    """The most bytes that are live at once, with the elastic pieces at their least or their most."""
    sizes: dict[Hashable, int] = {}
    live = highest = 0
    for moment in moments:
        sizes |= moment.born
        live += sum(moment.born.values())
        shared = sum(sizes[key] for key in moment.heirs)
        highest = max(highest, live - shared + sum(moment.pieces) + (moment.most if roomy else moment.least))
        live -= sum(sizes[key] for key in moment.dying)
    return highest


def _attempt(moments: list[Moment], capacity: int) -> list[Placed] | int:
    """The places, or else about how many bytes were missing."""
    beam = [_Layout(0, ((0, capacity),), {}, 0, None)]
    for moment in moments:
        for key, size in moment.born.items():
            if key not in moment.heirs:
                grown = [each for layout in beam for each in _with_block(layout, key, size)]
                if not grown:
                    return size - max(_widest(layout.gaps) for layout in beam)
                beam = _best(grown, 4 * _BEAM)
        passed = [each for layout in beam if (each := _after(layout, moment))]
        if not passed:
            return moment.least + sum(moment.pieces) - max(_widest(layout.gaps) for layout in beam)
        beam = _best(passed, _BEAM)
    placed, history = [], beam[0].history
    while history:
        placed.append(history[0])
        history = history[1]  # type: ignore[assignment]
    return placed[::-1]


def _best(layouts: list[_Layout], count: int) -> list[_Layout]:
    distinct: dict[int, _Layout] = {}
    for layout in sorted(layouts, key=lambda each: (each.shortage, -_widest(each.gaps), len(each.gaps))):
        distinct.setdefault(layout.identity, layout)
    return list(distinct.values())[: max(1, min(count, _BEAM_BLOCKS // (len(layouts[0].live) + 1)))]


def _with_block(layout: _Layout, key: Hashable, size: int) -> Iterator[_Layout]:
    gaps = layout.gaps
    fitting = sorted((end - start, index) for index, (start, end) in enumerate(gaps) if end - start >= size)
    for _, index in fitting[: _GAPS_TRIED - 1] + fitting[_GAPS_TRIED - 1 :][-1:]:
        start, end = gaps[index]
        for at in dict.fromkeys((start, end - size)):
            rest = tuple(gap for gap in ((start, at), (at + size, end)) if gap[0] < gap[1])
            yield layout._replace(
                gaps=gaps[:index] + rest + gaps[index + 1 :],
                live=layout.live | {key: (at, at + size)},
                identity=layout.identity ^ hash((key, at)),
            )


def _after(layout: _Layout, moment: Moment) -> _Layout | None:
    """None if the moment's pieces do not fit."""
    fitted = _fit_pieces(layout.gaps, moment)
    if not fitted:
        return None
    pieces, elastic_at, free_until = fitted
    elastic_size = min(free_until - elastic_at, moment.most)
    gaps, live, identity = layout.gaps, dict(layout.live), layout.identity
    for key, parent in moment.heirs.items():
        start, end = live[parent]
        live[key], live[parent] = (start, start + moment.born[key]), (start + moment.born[key], end)
        identity ^= hash((key, start))
    placed = Placed({key: live[key][0] for key in moment.born}, pieces, elastic_at, elastic_size, free_until)
    for key in moment.dying:
        gaps = _released(gaps, *live.pop(key))
        identity ^= hash((key, layout.live[key][0] if key in layout.live else placed.blocks[key]))
    shortage = layout.shortage + (moment.most / elastic_size - 1 if elastic_size else 0)
    return _Layout(shortage, gaps, live, identity, (placed, layout.history))


def _fit_pieces(gaps: Gaps, moment: Moment) -> tuple[list[int], int, int] | None:
    """The elastic piece has the widest gap, but for what the others cannot find elsewhere."""
    free = sorted(([start, end] for start, end in gaps), key=lambda gap: gap[1] - gap[0]) or [[0, 0]]
    widest = free.pop()
    places = [0] * len(moment.pieces)
    for index in sorted(range(len(places)), key=lambda index: -moment.pieces[index]):
        size = moment.pieces[index]
        gap = next((gap for gap in free if gap[1] - gap[0] >= size), widest)
        places[index] = gap[0]
        gap[0] += size
    return (places, widest[0], widest[1]) if widest[1] - widest[0] >= moment.least else None


def _released(gaps: Gaps, start: int, end: int) -> Gaps:
    if start == end:
        return gaps
    low = high = bisect(gaps, (start, end))
    if low and gaps[low - 1][1] == start:
        low -= 1
        start = gaps[low][0]
    if high < len(gaps) and gaps[high][0] == end:
        end = gaps[high][1]
        high += 1
    return (*gaps[:low], (start, end), *gaps[high:])


def _widest(gaps: Gaps) -> int:
    return max((end - start for start, end in gaps), default=0)
