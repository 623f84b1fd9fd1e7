"""One arena for a whole model: the smallest that is fast, or the least work within a budget."""

import math
from functools import cached_property

from sipnn.loading.arena import SLACK
from sipnn_tools.plan.cost import fast_window
from sipnn_tools.plan.layout import Layout, lay_out
from sipnn_tools.plan.notes import input_notes, shrinking_notes
from sipnn_tools.plan.result import ArenaTooSmallError, Plan, Usage
from sipnn_tools.plan.search import Search
from sipnn_tools.plan.shelf import keeping, reading_together
from sipnn_tools.plan.survey import Step, Survey, survey
from sipnn_tools.plan.windows import Fit
from sipnn_tools.program import Layer

# The search counts live bytes, but gaps between blocks may take more. These shares are set aside in turn.
_MARGINS = (0, 1 / 64, 1 / 16, 1 / 8, 1 / 4)
_NEARLY_AS_FAST = 1.02
_HALVINGS = 4
_WORTH_SHRINKING = 0.75
_STILL_WORTH_IT = 1.015  # beyond the first quarter, which leaves room for the estimate's own error
# Unasked, the arena grows by at most so many bytes, to bring the work down to that share.
_FOR_KEEPING, _WORTH_KEEPING = 12 << 10, 0.9
_FOR_READING_TOGETHER, _WORTH_READING_TOGETHER = 3 << 10, 0.95
_SMALL_ARENA = 10 << 10  # nor does it grow beyond this for reading together, which saves little


def plan(
    lines: list[Layer], arena: int | None = None, ceiling: int | None = None, window: int | None = None
) -> Plan:
    """`arena` is there to be used, but `ceiling` is only a limit. `window` sets the size of the windows.

    Raises ArenaTooSmallError if no plan keeps within them.
    """
    return Planner(lines, window).plan(arena, ceiling)


class Planner:
    """Keeps what it learns of a model, for one budget after another."""

    def __init__(self, lines: list[Layer], window: int | None = None) -> None:
        self._count = len(lines)
        self._model = survey(lines, window)
        self._search = Search(self._model)
        unfused = lay_out([Fit(group) for group in self._search.unfused()], _most if window else fast_window)
        assert unfused
        self._unfused = unfused

    def plan(self, arena: int | None = None, ceiling: int | None = None) -> Plan:
        best = self._fastest(arena, ceiling)
        if arena is not None:
            budget = min(arena, math.inf if ceiling is None else ceiling) - SLACK
            shelved = (
                keeping(best, budget),
                keeping(self._unfused, budget),
                reading_together(self._unfused, budget),
            )
            best = min([best, *filter(None, shelved)], key=lambda each: each.cost)
        return self._finished(best)

    def thrifty(self, ceiling: int | None = None) -> Plan:
        """As `plan`, but with an arena that is smaller by a quarter or more, if that costs under 2 %.

        A small model gets a slightly larger one, if that spares it much reading.
        """
        fastest = self._fastest(None, ceiling)
        most = math.inf if ceiling is None else ceiling - SLACK
        kept = keeping(self._unfused, min(fastest.size + _FOR_KEEPING, most), in_part=False)
        if kept and kept.cost <= fastest.cost * _WORTH_KEEPING:
            return self._finished(kept)
        room = min(fastest.size + _FOR_READING_TOGETHER, max(fastest.size, _SMALL_ARENA), most)
        together = reading_together(self._unfused, room)
        if together and together.cost <= fastest.cost * _WORTH_READING_TOGETHER:
            return self._finished(together)
        budget = int((fastest.size + SLACK) * _WORTH_SHRINKING) - SLACK & -4
        affordable = fastest.cost * _NEARLY_AS_FAST
        if _cost_within(self._search, budget) < affordable and self._smallest.size <= budget:
            least = _least_budget(self._search, self._smallest.size, budget, fastest.cost * _STILL_WORTH_IT)
            for size in dict.fromkeys((least, budget)):
                if (layout := _squeezed(self._search, self._smallest, size)).cost < affordable:
                    return self._finished(layout)
        return self._finished(fastest)

    def smallest(self) -> Plan:
        return self._finished(self._smallest)

    @cached_property
    def _smallest(self) -> Layout:
        return _smallest(self._search, self._unfused)

    def _fastest(self, arena: int | None, ceiling: int | None) -> Layout:
        search, unfused = self._search, self._unfused
        limit = min((each for each in (arena, ceiling) if each is not None), default=unfused.size + SLACK)
        budget = limit - SLACK & -4
        if unfused.size <= budget:
            return _relaxed(search, unfused, unfused.size if arena is None else budget)
        if self._smallest.size > budget:
            raise ArenaTooSmallError(self._smallest.size + SLACK, limit, _peak(self._smallest))
        return _squeezed(search, self._smallest, budget)

    def _finished(self, layout: Layout) -> Plan:
        numbers = {step.index: each for step, each in layout.numbers.items()}
        shrunk = layout.cost > self._unfused.cost or len(layout.fits) < len(self._unfused.fits)
        return Plan(
            layout.size + SLACK,
            [numbers.get(index, []) for index in range(self._count)],
            _usage(self._model, layout, self._count),
            _peak(layout),
            layout.cost,
            input_notes(self._model, layout) + (shrinking_notes(layout, self._unfused) if shrunk else []),
        )


