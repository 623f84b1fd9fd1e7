"""A model's first output: that of one run, or of a recording over time."""

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes

from sipnn_tools.board.run import Results
from sipnn_tools.decisions.deciding import Course, Decisions, label_of
from sipnn_tools.decisions.timing import Clock

_MOST_CLASSES = 6
_MOST_MARKS = 12  # firings that have room for their times
_LONGEST_LABEL = 20


def draw_bars(axes: Axes, results: Results, row: int) -> None:
    values = results.values[row]
    if not results.flat or (len(values) > 64 and not results.labels):
        axes.plot(values)
        axes.set_title("the output's values")
        return
    best = np.argsort(-values, kind="stable")[:_MOST_CLASSES]
    colours = ["C0"] + ["lightsteelblue"] * (len(best) - 1)
    bars = axes.barh(range(len(best)), np.nan_to_num(values[best], posinf=0, neginf=0), 0.6, color=colours)
    axes.bar_label(bars, [f"{value:.2f}" for value in values[best]], padding=3)
    axes.set_yticks(range(len(best)), [_name(index, results) for index in best])
    axes.set_ylim(max(len(best), 3) - 0.5, -0.5)
    axes.margins(x=0.25)
    if values.min() >= 0 and values.max() <= 1:
        axes.set(xlim=(0, 1.25), xticks=(0, 0.5, 1))
    axes.set_title("scores" if len(values) == len(best) else f"the best of {len(values)} scores")


def draw_course(
    axes: Axes, results: Results, rows: range, course: Course | None, decisions: Decisions, clock: Clock
) -> None:
    values = course.means if course else results.values[rows]
    times = np.arange(1, len(rows) + 1) * clock.a_run
    best = np.sort(np.argsort(-values.max(0), kind="stable")[:_MOST_CLASSES])
    style = ".-" if len(rows) < 40 else "-"
    lines: list[Artist] = [axes.plot(times, values[:, index], style)[0] for index in best]
    names = [_name(index, results) for index in best]
    if course:
        lines.append(axes.axhline(decisions.threshold, color="grey", linestyle="--", linewidth=0.8))
        names.append(f"threshold {decisions.threshold:g}")
        if course.first:
            lines.append(axes.axvspan(0, min(course.first + 0.5, len(rows)) * clock.a_run, color="0.93"))
            names.append("too soon to fire")
        if fired := course.firings:
            lines += axes.plot(
                times[fired], values[fired].max(1), "ko", markerfacecolor="none", clip_on=False
            )
            names.append("fires")
        for run in fired * (len(fired) <= _MOST_MARKS):
            place = times[run], values[run].max()
            axes.annotate(clock.text(run), place, (0, 6), textcoords="offset points", ha="center")
    if values.min() >= 0 and values.max() <= 1.05 and 0 <= decisions.threshold <= 1:
        axes.set(ylim=(-0.05, 1.25), yticks=(0, 0.5, 1))
    axes.legend(lines, names, loc="upper left", bbox_to_anchor=(1, 1), labelspacing=0.15, fontsize=8)
    axes.set(xlim=(0, times[-1]), xlabel=clock.unit)
    axes.set_title("scores" if values.shape[1] == len(best) else f"the best of {values.shape[1]} scores")


def _name(index: int, results: Results) -> str:
    if len(results.labels) != results.values.shape[1]:
        return str(index) if results.values.shape[1] > 1 else "output"
    label = label_of(index, results)
    return label if len(label) <= _LONGEST_LABEL else label[: _LONGEST_LABEL - 1] + "\N{HORIZONTAL ELLIPSIS}"
