"""One arena for a whole model, by the lifetimes of its buffers."""

from sipnn.proof import SLACK
from sipnn_tools.plan.result import Plan
from sipnn_tools.plan.survey import survey
from sipnn_tools.program import Layer

_WINDOW = 4096


def plan(
    lines: list[Layer], arena: int | None = None, ceiling: int | None = None, window: int | None = None
) -> Plan:
    window = window or _WINDOW
    needs = survey(lines)
    last = {each.number: index for index, need in enumerate(needs) for each in need.inputs}
    for line, need in zip(lines, needs, strict=True):
        if line.kind == "Noop":
            last[need.inputs[0].number] = len(lines)
    spans: dict[object, list[int]] = {}  # size, first, last
    home: dict[object, object] = {}
    sizes = []
    for index, need in enumerate(needs):
        for buffer, over in need.fresh:
            end = last.get(buffer.number, index)
            dying = [number for number in over if last[number] == index]
            home[buffer.number] = home[dying[0]] if dying else buffer.number
            start = 0 if lines[index].kind == "Input" else index
            spans.setdefault(home[buffer.number], [buffer.size, start, end])[2] = end
        sizes.append(
            max([unit * max(1, min(units, window // unit)) for unit, units in need.windows], default=0)
        )
        spans["scratch", index] = [need.scratch, index, index]
        spans["window", index] = [sizes[-1], index, index]
    places: dict[object, int] = {}
    for key, (size, first, final) in sorted(spans.items(), key=lambda item: -item[1][0]):
        at = 0
        for other in sorted(places, key=places.__getitem__):
            if spans[other][1] <= final and first <= spans[other][2] and places[other] < at + size:
                at = max(at, (places[other] + spans[other][0] + 3) & -4)
        places[key] = at
    planned = [
        [places["scratch", index], places["window", index], sizes[index], 0, 0, 0, 1]
        + [value for buffer, _ in need.fresh for value in (places[home[buffer.number]], 0)]
        for index, need in enumerate(needs)
    ]
    return Plan((max(places[key] + spans[key][0] for key in places) + 3 & -4) + SLACK, planned)