def _least(step: Step) -> int:
    return step.least_window


def _most(step: Step) -> int:
    return step.most_window


def _relaxed(search: Search, unfused: Layout, budget: int) -> Layout:
    """Spend what room there is on windows, and on the bands of an input that comes in rows."""
    fits = search.fastest_unfused(budget)
    if budget == unfused.size and fits == unfused.fits:
        return unfused
    return min(filter(None, (unfused, lay_out(fits, _least, budget, roomy=True))), key=lambda each: each.cost)


def _smallest(search: Search, unfused: Layout) -> Layout:
    """It depends on no budget, so every budget from its size up can be met, and none below."""
    groups = search.smallest()
    bound = max(group.least_size for group in groups)
    best = lay_out([Fit(group) for group in groups], _least, unfused.size) or unfused
    for margin in _MARGINS:
        budget = int(bound * (1 + margin))
        if budget < best.size and (found := search.fastest(budget)):
            layout = lay_out(found[1], _least, best.size) or best
            best = min(best, layout, key=lambda each: (each.size, each.cost))
    return lay_out([Fit(group) for group in search.unfused()], _least, best.size) or best


def _cost_within(search: Search, budget: int) -> float:
    found = search.fastest(budget)
    return found[0] if found else math.inf


def _least_budget(search: Search, low: int, high: int, affordable: float) -> int:
    for _ in range(_HALVINGS):
        middle = (low + high) // 2 & -4
        low, high = (low, middle) if _cost_within(search, middle) <= affordable else (middle, high)
    return high


def _squeezed(search: Search, smallest: Layout, budget: int) -> Layout:
    best = smallest
    for margin in _MARGINS:
        found = search.fastest(int(budget * (1 - margin)))
        if not found or found[0] >= best.cost:
            break
        layout = lay_out(found[1], _least, budget, roomy=True) or best
        best = min(best, layout, key=lambda each: each.cost)
        if best.cost <= found[0] * _NEARLY_AS_FAST:
            break
    return best


def _peak(layout: Layout) -> str:
    """Windows grow into whatever is free, so they count at their least."""

    def need(step: Step) -> int:
        return layout.usage[step].activations + step.scratch + step.least_window

    return max(layout.usage, key=need).layer.name


def _usage(model: Survey, layout: Layout, count: int) -> list[Usage]:
    """A view holds what the step before it left."""
    usage: list[Usage] = []
    places = {step.index: place for place, step in enumerate(model.steps)}
    left = Usage(0, 0, 0)
    for index in range(count):
        if index in places:
            step = model.steps[places[index]]
            usage.append(layout.usage[step])
            left = Usage(min(model.live[places[index] + 1], usage[-1].activations), 0, 0)
        else:
            usage.append(left)
    return usage
