"""Fourier transforms."""

from sipnn_tools.graph.spectra import MOST_POINTS
from sipnn_tools.read import spectra
from sipnn_tools.read.onnx.call import Call, handles
from sipnn_tools.read.values import Tensor, axis_index, check, require

_NOTE = f"forward, of a real signal, by [the FFT](spectrograms.md#inside-a-model): up to {MOST_POINTS} points"


@handles("STFT", note=_NOTE, folds=False)
def short_time_fourier(call: Call) -> Tensor:
    x, build, hop = call.tensor(), call.build, int(call.array(1).item())
    require(x.shape[2:] in ((), (1,)), "a complex signal")
    size = int(call.array(3).item()) if call.has(3) else call.array(2).size
    window = call.floats(2) if call.has(2) else 1
    pairs = spectra.short_time(build, build.reshape(x, x.shape[:2]), size, hop, window)
    return pairs if call.attribute("onesided", 1) else spectra.both_sides(build, pairs, size)


@handles("DFT", note=_NOTE)
def fourier(call: Call) -> Tensor:
    x, build = call.tensor(), call.build
    call.choice("inverse", 0)
    require(x.shape[-1:] == (1,), "a complex signal")
    axis = axis_index(int(call.number("axis", 2, 1 if call.opset < 20 else -2)), x.rank)
    check(axis < x.rank - 1, "its axis is that of the real and imaginary parts")
    size = int(call.array(1).item()) if call.has(1) else x.shape[axis]
    rows = build.swap(x, axis, -2)
    pairs = spectra.transform(build, build.reshape(rows, rows.shape[:-1]), size)
    pairs = pairs if call.attribute("onesided", 0) else spectra.both_sides(build, pairs, size)
    return build.swap(pairs, axis, -2)
