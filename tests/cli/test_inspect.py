import json
import re
import shutil

import numpy as np
import onnx
import pytest

import sipnn_tools
from support.command import DIGITS, refusal, sipnn
from support.onnx_models import Model

AWKWARD = 'naïve "café" [bold]\n\x1b[2J 猫 %41'


def facts(*arguments):
    return json.loads(sipnn("inspect", "--json", *arguments).out)


def image_model(side, channels=8):
    m = Model()
    x = m.Relu(m.Conv(m.input("batch", 3, side, side, name=AWKWARD), m.weights(channels, 3, 3, 3)))
    m.GlobalAveragePool(m.Conv(x, m.weights(4, channels, 3, 3), strides=[4, 4], name="second é"))
    return m


@pytest.fixture
def described(tmp_path):
    model = image_model(10).proto()
    model.producer_name, model.domain, model.model_version, model.doc_string = "me", "org.x", 7, AWKWARD
    onnx.helper.set_model_props(model, {AWKWARD: AWKWARD})
    onnx.save(model, tmp_path / "m.onnx")
    return tmp_path / "m.onnx"


def test_what_an_onnx_file_says_of_itself(described):
    expected = {
        "ir_version": 10,
        "producer": "me",
        "domain": "org.x",
        "model_version": 7,
        "opsets": {"ai.onnx": 19},
        "doc_string": AWKWARD,
        "metadata": {AWKWARD: AWKWARD},
        "inputs": [{"name": AWKWARD, "dtype": "float32", "shape": ["batch", 3, 10, 10]}],
        "operators": {"Conv": 2, "Relu": 1, "GlobalAveragePool": 1},
        "parameters": 8 * 27 + 4 * 72,
        "macs": 8 * 8 * 8 * 27 + 2 * 2 * 4 * 72,
        "problems": [],
    }
    assert {key: value for key, value in facts(described).items() if key in expected} == expected
    text = sipnn("inspect", described).out
    assert r'naïve "café" [bold]\n\x1b[2J 猫 %41: float32 [batch, 3, 10, 10]' in text and "\x1b" not in text


def test_text_survives_conversion(described, tmp_path):
    labels = [AWKWARD, "two words", "'", "\\"]
    sipnn_tools.convert(described, tmp_path / "m", labels=labels)
    found = facts(tmp_path / "m.param")
    assert found["labels"] == labels and found["inputs"][0]["name"] == AWKWARD
    assert found["metadata"][AWKWARD] == found["metadata"]["doc_string"] == AWKWARD
    assert "second é" in [layer["name"] for layer in found["layers"]]


def test_a_model_that_cannot_convert_is_still_described(tmp_path):
    m = Model()
    m.Det(m.Relu(m.input(1, 3, 3)), name="volume")
    text = sipnn("inspect", m.save(tmp_path)).out
    assert re.search(r"1 +Det +unsupported", text) and "volume" in text and "Boards" not in text
    path = image_model("side").save(tmp_path)
    assert "--input-shape" in facts(path)["problems"][0]
    assert facts(path, "--input-shape", "3,10,10")["macs"] == 14976


@pytest.mark.slow
def test_the_boards_that_fit_are_those_that_convert_accepts(tmp_path):
    m = image_model(200)
    path, samples = m.save(tmp_path), m.weights(2, 3, 200, 200)
    boards = facts(path)["boards"]
    assert boards["pyboard"]["int8"] == {"fits": True, "note": "--input-rows"}
    assert boards["pico2"]["int8"] == {"fits": True, "note": ""}
    assert not boards["pico2"]["fp32"]["fits"] and "RAM" in boards["pico2"]["fp32"]["note"]
    sipnn_tools.convert(path, board="pico2", calibration=samples)
    sipnn_tools.convert(path, board="pyboard", calibration=samples, input_rows=True)
    for options in ({"board": "pyboard", "calibration": samples}, {"board": "pico2"}):
        with pytest.raises(sipnn_tools.SipnnError, match="needs an arena"):
            sipnn_tools.convert(path, **options)


