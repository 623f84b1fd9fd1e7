"""Inputs that are fixed, outputs that keep their places, and cuts that work."""

import re
import shlex

import numpy as np
import pytest
from onnx import ValueInfoProto, helper

import sipnn_tools
from sipnn_tools.compiler.jit import runtime
from support.command import refusal, sipnn
from support.onnx_models import Model


def branching(folder):
    m = Model()
    x, rate = m.input(1, 4), m.input(name="rate", dtype=np.int64)
    branches = {
        f"{way}_branch": helper.make_graph(
            [helper.make_node(kind, [x], [way])], way, [], [ValueInfoProto(name=way)]
        )
        for way, kind in {"then": "Relu", "else": "Neg"}.items()
    }
    m.Mul(m.If(m.Equal(rate, np.int64(16000)), **branches), m.input(1, 4, name="gain"))
    return m.save(folder)


@pytest.mark.parametrize(
    ("rate", "gain", "wanted"), [("16000", "true", [1, 0, 3, 0]), (" 8e3", "[1, 1, 2, .5]", [-1, 2, -6, 2])]
)
def test_a_fixed_input_decides_a_branch(tmp_path, rate, gain, wanted):
    fixed = "--fix", f"rate={rate}", "--fix", f"gain={gain}"
    report = sipnn("convert", branching(tmp_path), "-o", tmp_path / "m", *fixed).out
    assert "'rate' is fixed at" in report and "onnxruntime" in report and "left out" not in report
    assert sipnn_tools.run(tmp_path / "m.param", np.float32([1, -2, 3, -4])).values[0].tolist() == wanted


@pytest.mark.parametrize(
    ("fixed", "message"),
    [
        ([], "--fix rate=VALUE. Otherwise"),
        (["rate"], "INPUT=VALUE"),
        (["rate=16k"], "'16k' is not a value"),
        (["rate=16,000"], "Give it one number."),
        (["rate=0.5"], "int64, which cannot hold 0.5"),
        (["rate=1", "gain=nan"], "cannot hold nan"),
        (["rate=1", "gain=1,2"], "or all 4"),
        (["sr=1"], "the inputs are 'x0', 'rate', 'gain'"),
        (["rate=1", "gain=1", "x0=1"], "every input"),
    ],
)
def test_wrong_values_are_named(tmp_path, fixed, message):
    options = (f"--fix={each}" for each in fixed)
    assert message in refusal("convert", branching(tmp_path), "-o", tmp_path / "m", *options)


@pytest.mark.parametrize("dtype", ["fp32", "int8"])
def test_repeated_outputs_keep_their_places(tmp_path, dtype):
    m = Model()
    y = m.Relu(x := m.input(1, 4))
    samples = np.random.default_rng(0).uniform(-1, 1, (50, 4))
    sipnn_tools.convert(m.save(tmp_path, y, y, x), tmp_path / "m", dtype=dtype, calibration=samples)
    outputs = list(sipnn_tools.run(tmp_path / "m.param", samples).outputs.values())
    np.testing.assert_allclose(outputs, [samples.clip(0), samples.clip(0), samples], atol=0.01)


def advised_cut(model, folder):
    advice = re.search(r"give (--outputs .*)\. Otherwise", refusal("convert", model, "-o", folder / "m"))
    sipnn("convert", model, "-o", folder / "m", *shlex.split(advice[1]))
    return [port.name for port in sipnn_tools.inspect(folder / "m.param").outputs]


def test_a_refusal_names_a_cut_that_works(tmp_path):
    m = Model()
    early = m.Relu(m.input(1, 4))
    boxes, scores = m.Neg(early, outputs=["the boxes"]), m.Sigmoid(early, outputs=["scores"])
    m.Add(m.Hardmax(m.Abs(m.Hardmax(scores))), boxes)
    assert advised_cut(m.save(tmp_path), tmp_path) == ["the boxes", "scores"]


def test_no_cut_is_named_where_nothing_was_computed(tmp_path):
    m = Model()
    m.Relu(m.Hardmax(m.Transpose(m.input(2, 4))))
    assert "--outputs" not in refusal("convert", m.save(tmp_path), "-o", tmp_path / "m")


def test_a_stock_pair_is_cut_before_its_first_refused_layer(tmp_path):
    (tmp_path / "s.param").write_text(
        "7767517\n6 7\nInput x 0 1 x 0=2\nReLU r 1 1 x y\nSplit f 1 2 y a b\nMagic m 1 1 a c\n"
        "ReLU s 1 1 b d\nBinaryOp n 2 1 c d e\n"
    )
    (tmp_path / "s.bin").write_bytes(b"")
    assert advised_cut(tmp_path / "s.param", tmp_path) == ["y"]


def test_predict_takes_real_numbers_for_a_float_input_in_rows(tmp_path):
    m = Model()
    m.Conv(m.Relu(m.Conv(m.input(1, 2, 6, 5, name="x"), m.weights(4, 2, 3, 3))), m.weights(3, 4, 3, 3))
    samples, answers = m.weights(20, 2, 6, 5), []
    for rows in (False, True):
        made = sipnn_tools.convert(
            m.save(tmp_path), tmp_path / "m", calibration=samples, keep_float="x", input_rows=rows
        )
        with runtime().load(made.paths[0]) as net:
            assert net.inputs[0].dtype == "float32" and (net.inputs[0].data is None) == rows
            answers.append(net.predict(samples[0].ravel().tolist()))
    assert answers[0] == answers[1]
