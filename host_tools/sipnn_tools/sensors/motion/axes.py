"""Which of a model's axes is time, and which the channels."""

from dataclasses import dataclass, replace

from sipnn_tools.errors import SipnnError
from sipnn_tools.samples import Slot
from sipnn_tools.sensors.front_end import SensorOptions

_FEW_CHANNELS = 16


@dataclass(frozen=True)
class Axes:
    steps: int
    channels: int
    channels_first: bool = False
    doubt: str = ""  # for the user, where the model could be read in another way


def is_flat(slot: Slot) -> bool:
    return sum(length > 1 for length in slot.shape) < 2


def axes_of(slot: Slot, options: SensorOptions) -> Axes:
    best, *others = choices_for(slot, options)
    if options.channels_first and is_flat(slot) and others:
        raise SipnnError(f"{_takes(slot)}, so --channels-first needs --window: the steps of each channel.")
    taken = f"{_takes(slot)}, and is taken for {_worded(best)}"
    if any(each.steps == best.steps for each in others):
        given, other = ("first", "last") if best.channels_first else ("last", "first")
        doubt = (
            f"{taken}, as with --channels-{given}. Otherwise give --channels-{other}. Channels are first "
            "where the model takes all of x, then all of y."
        )
        return replace(best, doubt=doubt)
    if others and is_flat(slot):
        return replace(best, doubt=f"{taken}. If it has more channels, give its time steps with --window.")
    if others:
        return replace(best, doubt=f"{taken}. For {_worded(others[0])}, give --window {others[0].steps}.")
    return best


def choices_for(slot: Slot, options: SensorOptions) -> list[Axes]:
    """Those that the options allow, the likeliest first."""
    choices = _choices(slot)
    if options.window:
        if not (fitting := [each for each in choices if each.steps == options.window]):
            raise SipnnError(
                f"--window is {options.window} steps, but {_takes(slot)}, which is {_worded(choices[0])}."
            )
        choices = fitting
    for flag, values in (("--mean", options.mean), ("--std", options.std)):
        if len(values) > 1:
            if not (fitting := [each for each in choices if each.channels == len(values)]):
                raise SipnnError(
                    f"{flag} has {len(values)} values, but {_takes(slot)}, which is {_worded(choices[0])}. "
                    "Give one value, or one for each channel."
                )
            choices = fitting
    if (first := options.channels_first) is not None:
        if not (fitting := [x for x in choices if x.channels_first == first or 1 in (x.steps, x.channels)]):
            flag = f"--channels-{'first' if first else 'last'}"
            raise SipnnError(f"{_takes(slot)}. As {_worded(choices[0])}, that does not suit {flag}.")
        choices = fitting
    return choices


def _choices(slot: Slot) -> list[Axes]:
    lengths = [length for length in slot.shape if length > 1]
    if len(lengths) > 2:
        raise SipnnError(
            f"{_takes(slot)}, but --raw feeds one axis of time and one of channels. Export the model with a "
            "batch of 1. For images, use --camera."
        )
    # What a convolution takes for its channels.
    shown = {"CW": 1, "CHW": 1, "WC": -1, "HWC": -1}.get(slot.layout)
    channels = slot.shape[shown] if shown else 0
    if len(lengths) < 2:
        if channels and len(slot.shape) == 3:
            return [Axes(slot.size // channels, channels)]
        counts = [count for count in range(1, slot.size + 1) if slot.size % count == 0]
        turned = [Axes(slot.size // count, count, channels_first=True) for count in counts[1:-1]]
        return [*(Axes(slot.size // count, count) for count in counts), *turned]
    last, first = Axes(lengths[0], lengths[1]), Axes(lengths[1], lengths[0], channels_first=True)
    looks_first = first.channels <= _FEW_CHANNELS and first.steps > 2 * _FEW_CHANNELS
    return [first, last] if (shown == 1 if channels > 1 else looks_first) else [last, first]


def _takes(slot: Slot) -> str:
    return f"input {slot.name!r} has the shape {list(slot.shape)}"


def _worded(axes: Axes) -> str:
    return f"{axes.steps} step{'s' * (axes.steps > 1)} of {axes.channels} channel{'s' * (axes.channels > 1)}"
