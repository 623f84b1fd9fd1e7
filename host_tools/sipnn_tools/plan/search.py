"""Where to cut a model into groups: a shortest path over the cuts between its steps."""

import itertools
import math
from bisect import bisect_left
from collections.abc import Callable
from functools import cache
from typing import TypeVar

from sipnn_tools.plan.group import Group, alone, fused, speeds
from sipnn_tools.plan.survey import Survey
from sipnn_tools.plan.windows import Fit, best_fit, ideal_cost

_LONGEST = 64  # steps in a group
_SHORT = 3  # steps that a part may need to write over its input
_WAIST = 1.125  # a cut this close to the narrower end is as good a place to stop
_INPUT_SHARE = 4  # at most one in so many of an input's rows is held, where it is read in rows

Choice = TypeVar("Choice")
# From a start, an end, the score up to the start and the score to beat at the end.
Improve = Callable[[int, int, float, float], tuple[float, Choice] | None]


class Search:
    def __init__(self, survey: Survey) -> None:
        self._survey = survey
        self._speeds = cache(lambda start, end: speeds(survey, start, end))
        self._fused = cache(lambda start, end, speed: fused(survey, start, end, speed))
        self._alone = [alone(survey, place) for place in range(len(survey.steps))]
        self._floors = list(itertools.accumulate(map(ideal_cost, self._alone), initial=0))
        self._earliest = _earliest_starts(survey)
        self._input = self._input_group()
        self._starts = cache(self._useful_starts)

    def unfused(self) -> list[Group]:
        """Each step alone, but for those that share the rows of the input as they come."""
        if not self._input:
            return self._alone
        return [*self._alone[: self._input.start], self._input, *self._alone[self._input.end :]]

    def fastest_unfused(self, budget: int) -> list[Fit]:
        options = (self._cheapest(group.start, group.end, budget, math.inf) for group in self.unfused())
        return [option[1] for option in options if option]

    def smallest(self) -> list[Group]:
        """The groups with the lowest peak."""

        def improve(start: int, end: int, peak: float, to_beat: float) -> tuple[float, Group] | None:
            group = self._slowest(start, end) if peak < to_beat else None
            return (max(peak, group.least_size), group) if group else None

        found = self._shortest_path(improve)
        assert found
        return found[1]

    def fastest(self, budget: int) -> tuple[float, list[Fit]] | None:
        """The least work whose live bytes keep within the budget, with its cost."""
        live, floors = self._survey.live, self._floors

        def improve(start: int, end: int, so_far: float, to_beat: float) -> tuple[float, Fit] | None:
            if max(live[start], live[end]) > budget or so_far + floors[end] - floors[start] >= to_beat:
                return None
            option = self._cheapest(start, end, budget, to_beat - so_far)
            return (so_far + option[0], option[1]) if option else None

        return self._shortest_path(improve)

    def _shortest_path(self, improve: Improve[Choice]) -> tuple[float, list[Choice]] | None:
        count = len(self._survey.steps)
        scores = [0.0] + [math.inf] * count
        back: dict[int, tuple[int, Choice]] = {}
        for end in range(1, count + 1):
            for start in self._starts(end):
                option = improve(start, end, scores[start], scores[end])
                if option and option[0] < scores[end]:
                    scores[end], back[end] = option[0], (start, option[1])
        if count not in back:
            return None
        choices, end = [], count
        while end:
            end, choice = back[end]
            choices.append(choice)
        return scores[count], choices[::-1]

    def _cheapest(self, start: int, end: int, budget: int, to_beat: float) -> tuple[int, Fit] | None:
        """From the highest bands that fit, downwards for as long as the room that this frees pays."""
        slowest = self._slowest(start, end)
        if not slowest or slowest.least_size > budget:
            return None
        if end - start == 1:
            return best_fit(slowest, budget)

        def fitting(speed: tuple[int, int]) -> Group | None:
            group = self._fused(start, end, speed)
            return group if group and group.least_size <= budget and not _holds_much_input(group) else None

        faster = self._speeds(start, end)[1:]
        faster = faster[: bisect_left(faster, True, key=lambda speed: not fitting(speed))]
        best = None
        for group in itertools.chain(filter(None, map(fitting, reversed(faster))), [slowest]):
            if ideal_cost(group) >= to_beat:
                break
            option = best_fit(group, budget)
            if best and option[0] >= best[0]:
                break
            best, to_beat = option, min(to_beat, option[0])
        return best

    def _slowest(self, start: int, end: int) -> Group | None:
        """The way to run these steps in the lowest bands, and so in the least memory."""
        if end - start == 1:
            return self._alone[start]
        return self._fused(start, end, self._speeds(start, end)[0])

    def _input_group(self) -> Group | None:
        """The shortest group in which an input that comes in rows need not be whole."""
        for start, step in enumerate(self._survey.steps):
            end = step.output.last + 1 if step.takes_rows else 0
            if start + 1 < end < len(self._earliest) and self._earliest[end] <= start:
                group = self._slowest(start, end)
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
