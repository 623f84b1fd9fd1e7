"""Log-mel spectrograms and MFCCs, of a whole clip for each run or of a stream."""

import math

import numpy as np

from sipnn.kernels.qcosine import COSINE_BITS, SUM_BITS
from sipnn.kernels.qlogarithm import LOG_BITS
from sipnn.kernels.qpcmspectrum import EMPHASIS_BITS
from sipnn_tools.graph import ops
from sipnn_tools.samples import Slot
from sipnn_tools.sensors.chain import Chain, Feed
from sipnn_tools.sensors.feeding import Integers, feed_model, slide
from sipnn_tools.sensors.front_end import FrontEnd, SensorOptions
from sipnn_tools.sensors.sound.base import Framing, Sound
from sipnn_tools.sensors.sound.clips import Pcm
from sipnn_tools.sensors.sound.mel_keys import read_keys, refusal
from sipnn_tools.sensors.sound.mel_settings import MelSettings, mel_settings
from sipnn_tools.sensors.sound.mel_tables import bank_of, cepstral_gains, doubling, window_of
from sipnn_tools.sensors.sound.waveform import FULL_SCALE, Waveform
from sipnn_tools.sensors.spectra import pack_spectrum

PRESETS = {
    "mlperf-kws": """
        convention = "tensorflow"
        sample_rate = 16000
        frame_length = 480
        frame_step = 320
        num_mel_bins = 40
        lower_edge_hertz = 20
        upper_edge_hertz = 4000
        n_mfcc = 10
    """,
    "waveform": 'convention = "waveform"',
}
_ROUND_LENGTHS = (1, 2, 4, 10)  # clips last whole seconds, halves, quarters or tenths
_MOST_LEVEL = 0xFFFF


def front_end(options: SensorOptions, slot: Slot | None) -> FrontEnd:
    assert options.audio is not None
    keys = read_keys(PRESETS.get(options.audio, options.audio))
    if keys.get("convention") == "waveform":
        return Waveform(options, slot, keys)
    return Mel(options, slot, mel_settings(keys))


