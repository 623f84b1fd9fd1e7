"""Which of a model's axes is time, and which the channels."""

from dataclasses import dataclass

from sipnn_tools.errors import SipnnError
from sipnn_tools.samples import Slot
from sipnn_tools.sensors.front_end import SensorOptions

_FEW_CHANNELS = 16


@dataclass(frozen=True)
class Axes:
    steps: int
    channels: int
    channels_first: bool = False
    certain: bool = True  # or else --window can say otherwise


def axes_of(slot: Slot, options: SensorOptions) -> Axes:
    choices = _choices(slot)
    takes = f"input {slot.name!r} has the shape {list(slot.shape)}"
    if options.window:
        if not (fitting := [each for each in choices if each.steps == options.window]):
            raise SipnnError(
                f"--window is {options.window} steps, but {takes}, which is {_worded(choices[0])}."
            )
        choices = fitting
    for flag, values in (("--mean", options.mean), ("--std", options.std)):
        if len(values) > 1:
            if not (fitting := [each for each in choices if each.channels == len(values)]):
                raise SipnnError(
                    f"{flag} has {len(values)} values, but {takes}, which is {_worded(choices[0])}. "
                    "Give one value, or one for each channel."
                )
            choices = fitting
    return Axes(choices[0].steps, choices[0].channels, choices[0].channels_first, len(choices) == 1)


def _choices(slot: Slot) -> list[Axes]:
    """The likeliest first."""
    lengths = [length for length in slot.shape if length > 1]
    if len(lengths) > 2:
        raise SipnnError(
            f"input {slot.name!r} has the shape {list(slot.shape)}, but --raw feeds one axis of time and one "
            "of channels. Export the model with a batch of 1. For images, use --camera."
        )
    # What a convolution takes for its channels.
    shown = {"CW": 1, "CHW": 1, "WC": -1, "HWC": -1}.get(slot.layout)
    channels = slot.shape[shown] if shown else 0
    if len(lengths) < 2:
        if channels and len(slot.shape) == 3:
            return [Axes(slot.size // channels, channels)]
        counts = (count for count in range(1, slot.size + 1) if slot.size % count == 0)
        return [Axes(slot.size // count, count) for count in counts]
    last, first = Axes(lengths[0], lengths[1]), Axes(lengths[1], lengths[0], channels_first=True)
    if channels > 1:
        return [first if shown == 1 else last]
    looks_first = first.channels <= _FEW_CHANNELS and first.steps > 2 * _FEW_CHANNELS
    return [first, last] if looks_first else [last, first]


def _worded(axes: Axes) -> str:
    return f"{axes.steps} steps of {axes.channels} channel{'s' * (axes.channels > 1)}"
