"""What a pair carries for the board's decisions. `sipnn.settings` reads it there."""

import math
from typing import Any

from sipnn_tools.read.result import WakeWord
from sipnn_tools.sensors.front_end import FrontEnd

_ESPHOME_IGNORES = 74  # frames, after a start or a detection
_STREAM_PAUSE = 0.75  # seconds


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
    if streams and front.seconds_a_run:
        pause = max(pause, int(_STREAM_PAUSE / front.seconds_a_run))
    return {"trigger": {"pause": pause, "filling": filling}} if pause else {}
