"""What `--detector` says of a model's first output, checked against what the model really gives."""

import math
from collections.abc import Callable
from dataclasses import dataclass, field, replace

import numpy as np
from numpy.typing import ArrayLike

from sipnn.detector import HEADS
from sipnn.kernels.detect import ONE as MOST_CANDIDATES
from sipnn_tools.errors import SipnnError
from sipnn_tools.graph.model import Graph, Port
from sipnn_tools.graph.ops import Floats
from sipnn_tools.samples import Slot

_UNITS = ("pixels", "fractions")
_OTHER_TASKS = ("classify", "obb", "pose", "segment")  # as Ultralytics writes them into the metadata
_COARSEST_SCORES = 1 / 16
_SLACK = 0.05  # by which rounding may take a probability beyond 0 or 1


@dataclass(frozen=True)
class Head:
    name: str
    grid: tuple[int, int]  # columns and rows; a list of candidates is one row
    extent: tuple[int, int]  # the model's input, in the units of its coordinates
    classes: int
    fields_first: bool
    contents: str  # what was found, for the report
    background: bool = False  # class 0 is
    anchors: list[float] = field(default_factory=list)


def find_head(
    detector: str | None, anchors: ArrayLike | None, graph: Graph, slot: Slot, output: Callable[[], Floats]
) -> Head | None:
    """`output` runs the original model on any picture."""
    name, _, units = (part.strip() for part in (detector or "").lower().partition(":"))
    if anchors is not None and name != "yolo-v2":
        raise SipnnError(
            "--anchors goes with --detector yolo-v2. The other heads have theirs inside, or none."
        )
    if detector is None:
        return None
    if name not in HEADS or (units and (units not in _UNITS or name in HEADS[:2])):
        raise SipnnError(
            f"--detector {detector!r} is not one of {', '.join(HEADS)}. "
            "The last two may end in :pixels or :fractions."
        )
    if (task := graph.metadata.get("task")) in _OTHER_TASKS:
        raise SipnnError(
            f"the model's file says that its task is {task!r}, so its output holds other things than boxes "
            "and their scores. --detector takes a model that was trained to detect."
        )
    port, (height, width, _, _) = graph.outputs[0], slot.picture()
    values = np.reshape(output(), port.shape[1:] if port.shape[0] == 1 else port.shape)
    if name == "fomo":
        head = _heat_map(port, values, width / height)
    elif name == "yolo-v2":
        head = _grid(port, values, width / height, anchors)
    else:
        head = _list(name, units, port, values, (width, height))
    if (count := math.prod(head.grid) * max(1, len(head.anchors) // 2)) > MOST_CANDIDATES:
        raise SipnnError(
            f"{_described(port)}, so {count:,} candidates, and --detector takes {MOST_CANDIDATES:,}. "
            "Export the model for a smaller picture."
        )
    known = graph.quantisation.get(port.tensor)
    if known and name != "yolo-v2" and known.scale > _COARSEST_SCORES:
        raise SipnnError(
            f"output {port.name!r} was quantised in steps of {known.scale:.2g}, which leaves nothing of "
            "scores from 0 to 1. Convert the float model instead, with --calibration."
        )
    if len(graph.outputs) > 1:
        if name == "yolo-v2":
            raise SipnnError(
                f"--detector yolo-v2 reads one grid, but the model has {len(graph.outputs)} outputs. Choose "
                "one with --outputs, or export the model with its own decoding, for --detector yolo-v5."
            )
        return replace(head, contents=f"{head.contents}; a Detector reads no other output")
    return head


def _heat_map(port: Port, values: Floats, proportions: float) -> Head:
    cells, first = _channels_last(port, values, proportions)
    if not _are_probabilities(cells):
        raise SipnnError(
            f"--detector fomo takes probabilities, but output {port.name!r} goes from {cells.min():.3g} to "
            f"{cells.max():.3g}. Export the model with its softmax or sigmoid."
        )
    rows, columns, classes = cells.shape
    background = classes > 1 and bool(np.abs(cells.sum(2) - 1).max() < _SLACK)
    note = f"a heat map of {columns}x{rows} cells and {_classes(classes)}, "
    note += "of which the first is the background" if background else "with no background class"
    return Head("fomo", (columns, rows), (columns, rows), classes, first, note, background)


def _grid(port: Port, values: Floats, proportions: float, anchors: ArrayLike | None) -> Head:
    sizes = np.ravel([] if anchors is None else anchors).astype(float)
    if not (len(sizes) and len(sizes) % 2 == 0 and np.isfinite(sizes).all() and sizes.min() > 0):
        raise SipnnError(
            "--detector yolo-v2 needs the --anchors that the model was trained with, as its file does not "
            "hold them: a width and a height above 0 for each, in cells of the grid, as in 1.1,1.2,3.4,4.4."
        )
    count = len(sizes) // 2
    if values.ndim == 4:
        cells, first = _anchors_joined(port, values, count), False
    else:
        cells, first = _channels_last(port, values, proportions)
    rows, columns, channels = cells.shape
    if channels % count or channels // count < 6:
        raise SipnnError(
            f"{_described(port)}. Its {channels} channels cannot be {count} anchors, each with x, y, width, "
            "height, objectness and a score for each class."
        )
    if sizes.max() > 2 * max(rows, columns):
        raise SipnnError(
            f"--anchors are in cells, and {sizes.max():g} is far larger than the grid of {columns}x{rows}. "
            "If they are in pixels, divide them by the pixels of a cell."
        )
    classes = channels // count - 5
    note = f"a grid of {columns}x{rows} cells, with {count} anchors (taken to be in cells) and "
    note += _classes(classes)
    return Head("yolo-v2", (columns, rows), (columns, rows), classes, first, note, anchors=sizes.tolist())


def _anchors_joined(port: Port, values: Floats, count: int) -> Floats:
    """Keras models give the anchors an axis of their own."""
    if values.shape[2] != count or values.shape[0] == count or port.layout.startswith("C"):
        raise SipnnError(
            f"{_described(port)}, which does not show rows, columns, {count} anchors and their values, in "
            "that order. Check --anchors, or choose the last convolution's result with --outputs."
        )
    return values.reshape(*values.shape[:2], -1)


def _list(name: str, units: str, port: Port, values: Floats, size: tuple[int, int]) -> Head:
    """v5 has a row for each candidate, and v8 a column. Some exporters turn v8 round."""
    class_0 = 5 if name == "yolo-v5" else 4
    table = values if values.ndim == 2 else values.squeeze()
    if table.ndim != 2:
        raise SipnnError(
            f"{_described(port)}, but {name} has two axes: candidates, and their boxes and scores."
            + " For a grid with anchors, use yolo-v2." * (table.ndim > 2)
        )
    cells = sum(math.ceil(size[0] / stride) * math.ceil(size[1] / stride) for stride in (8, 16, 32))
    usual = [length in (cells, 3 * cells) for length in table.shape]  # as a number of candidates
    first = usual[1] if sum(usual) == 1 else table.shape[0] < table.shape[1]
    if table.shape[0] == table.shape[1]:
        first = name == "yolo-v8"
    rows = table.T if first else table
    if len(rows) == 3 * cells if name == "yolo-v8" else first:
        other = "yolo-v5" if name == "yolo-v8" else "yolo-v8"
        raise SipnnError(f"{_described(port)}, as the head of {other} has. Use --detector {other}.")
    if rows.shape[1] <= class_0 or not _are_probabilities(rows[:, 4:]):
        raise SipnnError(
            f"{_described(port)}, but it does not hold four numbers for each box and then "
            f"{'an objectness and ' * (class_0 == 5)}scores from 0 to 1. Export the model for detection "
            "alone, with its own decoding and without suppression."
        )
    if _are_corners(rows[:, :2], rows[:, 2:4]):
        raise SipnnError(
            f"output {port.name!r} seems to hold the corners of boxes, but {name} has their centres and "
            "sizes. Export the model without suppression, and not end to end."
        )
    units = units or _units(name, port, rows[:, :4], size)
    classes = rows.shape[1] - class_0
    note = f"a list of {len(rows):,} boxes in {units} of the input, with {_classes(classes)}"
    return Head(name, (len(rows), 1), size if units == "pixels" else (1, 1), classes, first, note)


def _are_corners(first: Floats, second: Floats) -> bool:
    """A far corner lies beyond the near one, and moves with it. A size does not move with its centre."""
    return bool((second > first).mean() > 0.9 and ((second - first).var(0) < second.var(0)).all())


def _units(name: str, port: Port, boxes: Floats, size: tuple[int, int]) -> str:
    """Whatever the picture, the candidates' centres spread all over it, so their mean is near its middle."""
    middle, sizes = boxes[:, :2].mean(0), boxes[:, 2:]
    if middle.max() < 1 and (sizes.min() < -_SLACK or np.median(sizes) > 1):
        raise SipnnError(
            f"the sizes of the boxes in output {port.name!r} go from {sizes.min():.3g} to {sizes.max():.3g}, "
            "so they seem not to be decoded, as YOLOX's are not by default. Export the model with its own "
            f"decoding. If they are fractions of the input after all, write --detector {name}:fractions."
        )
    for units, whole in zip(_UNITS, (size, (1, 1)), strict=True):
        if np.abs(middle / whole - 0.5).max() < 0.25:
            return units
    raise SipnnError(
        f"the boxes of output {port.name!r} centre on {middle[0]:.3g}, {middle[1]:.3g}, which is not the "
        "middle of the input in pixels or in fractions. If you know which they are, write "
        f"--detector {name}:pixels or {name}:fractions."
    )


def _channels_last(port: Port, values: Floats, proportions: float) -> tuple[Floats, bool]:
    """A map, and whether the model has its channels first. Its grid has about the input's proportions."""
    if values.ndim == 2 and min(values.shape) > 1:
        values = values[..., None]
    orders = {False: values, True: np.moveaxis(values, 0, -1)} if values.ndim == 3 else {}
    misfits = {first: abs(cells.shape[1] - cells.shape[0] * proportions) for first, cells in orders.items()}
    fitting = sorted(
        (first for first in orders if misfits[first] <= max(1, proportions)), key=misfits.__getitem__
    )
    if not fitting:
        raise SipnnError(
            f"{_described(port)}, which does not show a grid of cells in the input's proportions. "
            "For a list of boxes, use --detector yolo-v5 or yolo-v8."
        )
    if len(fitting) > 1 and port.layout:
        fitting = [port.layout == "CHW"]
    elif len(fitting) > 1 and misfits[False] == misfits[True]:
        raise SipnnError(
            f"{_described(port)}, which does not show whether its channels come first or last. Export the "
            "model with its last convolution's own order, or for a picture of another size."
        )
    return orders[fitting[0]], fitting[0]


def _are_probabilities(values: Floats) -> bool:
    return bool(np.all(np.abs(values - 0.5) <= 0.5 + _SLACK))


def _described(port: Port) -> str:
    return f"output {port.name!r} has the shape {list(port.shape)}"


def _classes(count: int) -> str:
    return "1 class" if count == 1 else f"{count} classes"
