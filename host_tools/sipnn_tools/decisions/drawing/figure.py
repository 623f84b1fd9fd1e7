"""The whole picture: a band for each recording or sample."""

import io

from matplotlib.figure import Figure

from sipnn_tools.board.run import Results
from sipnn_tools.decisions.deciding import Decisions, has_recordings, net_of, rows_of_recordings
from sipnn_tools.decisions.drawing.inputs import draw_frame, draw_sample, sensor_strips
from sipnn_tools.decisions.drawing.scores import draw_bars, draw_course
from sipnn_tools.decisions.drawing.style import drawing
from sipnn_tools.decisions.timing import Clock, recording_names, run_names
from sipnn_tools.host_runtime.net import HostNet

_MOST_BANDS = 6


def picture(results: Results, decisions: Decisions, clock: Clock) -> tuple[bytes, list[str]]:
    """A PNG file, and notes."""
    saved = io.BytesIO()
    with drawing() as notes:
        with net_of(results) as net:
            figure, count = draw(net, results, decisions, clock)
        figure.savefig(saved, format="png", dpi=100, metadata={"Software": None})
    notes += [f"The picture shows the first {_MOST_BANDS} of {count}."] * (count > _MOST_BANDS)
    return saved.getvalue(), notes


def draw(net: HostNet, results: Results, decisions: Decisions, clock: Clock) -> tuple[Figure, int]:
    """With how many bands there would be, if all were drawn."""
    front = results.front
    series = bool(front and not front.options.camera)
    over_time = has_recordings(results) or bool(decisions.courses and not front)
    names = recording_names(results) if series or over_time else run_names(results, clock)
    spans = rows_of_recordings(results)
    shown = [index for index in range(len(names)) if not series or spans[index]][:_MOST_BANDS]
    height = 4.6 if series and over_time else 3.2
    figure = Figure((9, height * len(shown)), layout="constrained")
    frames = [data for each in results.recordings for data in each.runs]
    for index, band in zip(shown, figure.subfigures(len(shown), squeeze=False).flat, strict=True):
        band.suptitle(names[index], x=0.01, ha="left")
        strips = sensor_strips(front, results.recordings[index], clock) if front and series else []
        if over_time:
            panels = band.subplots(len(strips) + 1, sharex=True, squeeze=False)[:, 0]
            course = decisions.courses[index] if decisions.courses else None
            draw_course(panels[-1], results, spans[index], course, decisions, clock)
            for strip, axes in zip(strips, panels, strict=False):
                strip(axes)
            continue
        row = spans[index][0] if series else index
        boxes = decisions.boxes[row] if decisions.boxes else []
        seen, scores = (band, None) if decisions.boxes else band.subfigures(1, 2, width_ratios=(2, 1))
        if series:
            panels = seen.subplots(len(strips), sharex=True, squeeze=False)[:, 0]
            for strip, axes in zip(strips, panels, strict=True):
                strip(axes)
            panels[-1].set_xlabel(clock.unit)
        elif front:
            draw_frame(seen, results, frames[row], boxes, decisions.are_peaks)
        else:
            draw_sample(seen.subplots(), net, results, row, boxes, decisions.are_peaks)
        if scores:
            draw_bars(scores.subplots(), results, row)
    return figure, len(names)
