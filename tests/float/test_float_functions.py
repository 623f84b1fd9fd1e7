"""The kernels' own mathematics against NumPy's in doubles, over float32's whole range."""

import math

import numpy as np
import pytest

import sipnn
from sipnn_tools.compiler.jit import runtime
from support.float_runs import Case, in_runtime
from support.stock_files import tagged

SIZES = np.concatenate([np.geomspace(1e-30, 1e30, 121), np.linspace(0, 12, 193), [87, 88.5, 100, np.inf]])
VALUES = np.concatenate([SIZES, -SIZES, [np.nan]]).astype(np.float32)
UNARY = (
    *(np.abs, np.negative, np.floor, np.ceil, np.square, np.sqrt, lambda x: 1 / np.sqrt(x), np.exp, np.log),
    *(np.sin, np.cos, np.tan, np.arcsin, np.arccos, np.arctan, np.reciprocal, np.tanh, np.log10, np.rint),
    *(np.trunc, np.sign, np.expm1, np.sinh, np.arcsinh, np.cosh, np.arccosh, np.arctanh, np.log1p),
)
erfc = np.vectorize(math.erfc)
ACTIVATIONS = {
    "Sigmoid": lambda x: 1 / (1 + np.exp(-x)),
    "Swish": lambda x: x / (1 + np.exp(-x)),
    "Softplus": lambda x: np.logaddexp(x, 0),
    "Mish": lambda x: x * np.tanh(np.logaddexp(x, 0)),
    "Erf": np.vectorize(math.erf),
    "GELU": lambda x: x * erfc(-x / 2**0.5) / 2,
    "ReLU": lambda x: np.maximum(x, 0),
}

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")


@pytest.fixture(params=["compiled", "bytecode"])
def package(request):
    return runtime() if request.param == "compiled" else sipnn


def compare(result, exact, absolute=1e-37):
    np.testing.assert_allclose(result, exact.astype(np.float32), 2e-5, absolute)


@pytest.mark.parametrize("op", range(len(UNARY)))
def test_unary_operations(op, package, tmp_path):
    (result,) = in_runtime(Case("UnaryOp", {0: op}, [VALUES]), tmp_path, package)
    exact = UNARY[op](VALUES.astype(float))
    if UNARY[op] in (np.sin, np.cos, np.tan):
        exact[np.abs(VALUES) > 1e5] = np.nan  # rather than a wrong number
    compare(result, exact)


@pytest.mark.parametrize("kind", ACTIVATIONS)
def test_activations(kind, package, tmp_path):
    (result,) = in_runtime(Case(kind, {}, [VALUES]), tmp_path, package)
    compare(result, ACTIVATIONS[kind](VALUES.astype(float)))


@pytest.mark.parametrize(("op", "function"), [(3, np.divide), (6, np.power), (10, np.arctan2), (12, np.fmod)])
def test_functions_of_two(op, function, package, tmp_path):
    values = np.float32([-np.inf, -40, -3, -2, -1, -0.5, 0, 0.3, 1, 2, 3, 17.5, 41, np.inf])
    (result,) = in_runtime(Case("BinaryOp", {0: op}, [values[:, None], values[None]]), tmp_path, package)
    compare(result, function(values[:, None].astype(float), values[None]))


def test_every_half_expands_exactly(tmp_path):
    halves = np.arange(1 << 16, dtype="u2").view("f2")
    model = Case("ReLU", {}, [[0]], outputs=1)
    model.add("MemoryData", [], ["out1"], {0: halves.size, 21: 0}, tagged(halves, "fp16"))
    np.testing.assert_array_equal(in_runtime(model, tmp_path)[1], halves.astype("f4"))


def test_softmax_and_log_sum_exp_do_not_overflow(tmp_path):
    values = [[1000, 1001, -np.inf]]
    compare(in_runtime(Case("Softmax", {}, values), tmp_path)[0], np.array([1, math.e, 0]) / (1 + math.e))
    compare(in_runtime(Case("Reduction", {0: 10}, values), tmp_path)[0], np.logaddexp([1000], [1001]))
