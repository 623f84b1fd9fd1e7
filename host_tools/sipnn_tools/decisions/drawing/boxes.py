"""A detector's boxes and peaks, on a picture."""

import io
from collections.abc import Sequence
from pathlib import Path

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Rectangle

from sipnn_tools.board.run import Results
from sipnn_tools.decisions.deciding import Box, Decisions, label_of, net_of
from sipnn_tools.decisions.drawing.style import drawing
from sipnn_tools.progress import quiet
from sipnn_tools.samples.images import read_pictures
from sipnn_tools.sensors.camera import Camera

_COLOURS = ("lime", "yellow", "cyan", "orange", "violet", "lightpink")
_INCHES = 6  # of a photo's longer side, which sets the size of the lines and letters on it
_LEAST_PIXELS, _MOST_PIXELS = 480, 4096


def draw_boxes(
    axes: Axes,
    results: Results,
    boxes: Sequence[Box],
    peaks: bool,
    origin: tuple[float, float] = (0, 0),
    scale: float = 1,
) -> None:
    """The picture's corner is at `origin` in the boxes' pixels, each of which is `scale` of its own."""
    for box in reversed(boxes):
        colour = _COLOURS[box.index % len(_COLOURS)]
        corner = (box.left - origin[0]) * scale, (box.top - origin[1]) * scale
        axes.add_patch(
            Rectangle(corner, box.width * scale, box.height * scale, fill=False, color=colour, lw=2)
        )
        # A label runs towards the middle, and goes inside at the top, so that it stays in the picture.
        leftwards = corner[0] > sum(axes.get_xlim()) / 2
        above = peaks and corner[1] >= 1  # a peak's cell is too small to write in
        axes.annotate(
            f"{'class ' * (not results.labels)}{label_of(box.index, results)}: {box.score:.2f}",
            (corner[0] + leftwards * box.width * scale, corner[1]),
            (-1 if leftwards else 1, 3 if above else -2),
            textcoords="offset points",
            ha="right" if leftwards else "left",
            va="bottom" if above else "top",
            fontsize=8,
            bbox={"color": colour, "pad": 1},
            annotation_clip=False,
            in_layout=False,
        )


def photo_with_boxes(
    path: Path, results: Results, decisions: Decisions, kind: str
) -> tuple[bytes, list[str]]:
    """The whole photo, as a file of that `kind`, and notes. A dashed line marks what the model saw."""
    (photo,), _ = read_pictures(path, lambda image: image.convert("RGB"), False, quiet, None)
    camera = results.front if isinstance(results.front, Camera) else None
    with net_of(results) as net:
        left, top, width, height = camera.crop if camera else (0, 0, *net.slots()[0].picture()[1::-1])
    scale = min(photo.width / width, photo.height / height)
    corner = (photo.width - width * scale) / 2, (photo.height - height * scale) / 2
    origin = left - corner[0] / scale, top - corner[1] / scale
    longest, saved = max(photo.size), io.BytesIO()
    zoom = min(-(-_LEAST_PIXELS // longest), _MOST_PIXELS / longest)
    dpi = longest * zoom / _INCHES
    with drawing() as notes:
        figure = Figure(((photo.width * zoom + 0.01) / dpi, (photo.height * zoom + 0.01) / dpi), dpi)
        axes = figure.add_axes((0, 0, 1, 1))
        axes.set_axis_off()
        axes.imshow(photo, extent=(0, photo.width, photo.height, 0), aspect="auto")
        if max(corner) >= 1:
            axes.add_patch(
                Rectangle(corner, width * scale, height * scale, fill=False, color="white", ls="--")
            )
        draw_boxes(axes, results, decisions.boxes[0], decisions.are_peaks, origin, scale)
        figure.savefig(saved, format=kind)
    return saved.getvalue(), notes
