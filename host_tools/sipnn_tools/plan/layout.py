"""From groups to the numbers on each line.

Whole tensors are placed first, and around them each group's lasting rings, its resident weights and a pool.
The pool is used afresh in every turn: for scratch, the window, and rows that do not outlast their tick.
"""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from types import MappingProxyType

from sipnn.record import JOINS, RESIDENT
from sipnn_tools.plan.placement import Moment, Placed, peak, place
from sipnn_tools.plan.result import Usage
from sipnn_tools.plan.row_timing import RowTiming
from sipnn_tools.plan.survey import Buffer, Step, aligned
from sipnn_tools.plan.windows import Fit

WINDOW_AT, WINDOW_SIZE, FLAGS = 1, 2, 3  # among a line's numbers


@dataclass
class Layout:
    size: int
    fits: list[Fit]
    numbers: dict[Step, list[int]]
    usage: dict[Step, Usage]
    cost: int = 0


def lay_out(
    fits: list[Fit],
    least_window: Callable[[Step], int],
    limit: float = math.inf,
    roomy: bool = False,
    elsewhere: Mapping[Step, int] = MappingProxyType({}),
) -> Layout | None:
    """In as few bytes as hold those windows, or if `roomy`, in as many up to the limit as are of use.

    The steps in `elsewhere` have windows of those sizes, which the caller places.
    """
    pools = [_Pool(fit, least_window, elsewhere) for fit in fits]
    moments = [pool.moment() for pool in pools]
    found = place(moments, int(min(limit, peak(moments, roomy=True))) if roomy else 0, limit)
    if not found:
        return None
    layout = Layout(found[0], fits, {}, {})
    for pool, placed in zip(pools, found[1], strict=True):
        pool.record(placed, layout)
    ends = {pool.lone: placed.free_until for pool, placed in zip(pools, found[1], strict=True) if pool.lone}
    _share_starts([(layout.numbers[step], end) for step, end in ends.items()])
    return layout


def _share_starts(windows: list[tuple[list[int], int]]) -> None:
    """Move windows up, each no further than its end, to as few addresses as can be: each takes heap."""
    start = -1
    for numbers, end in sorted(windows, key=lambda each: each[1] - each[0][WINDOW_SIZE]):
        if start < numbers[WINDOW_AT]:
            start = end - numbers[WINDOW_SIZE]
        numbers[WINDOW_AT] = start


class _Pool:
    def __init__(self, fit: Fit, least_window: Callable[[Step], int], elsewhere: Mapping[Step, int]) -> None:
        self._fit, self._elsewhere = fit, elsewhere
        group = fit.group
        first, *others = group.steps
        # A step that has the pool to itself, and a window in it.
        self.lone = first if first.units and not (others or fit.residents or first in elsewhere) else None
        self._lasting = [buffer for buffer, ring in group.rings.items() if ring.lasts]
        self._residents = [turn for turn in sorted(fit.residents) if group.steps[turn] not in elsewhere]
        passing = [buffer for buffer, ring in group.rings.items() if not ring.lasts]
        self._turns = [
            Moment(
                {each: group.rings[each].size for each in passing if each.first == group.start + turn},
                [each for each in passing if each.last == group.start + turn],
                [step.scratch],
                *(
                    (0, 0)
                    if turn in fit.residents or step in elsewhere
                    else (least_window(step), step.most_window)
                ),
            )
            for turn, step in enumerate(group.steps)
        ]
        tightest = place(self._turns, 0, math.inf)
        assert tightest
        self._least, self._tight_places = tightest

    def moment(self) -> Moment:
        group = self._fit.group
        whole = [each for step in group.steps for each in step.writes if each not in group.rings]
        return Moment(
            {buffer: aligned(buffer.size) for buffer in whole},
            [each for step in group.steps for each in step.dying if each not in group.rings],
            [group.rings[buffer].size for buffer in self._lasting]
            + [group.steps[turn].most_window for turn in self._residents],
            self._least,
            max(self._least, peak(self._turns, roomy=True)),
            {heir: parent for heir, parent in group.overwrites.items()},
        )

    def record(self, placed: Placed, layout: Layout) -> None:
        fit, group, pool_at = self._fit, self._fit.group, placed.elastic_at
        roomy = place(self._turns, placed.elastic_size, placed.elastic_size)
        owners: list[Buffer | int] = [*self._lasting, *self._residents]
        places = placed.blocks | dict(zip(owners, placed.pieces, strict=True))
        windows = []
        for turn, inner in enumerate(roomy[1] if roomy else self._tight_places):
            step = group.steps[turn]
            places |= {buffer: pool_at + at for buffer, at in inner.blocks.items()}
            resident = turn in fit.residents
            windows.append(
                step.most_window if resident else _evened(step, self._elsewhere.get(step, inner.elastic_size))
            )
            numbers = [
                pool_at + inner.pieces[0] if step.scratch else 0,
                places[turn] if turn in places else pool_at + inner.elastic_at if step.units else 0,
                windows[-1],
                JOINS * (step is not group.steps[-1]) | RESIDENT * resident,
                *(group.timings[turn] if len(group.steps) > 1 else RowTiming(0)),
            ]
            for buffer in step.writes:
                numbers += [places[buffer], group.rings[buffer].rows if buffer in group.rings else 0]
            layout.numbers[step] = numbers
        kept = sum(windows[turn] for turn in self._residents)
        for turn, step in enumerate(group.steps):
            window = kept + (0 if turn in fit.residents or step in self._elsewhere else windows[turn])
            layout.usage[step] = Usage(group.held + group.passing[turn] - step.scratch, step.scratch, window)
        layout.cost += fit.cost(windows)


def _evened(step: Step, room: int) -> int:
    """The least window that takes no more slices than `room` would."""
    slices = ((unit, count, -(-count // min(count, room // unit))) for unit, count in step.units)
    return aligned(max((unit * -(-count // each) for unit, count, each in slices), default=0))
