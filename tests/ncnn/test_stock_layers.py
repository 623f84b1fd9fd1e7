"""The graph that is read from a stock pair computes what ncnn does."""

import numpy as np
import pytest

import sipnn_tools
from sipnn_tools.graph import ops
from sipnn_tools.graph.evaluate import predict
from sipnn_tools.passes import optimise
from sipnn_tools.read.ncnn import read_ncnn, supported_layers
from support.float_pairs import error_in_range, in_runtime
from support.ncnn_wheel import run_in_ncnn
from support.stock_files import StockModel, raw, tagged
from support.stock_layers import KINDS, StockLayer

MANY_OPTIONS = ("Conv", "Deconv", "Pooling", "Unary", "Binary", "Gemm", "Interp", "Crop", "Reduction", "Pad")


def agrees(model, folder, inputs, outputs, tolerance=1e-4, **spelling):
    wanted = run_in_ncnn(model.save(folder), inputs, outputs)
    graph = read_ncnn(model.save(folder, **spelling))
    for form in (graph, optimise(graph)):
        for found, expected in zip(predict(form, list(inputs.values())), wanted, strict=True):
            assert found.shape == (1, *expected.shape)
            scale = max(1, np.abs(expected).max())
            np.testing.assert_allclose(found[0], expected, rtol=0, atol=tolerance * scale)
    return graph


def random_inputs(rng, **shapes):
    model = StockModel()
    for name, shape in shapes.items():
        model.input(name, shape)
    return model, {name: rng.uniform(-1, 1, shape).astype(np.float32) for name, shape in shapes.items()}


def int8_weights(rng, count):
    return tagged(rng.integers(-127, 128, count), "int8")


def test_every_supported_layer_is_generated():
    assert supported_layers() == sorted([*KINDS, "Input"])


@pytest.mark.parametrize("kind", KINDS)
def test_random_options(tmp_path, kind):
    for seed in range(56 if kind.startswith(MANY_OPTIONS) else 12):
        case = StockLayer(kind, seed)
        print(seed, case.text())
        tolerance = 1e-3 if case.grid else 1e-4  # ncnn's int8 takes approximate reciprocals
        spelling = {"binary": seed % 3 == 1, "new_arrays": seed % 3 == 2}
        agrees(case, tmp_path, case.inputs, case.outputs, tolerance, **spelling)


@pytest.mark.slow
def test_every_layer_converts_and_runs(tmp_path):
    for kind in KINDS:
        case = StockLayer(kind, 1001)
        param = case.save(tmp_path)
        made = sipnn_tools.convert(param, tmp_path / "made", board="unix")
        wanted = run_in_ncnn(param, case.inputs, case.outputs)
        for found, expected in zip(in_runtime(made.paths[0], case.inputs.values()), wanted, strict=True):
            np.testing.assert_allclose(found, expected.ravel(), rtol=1e-3, atol=1e-3, err_msg=kind)


@pytest.mark.parametrize(
    ("kind", "inputs", "ids"),
    [
        ("Reshape", "x", {6: "-1,*(0h,2)"}),
        ("Reshape", "xs", {6: "1w,-1,//(0c,2)"}),
        ("Reshape", "x", {0: -1, 1: 1, 12: 0, 13: 0}),
        ("Reshape", "x", {0: 3, 1: -1, 11: 0, 2: 0, 12: 0, 13: 0}),
        ("Interp", "xs", {0: 1, 9: "+(1w,2),*(0h,3)"}),
        ("Interp", "x", {0: 2, 9: "*(0w,2)"}),
        ("Crop", "xs", {19: "1,0", 20: "1w,-(0h,1)", 21: "2,1"}),
    ],
)
def test_sizes_that_follow_from_other_blobs(tmp_path, kind, inputs, ids):
    shapes = {name: {"x": (4, 5, 6), "s": (1, 2, 3)}[name] for name in inputs}
    model, values = random_inputs(np.random.default_rng(0), **shapes)
    agrees(model.add(kind, inputs, "y", ids), tmp_path, values, "y")


def test_nearest_at_every_size(tmp_path):
    """At some, ncnn's float32 lands just below a whole number."""
    for length, count in [(n, m) for n in (7, 14, 26) for m in range(20, 50)]:
        model, inputs = random_inputs(np.random.default_rng(0), x=(1, 2, length))
        agrees(model.add("Interp", "x", "y", {0: 1, 3: 2, 4: count}), tmp_path, inputs, "y")


def test_lstm_with_a_projection(tmp_path):
    rng = np.random.default_rng(0)
    model, inputs = random_inputs(rng, x=(4, 3))
    weights = b"".join(tagged(rng.uniform(-1, 1, 2 * count)) for count in (20 * 3, 20, 20 * 2, 2 * 5))
    agrees(model.add("LSTM", "x", "y", {0: 2, 1: 120, 2: 2, 3: 5}, weights), tmp_path, inputs, "y")


def test_a_constant_factor_becomes_weights(tmp_path):
    rng = np.random.default_rng(0)
    model, inputs = random_inputs(rng, x=(4, 3))
    model.add("MemoryData", "", "w", {0: 3, 1: 5}, raw(rng.normal(size=15))).add("MatMul", "xw", "y", {0: 1})
    assert any(isinstance(node.op, ops.Dense) for node in agrees(model, tmp_path, inputs, "y").nodes)


