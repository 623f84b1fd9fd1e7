"""Front ends for a microphone: `--audio`."""

from importlib import import_module
from types import ModuleType

from sipnn_tools.samples import Slot
from sipnn_tools.sensors.front_end import FrontEnd, SensorOptions

# The module that serves each. `mel` also serves TOML files.
PRESETS = {"micro-wake-word": "micro", "micro-speech": "micro", "mlperf-kws": "mel", "waveform": "mel"}


def front_end(options: SensorOptions, slot: Slot) -> FrontEnd:
    return _module(options).front_end(options, slot)


def front_end_alone(options: SensorOptions) -> FrontEnd:
    """Without a model. A run gives one frame, and a recording's first whole frame starts where it does."""
    return _module(options).front_end(options, None)


def _module(options: SensorOptions) -> ModuleType:
    return import_module(f"{__name__}.{PRESETS.get(options.audio or '', 'mel')}")
