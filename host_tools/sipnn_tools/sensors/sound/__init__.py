"""Front ends for a microphone: `--audio`."""

from sipnn_tools.samples import Slot
from sipnn_tools.sensors.front_end import FrontEnd, SensorOptions
from sipnn_tools.sensors.sound import mel, micro

PRESETS = (*micro.HOPS, *mel.PRESETS)


def front_end(options: SensorOptions, slot: Slot | None) -> FrontEnd:
    return (micro.front_end if options.audio in micro.HOPS else mel.front_end)(options, slot)


def front_end_alone(options: SensorOptions) -> FrontEnd:
    """Without a model. A run gives one frame, and a recording's first whole frame starts where it does."""
    return front_end(options, None)
