"""Plans that read less often. They end the arena with a shelf: room that only weights use.

Neighbouring layers' weights lie there as they do in the .bin, so that one read brings them all. If no
others share their place, they can stay from run to run.
"""

import math
from dataclasses import replace

from sipnn.record import AHEAD_SHIFT, KEPT, READ_EARLIER
from sipnn_tools.plan.cost import fast_window, reading_cost
from sipnn_tools.plan.layout import FLAGS, WINDOW_AT, Layout, lay_out
from sipnn_tools.plan.survey import Step
from sipnn_tools.plan.windows import Fit

_LONGEST_READ = 6 << 10  # of several layers' weights

Batch = list[Step]


def keeping(base: Layout, budget: float, in_part: bool = True) -> Layout | None:
    """With all the weights that can stay, or if `in_part`, with as many as the budget has room for."""
    steps = [step for step in base.numbers if step.stored]
    if sum(len(step.stored) for step in steps) <= budget and (layout := _keeping(base, steps, budget)):
        return layout
    if not in_part:
        return None
    room, chosen = budget - base.size, []
    for step in sorted(steps, key=lambda step: -len(step.stored)):  # the small ones fill what is left
        if len(step.stored) <= room:
            room -= len(step.stored)
            chosen.append(step)
    return _keeping(base, chosen, budget)


def reading_together(base: Layout, budget: float) -> Layout | None:
    """With the shelf as the window of every layer that is not fused."""
    alone = [step for step in _alone(base) if step.units]
    widest = max(map(fast_window, alone), default=0)
    batches = _batches([step for step in _in_one_read(base) if len(step.stored) <= fast_window(step)], base)
    if all(len(batch) == 1 for batch in batches):
        return None
    size = max(widest, *map(_size, batches))
    layout = lay_out(base.fits, fast_window, budget - size, elsewhere={s: fast_window(s) for s in alone})
    if not layout:
        return None
    for step in alone:
        layout.numbers[step][WINDOW_AT] = layout.size
    for batch in batches:
        _put(layout, batch, layout.size, 0)
    layout.cost -= int(reading_cost(sum(len(batch) - 1 for batch in batches), 0))
    return _with_shelf(layout, size)


def _keeping(base: Layout, steps: list[Step], budget: float) -> Layout | None:
    sizes = {step: len(step.stored) for step in steps}
    size = sum(sizes.values())
    fits = [_with_residents(fit, sizes) for fit in base.fits]
    layout = lay_out(fits, fast_window, budget - size, elsewhere=sizes) if steps else None
    if not layout:
        return None
    at = layout.size
    for batch in _batches(steps, base):
        _put(layout, batch, at, KEPT)
        at += _size(batch)
    layout.cost -= int(reading_cost(sum(len(step.units) for step in steps), size))
    return _with_shelf(layout, size)


def _with_residents(fit: Fit, kept: dict[Step, int]) -> Fit:
    """Where the arena is shared, weights are still read only once a run."""
    turns = {turn for turn, step in enumerate(fit.group.steps) if step in kept}
    return Fit(fit.group, fit.residents | turns) if len(fit.group.steps) > 1 else fit


def _alone(layout: Layout) -> list[Step]:
    return [fit.group.steps[0] for fit in layout.fits if len(fit.group.steps) == 1]


def _in_one_read(layout: Layout) -> list[Step]:
    """Those that can share a read. A fused layer may have its first turn before an earlier one."""
    return [step for step in _alone(layout) if [len(step.stored)] == [*map(math.prod, step.units)]]


def _batches(steps: list[Step], layout: Layout) -> list[Batch]:
    sharing = set(_in_one_read(layout))
    batches: list[Batch] = []
    for step in sorted(steps, key=lambda step: step.index):
        last = batches[-1] if batches else []
        follows = last and last[-1].stored.stop == step.stored.start and {last[-1], step} <= sharing
        if follows and _size([*last, step]) <= _LONGEST_READ:
            last.append(step)
        else:
            batches.append([step])
    return batches


def _size(batch: Batch) -> int:
    return batch[-1].stored.stop - batch[0].stored.start


def _put(layout: Layout, batch: Batch, at: int, flags: int) -> None:
    first = batch[0]
    ahead = _size(batch) - len(first.stored)
    for step in batch:
        layout.numbers[step][WINDOW_AT] = at + step.stored.start - first.stored.start
        layout.numbers[step][FLAGS] |= flags | (ahead << AHEAD_SHIFT if step is first else READ_EARLIER)


def _with_shelf(layout: Layout, size: int) -> Layout:
    usage = {step: replace(each, window=each.window + size) for step, each in layout.usage.items()}
    return replace(layout, size=layout.size + size, usage=usage)
