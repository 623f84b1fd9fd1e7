"""Measures a converted pair against the float model, by running both."""

import math
from dataclasses import replace
from typing import Any

import numpy as np

from sipnn_tools.conversion.result import Accuracy, OutputError, TopOne
from sipnn_tools.conversion.source import Reference
from sipnn_tools.errors import SipnnError
from sipnn_tools.host_runtime.net import HostNet
from sipnn_tools.host_runtime.saturation import has_whole_range
from sipnn_tools.progress import Progress
from sipnn_tools.samples import Samples, best_classes
from sipnn_tools.samples.model import Array

_FLOAT_TOLERANCE = {"fp32": 1e-3, "fp16": 0.1}  # of the results' own root mean square
_TIPPED = {"fp32": 0.002, "fp16": 0.02}
_USUAL_ERROR = 0.02  # of a healthy tensor; growth below that is no symptom
_SMALL, _LARGE = 0.05, 0.2  # relative errors
_SLIGHT = 0.015  # of a probability
_MOST_VALUES = 1 << 23  # of each model's results that are held at once


class Comparison:
    """Both models' outputs, each [samples, values].

    The samples are an even spread, each run from a reset, or else the first steps of one `stream`.
    """

    def __init__(
        self,
        net: HostNet,
        reference: Reference,
        samples: Samples,
        count: int,
        progress: Progress,
        stream: bool = False,
    ):
        self._tensors = net.net.outputs
        self.names = [tensor.name for tensor in self._tensors]
        count = min(count, len(samples))
        self.picks = np.linspace(0, (count if stream else len(samples)) - 1, count).round().astype(int)
        found, wanted = [], []
        for done, index in enumerate(self.picks):
            if done == 0 or not stream:
                net.net.reset()
            found.append(net.predict(samples[index]))
            wanted.append([values.ravel() for values in reference(samples[index])])
            progress("Comparing with the float model", done + 1, len(self.picks))
        self.found, self.wanted = (
            [np.array(rows, np.float64) for rows in zip(*results, strict=True)] for results in (found, wanted)
        )

    def accuracy(self, reference: str, origin: str, classifier: bool, classes: Array | None) -> Accuracy:
        errors = []
        for tensor, rows, (misses, wanted) in zip(self._tensors, self.wanted, self._misses(), strict=True):
            size = _rms(wanted)
            spread = float(wanted.std()) if wanted.std() > 1e-6 * size else size or 1.0
            error = OutputError(tensor.name, float(misses.mean()), float(misses.max()), _rms(misses) / spread)
            errors.append(
                replace(error, telling=_tells(error, tensor, np.nan_to_num(rows), origin == "random"))
            )
        before, after = np.split(best_classes(np.concatenate([self.wanted[0], self.found[0]])), 2)
        top_one = None
        if classes is not None:
            truth = classes[self.picks]
            shares = float(np.mean(before == truth)), float(np.mean(after == truth))
            top_one = TopOne(len(truth), *shares, list(zip(truth.tolist(), after.tolist(), strict=True)))
            # An autoencoder's samples may have a y too, which its results never match.
            classifier = classifier or top_one.before > 0
        if not classifier or origin == "random":
            return Accuracy(reference, len(self.picks), origin, errors, None, None)
        agreement = float(np.mean(before == after))
        return Accuracy(reference, len(self.picks), origin, errors, agreement, top_one)

    def require_agreement(self, dtype: str, reference: str, rounding: float = 0) -> None:
        """A float model that differs by more than rounding is wrong."""
        for name, (misses, wanted) in zip(self.names, self._misses(), strict=True):
            # Rounding may tip an ArgMax to another class now and then.
            whole = (wanted == np.rint(wanted)).all() and (misses == np.rint(misses)).all()
            if whole and np.mean(misses > 0) <= _TIPPED[dtype]:
                continue
            if not _rms(misses) <= _FLOAT_TOLERANCE[dtype] * _rms(wanted) + rounding + 1e-7:
                advice = (
                    "Its weights need more than 16 bits: use --dtype fp32."
                    if dtype == "fp16"
                    else "Either the model magnifies rounding errors, or this is a fault in sipnn: please "
                    "report it."
                )
                raise SipnnError(
                    f"the converted model disagrees with {reference}: output {name!r} is off by up to "
                    f"{misses.max():.3g}, where its values reach {np.abs(wanted).max():.3g}. {advice}"
                )

    def _misses(self) -> list[tuple[Array, Array]]:
        """Absolute errors, and the float results. Where those are not finite there is nothing to miss."""
        pairs = []
        for name, found, wanted in zip(self.names, self.found, self.wanted, strict=True):
            finite = np.isfinite(wanted)
            if not finite.any():
                raise SipnnError(
                    f"the original model's output {name!r} is NaN or infinite on every sample, so the "
                    "conversion cannot be checked. Give real samples with --validation."
                )
            pairs.append((np.abs(found[finite] - wanted[finite]), wanted[finite]))
        return pairs


def _tells(error: OutputError, tensor: Any, wanted: Array, on_noise: bool) -> bool:
    """Whether the relative error means anything. `wanted` has a row for each sample."""
    if error.relative > _LARGE:
        # A probability keeps its whole range, however little of it the samples use.
        shares = wanted.shape[1] > 4 and np.allclose(wanted.sum(1), np.rint(wanted.sum(1)).clip(1), atol=0.1)
        return shares or error.largest > _SLIGHT or not has_whole_range(tensor)
    if tensor.dtype == "uint8":
        steps = np.float64(tensor.scale)
        ends, near = (np.array([[0], [255]]) - tensor.zero_point) * steps, steps.min() / 2
    else:
        ends, near = np.array([-1, 0, 1]), 1e-6 * np.abs(wanted).max()
    flat = np.ptp(wanted, axis=0 if len(wanted) > 1 else None).max() <= near and wanted.size > 1
    saturated = (
        on_noise and np.logical_or.reduce([np.abs(wanted - end) <= 3 * near for end in ends.flat]).all()
    )
    return error.relative > _SMALL or not (flat or saturated)


def affordable_samples(macs: int, output_values: int) -> int:
    """How many to compare on, so that a large model takes seconds."""
    return max(4, min(500, 10**10 // max(macs, 1), _MOST_VALUES // output_values))


def drift(accuracy: Accuracy, dtype: str) -> str | None:
    """A warning, where a float model that is right for one step strays over many."""
    worst = max(accuracy.outputs, key=lambda output: output.relative)
    if worst.relative <= _USUAL_ERROR:
        return None
    remedy = "Use --dtype fp32." if dtype == "fp16" else "The model magnifies it: call net.reset() often."
    return (
        f"rounding piles up in the state: over {accuracy.samples} steps, the error of output {worst.name!r} "
        f"is {worst.relative:.0%} of its standard deviation. {remedy}"
    )


def _rms(values: Array) -> float:
    return math.sqrt(np.mean(np.square(values)))
