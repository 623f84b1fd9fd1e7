"""TFLite Micro's audio front end, as microWakeWord and micro_speech set it."""

import numpy as np

from sipnn.kernels._micro import BANDS, FFT_SIZE, FRAME_BYTES, LOGARITHMS_AT, NOISE, WINDOW_SIZE
from sipnn_tools.samples import Slot
from sipnn_tools.sensors.chain import Chain, Feed
from sipnn_tools.sensors.feeding import Integers
from sipnn_tools.sensors.fft import fft_table
from sipnn_tools.sensors.front_end import SensorOptions
from sipnn_tools.sensors.sound.base import Framing, Sound

_RATE = 16000
HOPS = {"micro-wake-word": 160, "micro-speech": 320}
_LOWEST, _HIGHEST = 125, 7500  # Hz
_STRENGTH, _OFFSET, _GAIN_BITS = 0.95, 80, 21
# Models take 0 to 26 in 255 steps, and on a board 666 of the front end's units make 256 of those.
FEATURE_SCALE = 26 / 255 * 256 / 666
_LONGEST_STEP, _SHORTEST_CLIP = _RATE // 10, _RATE // 2  # samples that a model takes in a run
_BANDS_WORK, _GAIN_WORK = 30000, 4000


def front_end(options: SensorOptions, slot: Slot | None) -> Sound:
    return _Micro(options, slot, Framing(_RATE, WINDOW_SIZE, HOPS[str(options.audio)], BANDS))


class _Micro(Sound):
    """Frames fall where the original's do, and are grouped into the same runs. Scores depend on both."""

    def __init__(self, options: SensorOptions, slot: Slot | None, framing: Framing) -> None:
        super().__init__(options, slot, framing)
        self.takes_clips = not options.stride and self.shape[0] >= _SHORTEST_CLIP
        if self.takes_clips:
            self.shape = (self.shape[0] + framing.overlap + -framing.overlap % framing.hop,)
            self.seconds_a_run = self.shape[0] / _RATE

    @property
    def history(self) -> int:
        size, overlap = self.shape[0], self.framing.overlap
        if self.takes_clips or self.alone:
            return overlap * self.alone
        streams = self.stride == self.frames and size <= _LONGEST_STEP
        return overlap + -overlap % (size if streams else self.framing.hop)

    def describe(self) -> str:
        square = self.frames == BANDS and BANDS in self.slot.shape
        return super().describe() + f"; of the model's two axes of {BANDS}, the first gets time" * square

    def add_layers(self, chain: Chain, feed: Feed) -> None:
        frames, hop = self.stride, self.framing.hop
        samples = self.samples(chain)
        noise = chain.new_state(FRAME_BYTES - 4 * NOISE)
        inputs = [samples, chain.recall("noise so far", noise)]
        ids, shape = [hop, -(-self.history // hop)], (frames, 1, FRAME_BYTES)
        bands = chain.add(
            "QMicroBands", "bands", inputs, shape, ids, _band_weights(), work=frames * _BANDS_WORK
        )
        chain.keep("noise kept", noise, bands, (frames - 1) * FRAME_BYTES + 4 * NOISE)
        shape = (frames, 1, 2 * BANDS)
        features = chain.add(
            "QMicroGain", "gain", [bands], shape, (), _gain_weights(), work=frames * _GAIN_WORK
        )
        self.feed(chain, feed, Integers(features, "uint16", frames, BANDS, FEATURE_SCALE))


def _band_weights() -> bytes:
    hann = np.sin(np.pi * (np.arange(WINDOW_SIZE // 2) + 0.5) / WINDOW_SIZE) ** 2
    mels = np.log1p(np.arange(FFT_SIZE // 2) * _RATE / FFT_SIZE / 700)
    edges, apart = np.linspace(np.log1p(_LOWEST / 700), np.log1p(_HIGHEST / 700), BANDS + 2, retstep=True)
    next_edges = edges[np.searchsorted(edges, mels).clip(max=BANDS + 1)]
    slopes = np.rint(4096 * (next_edges - mels) / apart).clip(0, 4096)
    halves = np.concatenate([4 * np.rint(4096 * hann), slopes]).astype("<u2")
    return fft_table(FFT_SIZE) + halves.tobytes() + bytes(np.searchsorted(mels, edges, "right").tolist())


def _gain_weights() -> bytes:
    noises = np.outer(2.0 ** np.arange(32), [1, 1.5]).ravel()[:LOGARITHMS_AT]
    gains = 2**_GAIN_BITS * (noises / 128 + _OFFSET) ** -_STRENGTH
    logarithms = 2**14 * np.log(8 * np.linspace(1, 2, 17))
    return np.rint(np.concatenate([gains, logarithms])).astype("<i4").tobytes()
