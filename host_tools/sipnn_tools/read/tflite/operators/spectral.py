"""The Fourier transform, and the ways from its complex values back to real ones."""

from sipnn_tools.graph.spectra import MOST_POINTS
from sipnn_tools.read import spectra
from sipnn_tools.read.tflite.call import Call, Complex, handles
from sipnn_tools.read.values import Tensor, check, require


@handles(
    "RFFT2D",
    note=f"along one axis, by [the FFT](spectrograms.md#inside-a-model): up to {MOST_POINTS} points",
    folds=False,
)
def fourier(call: Call) -> Complex:
    build, x, lengths = call.build, call.tensor(), call.integers(1)
    check(len(lengths) == 2 <= x.rank, f"it has the lengths {lengths} for the shape {list(x.shape)}")
    require(lengths[0] == 1, "a transform along two axes")
    pairs = spectra.transform(build, build.item(x, x.rank - 2, 0), lengths[1])
    return Complex(*(build.reshape(build.item(pairs, x.rank, part), pairs.shape[:-1]) for part in (0, 1)))


@handles(
    "COMPLEX_ABS", "IMAG", "REAL", note="of an RFFT2D's result, which may have been moved or cut", folds=False
)
def to_real(call: Call) -> Tensor:
    build, z = call.build, call.inputs[0]
    require(isinstance(z, Complex), "complex values that are no Fourier transform's")
    assert isinstance(z, Complex)
    if call.kind != "COMPLEX_ABS":
        return z.real if call.kind == "REAL" else z.imaginary
    squares = (build.binary("mul", part, part) for part in (z.real, z.imaginary))
    return build.unary(build.binary("add", *squares), "sqrt")
