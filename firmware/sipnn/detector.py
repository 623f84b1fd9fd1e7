"""Things in a picture, from a model that was converted with --detector.

find = sipnn.Detector(net)
net.run(frame)
for box in find():
    print(box.x, box.y, box.score)
"""

import math
from array import array

from .errors import require
from .kernels.detect import (
    BOX_SIZE,
    BOXES_AT,
    HEAT_MAP,
    LOG_ANCHORS,
    ONE,
    SIGMOIDS,
    V2,
    V8,
    detect,
)
from .language import const
from .settings import stored_settings
from .shapes import count_of

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from .net import Net
    from .tensor import Tensor

HEADS = ("fomo", "yolo-v2", "yolo-v5", "yolo-v8")  # as the kernel numbers them
_QUEUED = const(64)  # candidates, from one pass over the output
_MOST_BOXES = const(100)


def _field(place: int) -> "Any":
    return property(lambda box: box._job[box._at + place])


class Box:
    """In the frame's pixels. `x` and `y` are its centre, and `index` its class. The next call changes it."""

    left = _field(0)
    top = _field(1)
    width = _field(2)
    height = _field(3)
    x = _field(4)
    y = _field(5)
    index = _field(6)

    def __init__(self, job: memoryview, at: int) -> None:
        self._job, self._at = job, at

    @property
    def score(self) -> float:
        return self._job[self._at + 7] / ONE

    def __repr__(self) -> str:
        values = self.index, self.score, self.left, self.top, self.width, self.height
        return "Box(index=%d, score=%.2f, left=%d, top=%d, width=%d, height=%d)" % values


class Detector:
    """Call it after a run. It returns up to `most` boxes whose scores pass the threshold, the best first.

    A box is left out if it shares more than `overlap` of their joint area with a better one of its class.
    """

    def __init__(self, net: "Net", threshold: float = 0.5, overlap: float = 0.45, most: int = 10) -> None:
        stored = stored_settings(net, "detector")
        if not stored:
            raise ValueError("a Detector needs a model that was converted with --detector")
        for name, value in (("threshold", threshold), ("overlap", overlap)):
            if not (isinstance(value, (int, float)) and 0 <= value <= 1):
                raise ValueError("%s is a number from 0 to 1, not %r" % (name, value))
        if not (isinstance(most, int) and 0 < most <= _MOST_BOXES):
            raise ValueError("most is a whole number from 1 to %d, not %r" % (_MOST_BOXES, most))
        self._data = net.outputs[0].data
        try:
            self._job = _job(net.outputs[0], stored, [int(threshold * ONE), int(overlap * 1024)], most)
        except (ArithmeticError, LookupError, TypeError, ValueError):
            require(False)
        boxes = tuple([Box(self._job, at) for at in range(self._job[BOXES_AT], len(self._job), BOX_SIZE)])
        self._firsts = [boxes[:count] for count in range(len(boxes) + 1)]  # so that a call allocates nothing

    def __call__(self) -> "tuple[Box, ...]":
        return self._firsts[detect(self._job, self._data)]


def _job(output: "Tensor", stored: "dict[str, Any]", limits: list[int], most: int) -> memoryview:
    """The kernel checks no bounds, so the settings must be shown to describe this very tensor."""
    head, (columns, rows) = HEADS.index(stored["head"]), stored["grid"]
    anchors, classes, background = stored["log_anchors"], stored["classes"], stored["background"]
    count, cells = len(anchors) // 2 if head == V2 else 1, columns * rows
    class_0 = 0 if head == HEAT_MAP else 4 if head == V8 else 5
    fields = class_0 + classes
    require(min(columns, rows, count) > 0 and 0 <= background < classes and cells * count <= ONE)
    require(cells * count * fields == count_of(output.shape))
    most = min(most, cells * count)
    queued = min(_QUEUED, cells * count)
    scales, scales_at = _scales(output), LOG_ANCHORS + len(anchors)
    queue_at = scales_at + len(scales)

    job = [head, len(scales) // 3, scales_at, cells, columns, count]
    # A board holds some outputs with their first axis last.
    job += [1, cells] if stored["fields_first"] != (output._planes > 1) else [count * fields, 1]
    job += [fields, class_0, class_0 + background] + limits + [most, queued, queue_at, queue_at + queued]
    width, height = stored["extent"]
    require(0 < min(width, height) <= max(width, height) <= 4096 and len(stored["area"]) == 4)
    drops = [3 + math.frexp(width)[1], 3 + math.frexp(height)[1]]
    job += drops + [width << 16 >> drops[0], height << 16 >> drops[1]] + stored["area"]
    small = 1 << 30  # exp(-x). In integers, every board gets the same table
    for _ in range(SIGMOIDS):
        job.append((ONE << 30) // ((1 << 30) + small))
        small = small * 947573834 >> 30
    whole = array("i", job + anchors + scales)
    whole.extend(array("i", bytes(4 * (queued + BOX_SIZE * most))))
    return memoryview(whole)


def _scales(output: "Tensor") -> list[int]:
    if output.dtype == "float32":
        return []
    pairs = (
        zip(output.scale, output.zero_point)  # type: ignore[arg-type]
        if isinstance(output.scale, tuple)
        else [(output.scale, output.zero_point)]
    )
    numbers = []
    for scale, zero_point in pairs:
        fraction, exponent = math.frexp(scale)
        require(exponent <= 5)
        numbers += [int(fraction * (1 << 21)), zero_point, min(5 - exponent, 30)]
    return numbers
