"""For a model that takes the samples themselves, such as one with a spectrogram inside it."""

import math
from dataclasses import replace
from typing import Any

from sipnn.kernels._frames import EXPONENT, TAPS
from sipnn.record import IDS
from sipnn_tools.errors import SipnnError
from sipnn_tools.program import Layer, Program
from sipnn_tools.samples import Slot
from sipnn_tools.sensors.chain import Chain, Feed
from sipnn_tools.sensors.feeding import Integers, slide
from sipnn_tools.sensors.front_end import SensorOptions
from sipnn_tools.sensors.sound.base import Framing, Sound
from sipnn_tools.sensors.sound.mel_keys import refusal

FULL_SCALE = 32768
_KEYS = ("convention", "sample_rate", "full_scale")


class Waveform(Sound):
    def __init__(self, options: SensorOptions, slot: Slot | None, keys: dict[str, Any]) -> None:
        if other := next((key for key in keys if key not in _KEYS), None):
            raise refusal(
                f'{other} is set, but convention = "waveform" takes only sample_rate and full_scale.'
            )
        if slot and slot.size not in slot.shape:
            raise SipnnError(
                f"a waveform is one row of samples, but input {slot.name!r} has the shape "
                f"{list(slot.shape)}. If the model takes a spectrogram, give --audio its TOML file."
            )
        super().__init__(options, slot, Framing(keys.get("sample_rate", 16000), 1, 1, 1))
        self._scale = keys.get("full_scale", 1) / FULL_SCALE

    def adapted(self, program: Program) -> Program:
        """Where only spectra read the input, they take int16, which spares a copy as float32."""
        (port,), (digits, exponent) = program.inputs, math.frexp(self._scale)
        readers = {layer.kind for layer in program.layers if port.blob in layer.inputs}
        if readers != {"QSpectrum"} or digits != 0.5:
            return program
        layers = [
            _on_int16(each, exponent - 1) if port.blob in each.inputs else each for each in program.layers
        ]
        return replace(program, layers=layers, inputs=[replace(port, raw_type="int16")])

    def add_layers(self, chain: Chain, feed: Feed) -> None:
        blob = self.samples(chain)
        if not feed.raw_type:
            self.feed(chain, feed, Integers(blob, "int16", self.stride, 1, self._scale))
            return
        if self.stride < self.frames:
            blob = slide(chain, blob, 2 * self.stride, 2 * (self.frames - self.stride))
        chain.add("QReshape", "waveform", [blob], (2 * self.frames,), output=feed.blob)


def _on_int16(layer: Layer, exponent: int) -> Layer:
    own = layer.params[EXPONENT - IDS]
    assert isinstance(own, int)
    ids = {EXPONENT - IDS: own + exponent, TAPS - IDS + 1: 0, TAPS - IDS + 2: 0}  # with no pre-emphasis
    return replace(layer, kind="QPcmSpectrum", params=layer.params | ids)