def test_a_convolution_of_a_pooled_vector(tmp_path):
    rng = np.random.default_rng(0)
    model, inputs = random_inputs(rng, x=(3, 4, 4))
    model.add("Pooling", "x", "p", {0: 1, 4: 1})
    model.add("Convolution", "p", "y", {0: 5, 1: 1, 6: 15}, tagged(rng.normal(size=15)))
    agrees(model, tmp_path, inputs, "y")


@pytest.mark.parametrize(("kind", "gates"), [("RNN", 1), ("GRU", 3), ("LSTM", 4)])
def test_int8_recurrent(tmp_path, kind, gates):
    rng, rows = np.random.default_rng(0), 2 * gates * 5
    model, inputs = random_inputs(rng, x=(4, 8))
    weights = int8_weights(rng, rows * 8) + tagged(rng.normal(size=10 if gates == 1 else 40))
    weights += int8_weights(rng, rows * 5) + raw(rng.uniform(200, 400, 2 * rows))
    model.add(kind, "x", "y", {0: 5, 1: rows * 8, 2: 2, 8: 2}, weights)
    agrees(model, tmp_path, inputs, "y", tolerance=0.02)  # ncnn rounds the values at each step


@pytest.mark.parametrize("transposed", [0, 1])
@pytest.mark.parametrize("constant", ["a", "b"])
def test_int8_gemm(tmp_path, constant, transposed):
    rng, first = np.random.default_rng(0), constant == "a"
    model, inputs = random_inputs(rng, x=(8, 5) if first else (3, 8))
    ids = {4: int(first), 5: int(not first), 6: 1, 7: 3, 8: 5, 9: 8, 10: 4, 18: 2, 3 - first: transposed}
    weights = int8_weights(rng, 24 if first else 40) + tagged(rng.normal(size=5))
    weights += raw(rng.uniform(50, 400, 3 if first else 1))
    agrees(model.add("Gemm", "x", "y", ids, weights), tmp_path, inputs, "y", tolerance=0.02)


def test_int8_attention(tmp_path):
    rng = np.random.default_rng(0)
    model, inputs = random_inputs(rng, x=(5, 8))
    weights = b"".join(int8_weights(rng, 64) + raw(rng.uniform(-0.2, 0.2, 8)) for _ in range(4))
    model.add(
        "MultiHeadAttention", "x", "y", {0: 8, 1: 2, 2: 64, 18: 2}, weights + raw(rng.uniform(150, 400, 25))
    )
    agrees(model, tmp_path, inputs, "y", tolerance=0.02)


def int8_network(rng, passed_on=100.0):
    """As ncnn2int8 writes one. The inputs and the first layer's results saturate, and one channel is dead."""
    model, inputs = random_inputs(rng, x=(3, 8, 8))

    def filters(out, count, *scales):
        weight_scales = [0, *rng.uniform(150, 300, out - 1)]
        return int8_weights(rng, count) + raw([*rng.uniform(-0.2, 0.2, out), *weight_scales, *scales])

    ids = {0: 8, 1: 3, 5: 1, 9: 1}
    model.add("Convolution", "x", "a", ids | {6: 216, 8: 102}, filters(8, 216, 160, passed_on))
    model.add("ConvolutionDepthWise", "a", "b", ids | {6: 72, 7: 8, 8: 1}, filters(8, 72, 100))
    model.add("Pooling", "b", "c", {0: 1, 4: 1})
    model.add("InnerProduct", "c", "y", {0: 4, 1: 1, 2: 32, 8: 2}, filters(4, 32, 200))
    return model, inputs


@pytest.mark.parametrize("passed_on", [100.0, 300.0])
def test_int8_network(tmp_path, passed_on):
    model, inputs = int8_network(np.random.default_rng(0), passed_on)
    agrees(model, tmp_path, inputs, "y", tolerance=0.005)


@pytest.mark.parametrize("dtype", ["fp32", "int8"])
def test_int8_network_converts(tmp_path, dtype):
    rng = np.random.default_rng(0)
    model, inputs = int8_network(rng)
    param, samples = model.save(tmp_path), rng.uniform(-1, 1, (40, 3, 8, 8))
    made = sipnn_tools.convert(param, tmp_path / "made", dtype=dtype, calibration=samples)
    assert error_in_range(in_runtime(made.paths[0], [inputs["x"]]), run_in_ncnn(param, inputs, "y")) < 0.04


@pytest.mark.parametrize("name", ["ic_fp32", "ic_fp16"])
def test_real_pair(tmp_path, shared, name):
    param, known = shared / "ncnn_stock" / f"{name}.param", np.load(shared / "ncnn_stock" / f"{name}.npz")
    made = sipnn_tools.convert(param, tmp_path / "made", input_shape=(32, 32, 3), board="unix")
    assert [port.name for port in made.inputs + made.outputs] == ["in0", "out0"]
    assert error_in_range(sipnn_tools.run(made.paths[0], known["in0"]).values, known["out0"]) < 1e-4


@pytest.mark.slow
def test_real_pair_is_quantised_as_well_as_its_onnx_model(shared):
    options = {"calibration": shared / "ic" / "calibration.npy"}
    stock = sipnn_tools.convert(shared / "ncnn_stock" / "ic_fp32.param", input_shape=(32, 32, 3), **options)
    original = sipnn_tools.convert(shared / "ic" / "model.onnx", **options)
    assert stock.dtype == "int8" and stock.arena_size <= original.arena_size
    assert stock.accuracy.outputs[0].relative <= 1.25 * original.accuracy.outputs[0].relative
