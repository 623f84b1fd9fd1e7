"""What the user is told about a plan."""

from urllib.parse import unquote

from sipnn.loading.arena import SLACK
from sipnn_tools.plan.group import Group
from sipnn_tools.plan.layout import Layout
from sipnn_tools.plan.survey import Survey

_MOST_GROUPS = 6


def shrinking_notes(layout: Layout, unfused: Layout) -> list[str]:
    if layout.size >= unfused.size:
        return []
    groups = [fit.group for fit in layout.fits if len(fit.group.steps) > 1]
    named = [_described(group) for group in groups[:_MOST_GROUPS]]
    if len(groups) > _MOST_GROUPS:
        named.append(f"and {len(groups) - _MOST_GROUPS} more groups")
    count = sum(len(group.steps) for group in groups)
    means = (
        f"{count} layers are fused, and compute the same results in bands of rows: {'; '.join(named)}"
        if groups
        else "the weights stream through smaller windows"
    )
    share = layout.cost / unfused.cost - 1
    more = f"about {share:.0%}" if share >= 0.01 else "under 1%"
    return [
        f"To shrink the arena from {unfused.size + SLACK} to {layout.size + SLACK} bytes, {means}. "
        f"By estimate, that takes {more} more instructions."
    ]


def input_notes(survey: Survey, layout: Layout) -> list[str]:
    notes = []
    for step in survey.steps:
        if step.takes_rows:
            held = layout.numbers[step][-1]
            last = unquote(survey.steps[min(step.output.last, len(survey.steps) - 1)].layer.name)
            notes.append(
                f"The input is read in rows, and the arena holds {held} of its {step.rows} at a time."
                if held
                else f"The input is read in rows, but it is whole in the arena, as layer {last} needs that."
            )
    return notes


def _described(group: Group) -> str:
    first, last = group.steps[0], group.steps[-1]
    rows = -(-group.timings[-1].band // group.timings[-1].period)
    return f"{unquote(first.layer.name)} to {unquote(last.layer.name)}, {rows} of {last.rows} rows at a time"
