"""From the scores of one run after another to "it has just happened".

heard = sipnn.Trigger(net)
while True:
    microphone.readinto(net.inputs[0].data)
    net.run()
    if heard():
        print(heard.label)
"""

import math
from array import array

from .errors import require
from .language import const
from .settings import stored_settings
from .shapes import count_of

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Sequence
    from typing import Any

    from .net import Net

_MOST_SUM = const(1 << 29)  # sums beyond it would allocate
_MOST_SMOOTHING = const(255)
_IDLE_LABELS = ("background", "background_noise", "idle", "noise", "silence", "unknown")


class Trigger:
    """Call it after each run. It returns whether the best class's mean score has passed the threshold.

    smoothing: how many runs the mean is over.
    pause: how many runs after it fires cannot fire it again.
    ignore: the labels or numbers of classes that never fire it.
    What is left out comes from the model. `index`, `label` and `score` describe the last call's best class.
    """

    def __init__(
        self,
        net: "Net",
        threshold: float | None = None,
        smoothing: int | None = None,
        pause: int | None = None,
        ignore: "Sequence[int | str] | int | str | None" = None,
    ) -> None:
        stored = stored_settings(net, "trigger")
        scores: Any = net.outputs[0]
        count = count_of(scores.shape)
        if count != max(scores.shape):
            raise ValueError("a Trigger needs a list of scores, not the shape %s" % (scores.shape,))
        runs = _runs("smoothing", stored.get("smoothing", 1) if smoothing is None else smoothing, 1)
        if runs > _MOST_SMOOTHING:
            raise ValueError("smoothing is at most %d runs, not %d" % (_MOST_SMOOTHING, runs))
        # It waits at least until the mean is of new scores only.
        self._pause = max(runs - 1, _runs("pause", stored.get("pause", 0) if pause is None else pause, 0))
        filling, settle, gain = stored.get("filling", 0), stored.get("settle", 0), stored.get("gain", 1)
        require(
            isinstance(filling, int)
            and isinstance(settle, int)
            and isinstance(gain, (int, float))
            and 0.5 < gain < 2
        )
        self._settle = max(runs - 1 + filling, settle)
        expects_shares = threshold is None and "threshold" not in stored
        threshold = stored.get("threshold", 0.8) if threshold is None else threshold
        if not (isinstance(threshold, (int, float)) and -1e30 < threshold < 1e30):
            raise ValueError("threshold must be a finite number, not %r" % (threshold,))

        # Scores are whole numbers of `step` here, as a float would allocate.
        self._gains: Any = None
        if scores.dtype == "uint8":
            each = isinstance(scores.scale, tuple)
            scales = scores.scale if each else (scores.scale,) * count
            self._zero_points = scores.zero_point if each else (scores.zero_point,) * count
            step = max(scales) / (4096 if each else 1)
            self._gains = [round(scale / step) for scale in scales]
            highest = gain * max([(255 - zero) * scale for zero, scale in zip(self._zero_points, scales)])
            if threshold >= highest and not expects_shares:
                raise ValueError("the scores reach %g at most, and so never pass %g" % (highest, threshold))
        else:
            self._exponent = math.frexp(threshold if count == 1 else max(abs(threshold), 1))[1] - 14
            step = 2.0**self._exponent
        self._net, self._data, self._step = net, scores.data, step * gain / runs
        self.threshold, self._most = threshold, _MOST_SUM // runs
        self._limit = _steps(threshold, self._step)
        self._one = _steps(1.1, self._step) if expects_shares else _MOST_SUM
        self._ignored = _ignored(net, count, ignore)
        self._sums, self._recent = array("i", bytes(4 * count)), array("i", bytes(4 * count * runs))
        self._oldest = self.index = self._waiting = 0
        self.reset()

    def __call__(self) -> bool:
        self.index = 0
        for index in range(len(self._sums)):
            self._add(index)
        if self._waiting:
            self._waiting -= 1
            return False
        total = self._sums[self.index]
        if total > self._one:
            raise ValueError("a score of %g is no probability, so give a threshold" % self.score)
        if total <= self._limit or self._ignored[self.index]:
            return False
        self._waiting = self._pause
        return True

    def reset(self) -> None:
        """Start afresh, as you would after `net.reset()`."""
        self._waiting = self._settle

    @property
    def score(self) -> float:
        return self._sums[self.index] * self._step

    @property
    def label(self) -> str:
        """The class's name, or else its number as text."""
        labels = self._net.labels
        return labels[self.index] if len(labels) == len(self._sums) else str(self.index)

    def _add(self, index: int) -> None:
        if self._gains:
            level = (self._data[index] - self._zero_points[index]) * self._gains[index]
        else:
            level = self._float_level(4 * index)
        self._sums[index] += level - self._recent[self._oldest]
        self._recent[self._oldest] = level
        self._oldest = (self._oldest + 1) % len(self._recent)
        if self._sums[index] > self._sums[self.index]:
            self.index = index

    def _float_level(self, at: int) -> int:
        data = self._data
        field = (data[at + 3] & 127) << 1 | data[at + 2] >> 7
        level = (data[at + 2] | 128) << 16 | data[at + 1] << 8 | data[at]
        if field == 255 and level > 1 << 23:
            return -self._most  # NaN
        field = 155 + self._exponent - field
        level = min(self._most, (level << 5) >> min(max(field, 0), 29))
        return -level if data[at + 3] > 127 else level


def _runs(name: str, value: object, least: int) -> int:
    if not (isinstance(value, int) and least <= value < _MOST_SUM):
        raise ValueError("%s is a whole number of runs from %d up, not %r" % (name, least, value))
    return value


def _steps(value: float, step: float) -> int:
    """Rounded down, though not for a mere error of a board's single floats."""
    return math.floor(min(max(value / step, -_MOST_SUM), _MOST_SUM) + 0.01)


def _ignored(net: "Net", count: int, ignore: "Any") -> bytearray:
    flags = bytearray(count)
    if count == 1 and ignore is None:
        return flags  # the code that reads labels takes 6 KB of heap
    labels = list(net.labels) if len(net.labels) == count else []
    if ignore is None:
        ignore = [label for label in labels if label.lower().strip("_") in _IDLE_LABELS]
    for each in [ignore] if isinstance(ignore, (str, int)) else ignore:
        if each in labels:
            each = labels.index(each)
        elif not (isinstance(each, int) and 0 <= each < count):
            known = ", ".join(labels) or "0 to %d" % (count - 1)
            raise ValueError("cannot ignore %r: the classes are %s" % (each, known))
        flags[each] = 1
    if min(flags):
        raise ValueError("every class is ignored, so nothing could fire; name fewer in `ignore`")
    return flags
