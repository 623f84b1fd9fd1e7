"""What a sensor gave, and what the model sees of it."""

from collections.abc import Callable, Sequence
from functools import partial

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import SubFigure
from matplotlib.patches import Rectangle

from sipnn_tools.board.run import Results
from sipnn_tools.decisions.deciding import Box
from sipnn_tools.decisions.drawing.boxes import draw_boxes
from sipnn_tools.decisions.timing import Clock
from sipnn_tools.errors import SipnnError
from sipnn_tools.host_runtime.net import HostNet, real_values
from sipnn_tools.recordings.model_inputs import model_inputs
from sipnn_tools.samples import Pixels, Slot
from sipnn_tools.samples.model import Array
from sipnn_tools.sensors.camera import Camera
from sipnn_tools.sensors.front_end import FrontEnd, Recording
from sipnn_tools.sensors.motion.front import Features, Motion
from sipnn_tools.sensors.motion.series import NUMPY_TYPES
from sipnn_tools.sensors.motion.statistics import results_of
from sipnn_tools.sensors.sound.base import Sound

Strip = Callable[[Axes], None]

_MOST_LINES = 9
_MOST_POINTS = 4000


def sensor_strips(front: FrontEnd, recording: Recording, clock: Clock) -> list[Strip]:
    """Panels that share the axis of time."""
    end = len(recording.runs) * clock.a_run
    raw = np.frombuffer(b"".join(recording.runs), NUMPY_TYPES[front.dtype])
    (windows,) = model_inputs(front, [recording])
    if isinstance(front, Sound):
        given = partial(_series, raw[:, None], end, f"the microphone's {front.dtype} samples")
        new = _newest(windows, front.frames, front.stride, front.time_last)
        return [given, partial(_series if new.shape[1] == 1 else _map, new, end, _sees(new))]
    assert isinstance(front, Motion)
    given = partial(_series, raw.reshape(-1, front.axes.channels), end, f"the sensor's {front.dtype} values")
    if isinstance(front, Features):
        return [given, partial(_features, front, windows.reshape(len(windows), -1), end)]
    new = _newest(windows, front.axes.steps, front.stride, front.axes.channels_first)
    return [given, partial(_series, new, end, _sees(new))]


def draw_frame(band: SubFigure, results: Results, frame: bytes, boxes: Sequence[Box], peaks: bool) -> None:
    camera = results.front
    assert isinstance(camera, Camera)
    left, top, width, height = camera.crop
    whole, seen = band.subplots(1, 2, width_ratios=(camera.width / camera.height, width / height))
    whole.imshow(camera.picture(frame), extent=(0, camera.width, camera.height, 0), interpolation="nearest")
    whole.add_patch(Rectangle((left, top), width, height, fill=False, color="white", linestyle="--"))
    whole.set_title(f"the frame: {camera.width}x{camera.height} {camera.dtype}")
    draw_boxes(whole, results, boxes, peaks)
    values = model_inputs(camera, [Recording("", [frame])])[0][0]
    mean, std = Pixels(camera.options.mean, camera.options.std).per_channel(camera.slot)
    _picture(seen, camera.slot, values, (values * std + mean) / 255)
    draw_boxes(seen, results, boxes, peaks, (left, top), camera.slot.picture()[1] / width)


def draw_sample(
    axes: Axes, net: HostNet, results: Results, row: int, boxes: Sequence[Box], peaks: bool
) -> None:
    """The first input, after it was rounded and clipped to its bytes."""
    assert results.samples
    tensor, slot = net.net.inputs[0], net.slots()[0]
    values = real_values(tensor, net.encode(results.samples[row])[0]).reshape(slot.shape)
    table = np.atleast_2d(values.squeeze())
    if _is_picture(slot, results.samples.pictures or bool(boxes)):
        ends = np.array([np.nanmin(values), np.nanmax(values)])
        if tensor.dtype == "uint8":  # so that a picture that is too dark looks it
            ends = np.multiply(np.subtract([[0], [255]], tensor.zero_point), tensor.scale)
        _picture(axes, slot, values, (values - ends.min()) / (np.ptp(ends) or 1))
        draw_boxes(axes, results, boxes, peaks)
        return
    table = table.reshape(len(table), -1)
    table = table.T if len(table) < table.shape[1] else table
    _series(table, len(table), _sees(table), axes)


def _is_picture(slot: Slot, known: bool) -> bool:
    try:
        height, width, channels, _ = slot.picture()
    except SipnnError:
        return False
    return known or channels > 1 or max(height, width) < 3 * min(height, width)


def _picture(axes: Axes, slot: Slot, values: Array, shares: Array) -> None:
    height, width, channels, first = slot.picture()
    pixels = (shares.reshape(channels, -1).T if first else shares).reshape(height, width, channels)
    rgb = np.nan_to_num(pixels[..., :3] * np.ones(3)).clip(0, 1)
    axes.imshow(rgb, extent=(0, width, height, 0), interpolation="nearest")
    axes.set_title(f"the model sees {width}x{height},\nfrom {values.min():.3g} to {values.max():.3g}")


def _newest(windows: Array, steps: int, stride: int, time_last: bool) -> Array:
    """The time steps that each run added to the window, as [steps, values]."""
    runs = len(windows)
    table = windows.reshape(runs, -1, steps).swapaxes(1, 2) if time_last else windows.reshape(runs, steps, -1)
    return table[:, -stride:].reshape(runs * stride, -1)


def _sees(table: Array) -> str:
    return f"what the model sees, from {table.min():.4g} to {table.max():.4g}"


def _series(table: Array, end: float, title: str, axes: Axes) -> None:
    steps, channels = table.shape
    if channels > _MOST_LINES:
        _map(table, end, title, axes)
        return
    times = np.arange(1, steps + 1) * (end / steps)
    if steps > _MOST_POINTS:  # the lowest and highest of each stretch, so that no peak is lost
        starts = np.linspace(0, steps, _MOST_POINTS // 2, endpoint=False).astype(int)
        ends = [each.reduceat(table, starts) for each in (np.minimum, np.maximum)]
        times, table = times[starts].repeat(2), np.stack(ends, 1).reshape(-1, channels)
    lines = axes.plot(times, table, linewidth=0.8)
    if channels > 1:
        names = [f"channel {index}" for index in range(channels)]
        axes.legend(lines, names, loc="upper left", bbox_to_anchor=(1, 1), labelspacing=0.15, fontsize=8)
    axes.set(title=title, xlim=(0, end))


def _map(table: Array, end: float, title: str, axes: Axes) -> None:
    axes.imshow(table.T, "magma", aspect="auto", origin="lower", extent=(0, end, 0, table.shape[1]))
    axes.set_title(title)


def _features(front: Features, table: Array, end: float, axes: Axes) -> None:
    """Features differ in their units, so each has a scale of its own."""
    names = front.options.features
    counts = np.array([results_of([name]) for name in names]) * front.axes.channels
    if len(table) == 1:
        sizes = np.maximum.reduceat(np.abs(table[0]), counts.cumsum() - counts).repeat(counts)
        shares, title = table / np.where(sizes, sizes, 1), "each kind on its own scale"
    else:
        spans = np.ptp(table, 0)
        shares, title = (table - table.min(0)) / np.where(spans, spans, 1), "each from its least to its most"
    _map(shares, end, f"what the model sees: {table.shape[1]} features, {title}", axes)
    axes.set_yticks(counts.cumsum() - counts / 2, names, fontsize=7)
