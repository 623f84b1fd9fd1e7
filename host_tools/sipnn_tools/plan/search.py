"""Where to cut a model into groups: a shortest path over the cuts between its steps."""

import math
from collections.abc import Callable, Iterator
from functools import cache
from typing import TypeVar

from sipnn_tools.plan.group import Group, alone, fused, speeds
from sipnn_tools.plan.survey import Survey
from sipnn_tools.plan.windows import Fit, best_fit

_LONGEST = 64  # steps in a group
_SHORT = 3  # steps that a part may need to write over its input
_WAIST = 1.125  # a cut this close to the narrower end is as good a place to stop
_INPUT_SHARE = 4  # at most one in so many of an input's rows is held, where it is read in rows

Choice = TypeVar("Choice")


class Search:
    def __init__(self, survey: Survey) -> None:
        self._survey = survey
        self._speeds = cache(lambda start, end: speeds(survey, start, end))
        self._fused = cache(lambda start, end, speed: fused(survey, start, end, speed))
        self._alone = [alone(survey, place) for place in range(len(survey.steps))]
        self._earliest = _earliest_starts(survey)
        self._input = self._input_group()
        self._starts = [self._useful_starts(end) for end in range(len(survey.steps) + 1)]

    def unfused(self) -> list[Group]:
        """Each step alone, but for those that share the rows of the input as they come."""
        if not self._input:
            return self._alone
        return [*self._alone[: self._input.start], self._input, *self._alone[self._input.end :]]

    def fastest_unfused(self, budget: int) -> list[Fit]:
        options = (self._options(group.start, group.end, budget) for group in self.unfused())
        return [min(each, key=lambda option: option[0])[1] for each in options]

    def smallest(self) -> list[Group]:
        """The groups with the lowest peak."""

        def options(start: int, end: int, peak: float) -> Iterator[tuple[float, Group]]:
            if group := next(self._groups(start, end), None):
                yield max(peak, group.least_size), group

        found = self._shortest_path(options)
        assert found
        return found[1]

    def fastest(self, budget: int) -> tuple[float, list[Fit]] | None:
        """The least work whose live bytes keep within the budget, with its cost."""

        def options(start: int, end: int, so_far: float) -> Iterator[tuple[float, Fit]]:
            if max(self._survey.live[start], self._survey.live[end]) <= budget:
                yield from ((so_far + cost, fit) for cost, fit in self._options(start, end, budget))

        return self._shortest_path(options)

    def _shortest_path(
        self, options: Callable[[int, int, float], Iterator[tuple[float, Choice]]]
    ) -> tuple[float, list[Choice]] | None:
        count = len(self._survey.steps)
        scores = [0.0] + [math.inf] * count
        back: dict[int, tuple[int, Choice]] = {}
        for end in range(1, count + 1):
            for start in self._starts[end]:
                for score, choice in options(start, end, scores[start]) if scores[start] < math.inf else ():
                    if score < scores[end]:
                        scores[end], back[end] = score, (start, choice)
        if count not in back:
            return None
        choices, end = [], count
        while end:
            end, choice = back[end]
            choices.append(choice)
        return scores[count], choices[::-1]

    def _options(self, start: int, end: int, budget: int) -> Iterator[tuple[int, Fit]]:
        """From the highest bands that fit, downwards for as long as the room that this frees pays."""
        fitting = []
        for group in self._groups(start, end):
            if group.least_size > budget:
                break
            fitting.append(group)
        lowest = math.inf
        for group in reversed(fitting):
            cost, fit = best_fit(group, budget)
            if cost >= lowest:
                return
            lowest = cost
            yield cost, fit

    def _groups(self, start: int, end: int) -> Iterator[Group]:
        """The ways to run these steps, from the lowest bands up."""
        if end - start == 1:
            yield self._alone[start]
            return
        groups = filter(None, (self._fused(start, end, speed) for speed in self._speeds(start, end)))
        for index, group in enumerate(groups):
            if index and _holds_much_input(group):
                return
            yield group

    def _input_group(self) -> Group | None:
        """The shortest group in which an input that comes in rows need not be whole."""
        for start, step in enumerate(self._survey.steps):
            end = step.output.last + 1 if step.takes_rows else 0
            if start + 1 < end < len(self._earliest) and self._earliest[end] <= start:
                group = next(self._groups(start, end), None)
                return group if group and group.rings[step.output].rows else None
        return None

    def _useful_starts(self, end: int) -> list[int]:
        """A group that holds a narrow cut is left out, as its two parts would need no more."""
        live, kept = self._survey.live, self._input
        starts, waist = [], math.inf
        for start in reversed(range(max(self._earliest[end], end - _LONGEST), end)):
            if start + _SHORT <= end - _SHORT:
                waist = min(waist, live[start + _SHORT])
            if waist > _WAIST * min(live[start], live[end]):
                starts.append(start)
        if not kept:
            return starts
        if end == kept.end and kept.start not in starts:
            starts.append(kept.start)
        return [] if kept.start < end < kept.end else starts


def _earliest_starts(survey: Survey) -> list[int]:
    """For each end, the first step of the longest group. A tensor that is needed whole ends a group."""
    steps = survey.steps
    earliest = [0]
    for place, step in enumerate(steps):
        limits = [earliest[-1] if place and step.joins and steps[place - 1].joins else place]
        limits += [
            buffer.first + 1
            for buffer, reach in step.reads
            if reach.is_whole and (steps[buffer.first].reads or steps[buffer.first].takes_rows)
        ]
        earliest.append(max(limits))
    return earliest


def _holds_much_input(group: Group) -> bool:
    rings = ((step.rows, group.rings.get(step.output)) for step in group.steps if step.takes_rows)
    return any(ring and (ring.rows or rows) * _INPUT_SHARE > rows for rows, ring in rings)