class Mel(Sound):
    """Logarithms are held as levels above their floor, so a window of zeros stands for silence."""

    def __init__(self, options: SensorOptions, slot: Slot | None, settings: MelSettings) -> None:
        self.settings, self._for_training = settings, slot is None
        hop, rate = settings.hop_length, settings.sample_rate
        self._first = (settings.span - settings.win_length) // 2 - settings.lead  # of a clip's first window
        self._earlier = int(settings.preemphasis > 0)  # samples that a frame needs from before its window
        # A stream keeps up to a hop more than it must, so that its frames fall where the library's do.
        least = max(settings.win_length + self._earlier - hop, 0)
        overlap = least + (self._earlier - self._first - least) % hop
        frames = None if slot else _frames_alone(settings)
        framing = Framing(rate, overlap + hop, hop, settings.values, self._earlier - self._first)
        super().__init__(options, Slot("features", (1, frames, settings.values)) if frames else slot, framing)
        if slot and 1 not in (self.frames, settings.values):
            self._settle_time_axis()
        self._early = (
            max(-(self._first // hop), 0) * self.alone
        )  # runs that bring the padding ahead of a clip
        self.runs_to_fill += self._early
        self.streams = self.alone or bool(
            options.stride or options.continuous or (self.frames == 1 and not settings.clip_samples)
        )
        if not self.streams:
            self.shape = (self._clip_samples(),)
            self.seconds_a_run = self.shape[0] / rate

    def add_layers(self, chain: Chain, feed: Feed) -> None:
        settings, rows = self.settings, self.stride
        bands = settings.bands
        blob = self._spectra(chain)
        adds = [settings.log_offset is not None]
        blob = chain.add("QLogarithm", "logarithms", [blob], (rows, bands, 2), adds, work=45 * rows * bands)
        floor = settings.log_offset or settings.amin or 0
        step = doubling(settings) / (1 << LOG_BITS)
        lowest = doubling(settings) * math.log2(floor)
        if settings.follows_peak:
            if rows < self.frames:
                blob = slide(chain, blob, 2 * rows * bands, 2 * (self.frames - rows) * bands)
            rows = self.frames
            reach = (
                _MOST_LEVEL if settings.top_db is None else min(round(settings.top_db / step), _MOST_LEVEL)
            )
            ids = [reach, settings.ref == "max"]
            blob = chain.add("QBelowPeak", "top_db", [blob], (rows, bands, 2), ids, work=18 * rows * bands)
            lowest = -reach * step if settings.ref == "max" else lowest
        if not isinstance(settings.ref, str) and settings.ref != 1:
            lowest -= doubling(settings) * math.log2(max(settings.ref, settings.amin or 0))
        scale, offset = np.full(settings.values, step), np.full(settings.values, lowest)
        if count := settings.n_mfcc:
            cosines = np.rint(np.cos(np.pi / (2 * bands) * np.arange(4 * bands)) * (1 << COSINE_BITS))
            table, work = cosines.astype("<i2").tobytes(), 14 * rows * bands * count
            blob = chain.add("QCosine", "mfcc", [blob], (rows, count, 4), (), table, work=work)
            gains = cepstral_gains(settings)
            scale, offset = gains * scale / (1 << SUM_BITS), gains * offset * bands * (np.arange(count) == 0)
        scale, offset = scale / settings.std, (offset - settings.mean) / settings.std
        values = Integers(blob, "int32" if count else "uint16", rows, settings.values, scale, offset)
        feed_model(chain, feed, values, self.frames, self.time_last)

    @property
    def history(self) -> int:
        return self.framing.overlap if self.streams else 0

    def cut(self, samples: Pcm) -> tuple[Pcm, str]:
        if not self.alone:
            runs, remark = super().cut(samples)
            if self._for_training and not self.streams and len(runs) > 1:
                several = "each whole clip gives a row, so there are more rows than recordings"
                remark = "; ".join(filter(None, [several, remark]))
            return runs, remark
        # After the runs that are dropped, each gives one of the library's frames, and the last its last.
        settings, hop = self.settings, self.framing.hop
        frames = settings.frames_in(len(samples))
        margins = self._early * hop, settings.n_fft + 2 * hop
        padded = np.pad(samples, margins, "reflect" if settings.reflects else "constant")
        return padded[: (self.runs_to_fill - 1 + frames) * hop].reshape(-1, hop), ""

    def describe(self) -> str:
        padded = (
            self.streams
            and not self.alone
            and self.frames > 1
            and (self.settings.lead or self.settings.pad_end)
        )
        return super().describe() + "; frames that training padded hold real sound" * bool(padded)

    def _spectra(self, chain: Chain) -> str:
        """Scaled so that the logarithm's floor is 1."""
        settings, whole = self.settings, not self.streams
        floor = settings.log_offset or settings.amin or 0
        window = window_of(settings) * settings.full_scale / FULL_SCALE / floor ** (1 / settings.power)
        bank = bank_of(settings)
        loudest = (2 * FULL_SCALE * np.abs(window).sum()) ** settings.power  # pre-emphasis may double it
        if loudest * (1 if bank is None else bank.sum(1).max()) > np.finfo(np.float32).max.item():
            raise refusal(
                f"the logarithm's floor of {floor:g} is too far below a full_scale of "
                f"{settings.full_scale:g}: loud sound would overflow. Raise amin or log_offset."
            )
        op = ops.Spectrum(
            window.astype(np.float32),
            settings.n_fft,
            settings.hop_length,
            self._first if whole else self._earlier,
            whole and settings.reflects,
            settings.power,
            None if bank is None else bank.astype(np.float32),
        )
        packed, emphasis = pack_spectrum(op), round(settings.preemphasis * (1 << EMPHASIS_BITS))
        ids = [*packed.ids, emphasis, whole and settings.preemphasis > 0 and settings.convention == "librosa"]
        blob, size = self.samples(chain), 2 * (self.shape[0] + self.history)
        if self.dtype != "int16":
            blob = chain.add("QReshape", "samples in a row", [blob], (size,))
        shape = (self.stride, settings.bands, 1)
        return chain.add(
            "QPcmSpectrum", "spectra", [blob], shape, ids, packed.weights, work=self.stride * packed.work
        )

    def _settle_time_axis(self) -> None:
        axis, values = self.settings.time_axis, self.settings.values
        axes = [length for length in self.slot.shape if length > 1]
        if len(axes) == 1 or self.frames == values:
            if axis is None and self.settings.convention != "tensorflow":
                raise refusal(
                    f"time_axis is needed, as the shape {list(self.slot.shape)} of input {self.slot.name!r} "
                    'does not show it. Set it to "last" for [values, frames], as '
                    f'{self.settings.convention} gives them, or to "first".'
                )
            self.time_last = axis == "last"
        elif axis and self.time_last != (axis == "last"):
            raise refusal(
                f'time_axis is "{axis}", but the {values} values of a frame are on that axis of input '
                f"{self.slot.name!r}, which has the shape {list(self.slot.shape)}."
            )

    def _clip_samples(self) -> int:
        settings, frames = self.settings, self.frames
        hop, rate = settings.hop_length, settings.sample_rate
        least = (frames - 1) * hop + (1 if settings.pad_end else settings.span - 2 * settings.lead)
        lengths = range(least, least + hop)
        takes = f"input {self.slot.name!r} takes {frames} frames, from {least} to {lengths[-1]} samples"
        samples = settings.clip_samples
        if samples and samples not in lengths:
            raise refusal(
                f"clip_samples = {samples} gives {settings.frames_in(samples)} frames, but {takes}."
            )
        rounded = (each for parts in _ROUND_LENGTHS for each in lengths if each * parts % rate == 0)
        samples = samples or next(rounded, None)
        if samples is None and (settings.center or settings.pad_end):
            raise refusal(
                f"clip_samples is needed, as the last frames depend on it: {takes}. If the model was "
                "trained on frames from within longer recordings, give --stride instead."
            )
        samples = samples or least
        if settings.reflects and samples <= settings.lead:
            raise refusal(f"a clip of {samples} samples is too short to reflect {settings.lead} at each end.")
        return samples


def _frames_alone(settings: MelSettings) -> int | None:
    """Without a model, those of a clip, or None if a run is to give one frame."""
    if settings.clip_samples:
        return max(settings.frames_in(settings.clip_samples), 1)
    at_ends = settings.center or settings.pad_end or settings.convention == "librosa"
    if settings.follows_peak or (settings.preemphasis and at_ends):
        cause = "top_db and ref depend" if settings.follows_peak else "preemphasis depends"
        raise refusal(
            f"clip_samples is needed, as {cause} on where a clip ends. "
            "Set it to the length of the clips that the model is to take."
        )
    return None
