"""What a pair carries for the board's decisions. `sipnn.settings` reads it there."""

import math
from typing import Any

from sipnn.settings import DETECTOR
from sipnn_tools.decisions.heads import Head
from sipnn_tools.errors import SipnnError
from sipnn_tools.read.result import WakeWord
from sipnn_tools.samples import Slot
from sipnn_tools.sensors.front_end import FrontEnd

_ESPHOME_IGNORES = 74  # frames, after a start or a detection
_STREAM_PAUSE = 0.75  # seconds
_LONGEST_SIDE = 4096


def trigger_settings(wake_word: WakeWord | None, front: FrontEnd | None, streams: bool) -> dict[str, Any]:
    if wake_word:
        pause = math.ceil(_ESPHOME_IGNORES / wake_word.frames_a_run) - 1
        stated = {"threshold": wake_word.cutoff, "smoothing": wake_word.sliding_window}
        # ESPHome divides the output by 255, though the model's own scale is 1 / 256.
        return {"trigger": stated | {"pause": pause, "settle": pause, "gain": 256 / 255}}
    if front is None:
        return {}
    # An event stays in the window for that long, and should fire once.
    pause = filling = front.runs_to_fill - 1
    if filling and front.seconds_a_run:
        pause += math.ceil(filling / 2)  # and a sound has a length of its own
    if streams and front.seconds_a_run:
        pause = max(pause, int(_STREAM_PAUSE / front.seconds_a_run))
    return {"trigger": {"pause": pause, "filling": filling}} if pause else {}


def detector_settings(head: Head, slot: Slot, front: FrontEnd | None) -> dict[str, Any]:
    height, width, _, _ = slot.picture()
    area = getattr(front, "crop", (0, 0, width, height))  # where the model's input lies in a camera's frame
    if max(width, height, *area) > _LONGEST_SIDE:
        raise SipnnError(f"--detector takes pictures of up to {_LONGEST_SIDE:,} pixels a side.")
    return {
        DETECTOR: {
            "head": head.name,
            "grid": head.grid,
            "extent": head.extent,
            "classes": head.classes,
            "background": int(head.background),
            "fields_first": head.fields_first,
            "log_anchors": [round(65536 * math.log(each)) for each in head.anchors],
            "area": [round(16 * each) for each in area],
        }
    }