@pytest.mark.parametrize("options", [{}, {"arena": "6K"}, {"input_rows": True}, {"dtype": "fp16"}])
def test_the_arena_is_accounted_for(tmp_path, options):
    m = image_model(30)
    made = sipnn_tools.convert(
        m.save(tmp_path), tmp_path / "m", calibration=m.weights(4, 3, 30, 30), **options
    )
    found = facts(tmp_path / "m.param")
    assert found["verified"] and found["macs"] == made.macs
    assert found["footprints"]["as is"]["arena"] == made.arena_size
    end = max(region["at"] + region["size"] for layer in found["layers"] for region in layer["regions"])
    assert made.arena_size - 16 <= end <= made.arena_size
    assert 0.5 * made.arena_size < max(layer["arena_bytes"] for layer in found["layers"]) <= made.arena_size
    assert "arena" not in options or any(layer["fused"] for layer in found["layers"])
    drawn = re.findall(r" [#sw.]{40} ", sipnn("inspect", tmp_path / "m.param").out)
    assert len(drawn) == len(found["layers"]) and all("#" in row for row in drawn)


def test_damage_fails_the_command(tmp_path, digits):
    param, weights = digits.read_bytes(), digits.with_suffix(".bin").read_bytes()
    flipped = weights[:2000] + bytes([weights[2000] ^ 4]) + weights[2001:]
    for text, data, message in [
        (param, flipped, "offset 1024"),
        (param, weights[:-1], "cut short"),
        (param.replace(b" 2=8", b" 2=9", 1), weights, "checksum"),
        ((DIGITS / "seven.png").read_bytes(), weights, "m.param"),
    ]:
        (tmp_path / "m.param").write_bytes(text)
        (tmp_path / "m.bin").write_bytes(data)
        assert message in refusal("inspect", tmp_path / "m.param")


def test_a_param_that_went_through_an_editor(tmp_path, digits):
    text = digits.read_bytes().replace(b" ", b"\t ").replace(b"\n", b" \r\n\r\n")
    (tmp_path / "m.param").write_bytes(b"\xef\xbb\xbf" + text)
    shutil.copy(digits.with_suffix(".bin"), tmp_path / "m.bin")
    edited, clean = facts(tmp_path / "m.param"), facts(digits)
    for layer in clean["layers"]:
        layer["line"] = 2 * layer["line"] - 1
    assert edited == clean


@pytest.fixture
def stock(tmp_path):
    (tmp_path / "s.param").write_text("7767517\n2 2\nInput in 0 1 x\nInnerProduct fc 1 1 x y 0=2 2=12\n")
    (tmp_path / "s.bin").write_bytes(bytes(4) + b"\0\0\x80\x3f" * 12)
    return tmp_path / "s.param"


def test_a_stock_pair(stock):
    found = facts(stock, "--input-shape", "6")
    assert (found["format"], found["verified"], found["macs"], found["problems"]) == ("ncnn", False, 12, [])
    assert [layer["shapes"] for layer in found["layers"]] == [[[6]], [[2]]]
    assert list(found["boards"]["pico"]) == ["as is", "int8", "fp16", "fp32"]
    assert "unverified" in sipnn("inspect", stock, "--input-shape", "6").out


def test_the_samples_settle_a_shape_that_a_stock_pair_leaves_open(stock, tmp_path):
    np.save(tmp_path / "x.npy", np.arange(12).reshape(2, 6))
    assert "[6]" in sipnn("run", stock, tmp_path / "x.npy", "-o", tmp_path / "y.npy").err
    assert np.load(tmp_path / "y.npy").tolist() == [[15, 15], [51, 51]]
    assert "[6]" in sipnn("convert", stock, "--calibration", tmp_path / "x.npy", "-o", tmp_path / "m").out
    np.save(tmp_path / "x.npy", np.zeros((2, 5)))
    assert "--input-shape" in refusal("run", stock, tmp_path / "x.npy")


def test_a_stock_pair_that_lacks_something(stock):
    text = sipnn("inspect", stock).out
    assert "InnerProduct  fc" in text and text.count("problem:") == 1 and "--input-shape" in text
    stock.with_suffix(".bin").write_bytes(bytes(20))
    assert "s.param" in refusal("inspect", stock, "--input-shape", "6")
    stock.with_suffix(".bin").unlink()
    assert "missing" in facts(stock)["problems"][0]


def test_a_front_end_and_its_trigger_are_told_in_words(tmp_path):
    m = Model()
    m.Softmax(m.MatMul(m.Flatten(m.input(1, 8, 3)), m.weights(24, 2)))
    sipnn("convert", m.save(tmp_path), "-o", tmp_path / "m", "--raw", "int16", "--stride", "2")
    report = facts(tmp_path / "m.param")
    assert report["settings"]["trigger"]["filling"] == 3 and not any(
        "sipnn." in key for key in report["metadata"]
    )
    assert f"a run takes {report['sensor']}" in sipnn("inspect", tmp_path / "m.param").out
