"""Stock pairs as users save, edit and damage them."""

import re

import numpy as np
import pytest

import sipnn_tools
from sipnn_tools import SipnnError
from sipnn_tools.graph.evaluate import predict
from sipnn_tools.read.ncnn import read_ncnn
from support.stock_damage import damaged_pair_outcome
from support.stock_files import StockModel, raw, tagged

IMAGE = np.random.default_rng(0).normal(size=(2, 6, 6))


def network(shape=IMAGE.shape):
    rng = np.random.default_rng(0)
    ids = {0: 4, 1: 3, 5: 1, 6: 72, 9: 3, 10: [0.0, 6.0]}
    model = StockModel().input("image", shape)
    model.add("Convolution", ["image"], ["map"], ids, tagged(rng.normal(size=72), "fp16") + raw([1, 2, 3, 4]))
    model.add("Pooling", ["map"], ["pooled"], {0: 1, 4: 1})
    return model.add("InnerProduct", ["pooled"], ["scores"], {0: 3, 2: 12}, tagged(rng.normal(size=12)))


def edited(folder, edit):
    param = network().save(folder)
    param.write_bytes(edit(param.read_text()).encode())
    return param


def scores(param, **options):
    return predict(read_ncnn(param, **options), [IMAGE])[0].tolist()


def refusal(param, **options):
    with pytest.raises(SipnnError) as caught:
        read_ncnn(param, **options)
    return str(caught.value)


SAME = {
    "crlf": lambda text: text.replace("\n", "\r\n"),
    "bom": lambda text: "\ufeff" + text,
    "tabs": lambda text: re.sub(" +", "\t", text),
    "blank lines": lambda text: "\n" + text.replace("\n", "\n \n\n"),
    "indented": lambda text: text.replace("\n", "  \n  "),
    "no last newline": str.rstrip,
    "a note at the end": lambda text: text + "# made by hand\n",
    "whole numbers for floats": lambda text: text.replace("0.00000000e+00,6.00000000e+00", "0,6"),
    "too many blobs": lambda text: text.replace("4 4", "4 40"),
    "hints": lambda text: text.replace("2=2 1=6 0=6", "-23330=4,3,6,6,2 31=1"),
    "long hints": lambda text: text.replace("2=2 1=6 0=6", "-23330=5,3,6,6,1,2"),
}


@pytest.mark.parametrize("edit", SAME)
def test_spelling_changes_nothing(tmp_path, edit):
    assert SAME[edit](network().text()) != network().text()
    assert scores(edited(tmp_path, SAME[edit])) == scores(network().save(tmp_path))


def test_names_stay_text(tmp_path):
    graph = read_ncnn(edited(tmp_path, lambda text: text.replace("scores", "résultat%20/0")))
    assert [port.name for port in graph.inputs + graph.outputs] == ["image", "résultat%20/0"]


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("7767517", "7767518", "start with 7767517"),
        ("4 4", "5 5", "states 5 layers, but has only 4"),
        ("4 4", "3 3", "states 3 layers, but has more"),
        ("6=72", "6=73", r"'layer1' \(Convolution\): its 73 weights do not fit .* \[2, 6, 6\]"),
        ("1=3", "1=3.0", r"'layer1' \(Convolution\): id 1 must be an integer"),
        ("1=3", "1=3 3=0", "its stride_h is 0"),
        ("1=3", "1=3 32=1", "ids go from 0 to 31"),
        ("1=3", "1=3 4=-1", "its pads are"),
        ("-23310=2,0.00000000e+00,", "-23310=1,", "clip needs 2 values"),
        ("1 1 map pooled", "1 1 mop pooled", "no layer before it makes the blob 'mop'"),
        ("1 1 map pooled", "1 1 map image", "'image' is made twice"),
        ("1 1 map pooled", "1 2 map pooled more", "it has 2 outputs, not 1"),
        ("1 1 map pooled", "2 1 map map pooled", "it has 2 inputs, not 1"),
        ("2=2 1=6 0=6", "2=2 1=99999 0=99999", "passes the limit"),
        ("2=2 1=6 0=6", "2=2 1=-1 0=-1", "states no shape for input 'image'"),
    ],
)
def test_an_edited_param_names_its_fault(tmp_path, old, new, message):
    assert re.search(message, refusal(edited(tmp_path, lambda text: text.replace(old, new, 1))))


@pytest.mark.parametrize(
    ("edit", "message"),
    [
        (lambda data: data[:-4], "'layer3'.* would reach byte 216 of stock.bin, which has only 212"),
        (lambda data: b"", "which has only 0"),
        (lambda data: data + bytes(8), "has 8 bytes more"),
        (lambda data: b"\x01" + data[1:], "which has only 216"),  # any other tag is a table's
        (lambda data: data[:-4] + raw([np.nan]), "'layer3'.* NaN or infinity"),
        (lambda data: tagged(np.ones(72), "int8") + data[148:], "int8 weights for it, but it has no scales"),
    ],
)
def test_damaged_weights_are_named(tmp_path, edit, message):
    model = network()
    model.weights = edit(model.weights)
    assert re.search(message, refusal(model.save(tmp_path)))


def test_missing_files_are_named(tmp_path):
    param = network().save(tmp_path)
    param.with_suffix(".bin").unlink()
    assert "stock.bin" in refusal(param)
    assert "other.param" in refusal(tmp_path / "other.param")


def test_the_input_shape(tmp_path):
    wanted, param = scores(network().save(tmp_path)), network(None).save(tmp_path)
    assert "--input-shape 3,224,224" in refusal(param)
    assert scores(param, input_shapes={"": IMAGE.shape}) == wanted
    assert scores(network((2, 9, 9)).save(tmp_path), input_shapes={"image": IMAGE.shape}) == wanted
    assert "the inputs are 'image'" in refusal(param, input_shapes={"x": IMAGE.shape})
    assert "lengths above 0" in refusal(param, input_shapes={"": (2, 0, 6)})
    assert re.search(r"\[c\]\[h\]\[w\].*no batch axis", refusal(param, input_shapes={"": (1, 2, 6, 6)}))


def test_several_inputs_and_outputs(tmp_path):
    model = StockModel().input("in0").input("in1").add("BinaryOp", ["in0", "in1"], ["sum"])
    model.add("Split", ["sum"], ["other", "out10", "out2"])
    param = model.save(tmp_path)
    assert "in0=3,224,224" in refusal(param)
    graph = read_ncnn(param, {"in1": (1,), "in0": (2,)})
    assert [port.name for port in graph.inputs + graph.outputs] == ["in0", "in1", "out2", "out10", "other"]
    assert [y.tolist() for y in predict(graph, [[1, 2], [10]])] == [[[11, 12]]] * 3


def with_unsupported_layers():
    model = network()
    for kind, ids in [
        ("Embed", {}),
        ("Embed", {}),
        ("DetectionOutput", {0: 21}),
        ("BinaryOp", {0: 10, 1: 1}),
        ("Convolution", {19: 1}),
        ("ReLU", {7: 1}),
    ]:
        model.add(kind, model.blobs[-1:], [f"after{len(model.lines)}"], ids)
    return model


@pytest.mark.parametrize("binary", [False, True])
def test_everything_unsupported_is_named_at_once(tmp_path, binary):
    message = refusal(with_unsupported_layers().save(tmp_path, binary))
    for part in ("Embed (", "DetectionOutput (", "BinaryOp (its option op=10", "dynamic_weight", "id 7"):
        assert part in message
    assert ("'4', '5'" if binary else "'layer4', 'layer5'") in message and "--outputs" in message


def test_outputs_cut_off_what_is_unsupported(tmp_path):
    wanted, param = scores(network().save(tmp_path)), with_unsupported_layers().save(tmp_path)
    assert scores(param, outputs=["scores"]) == wanted
    assert [port.shape for port in read_ncnn(param, outputs=["pooled", "map"]).outputs] == [
        (1, 4),
        (1, 4, 4, 4),
    ]
    assert "Try 'scores'" in refusal(param, outputs=["layer3"])


@pytest.mark.parametrize(
    ("kind", "ids", "reason"),
    [
        ("Softmax", {0: 1}, "meant something else"),
        ("Pooling", {1: 1, 2: 2}, "wholly in the padding"),
        ("Reshape", {6: "-1,sqrt(0w)"}, "function sqrt"),
        ("Reshape", {0: 36, 1: 2, 13: 0}, "a batch of more than one"),
    ],
)
def test_what_would_be_wrong_is_refused(tmp_path, kind, ids, reason):
    assert reason in refusal(StockModel().input("x", IMAGE.shape).add(kind, "x", "y", ids).save(tmp_path))


def test_a_converted_pair_does_not_pass_for_a_stock_one(tmp_path):
    param = sipnn_tools.convert(network().save(tmp_path), tmp_path / "made").paths[0]
    assert "converted already" in refusal(param)
    param.write_text(re.sub(r"crc32:\w+", "image", param.read_text()))
    assert "converted already" in refusal(param)


def test_random_damage_gives_a_message_or_a_graph_that_runs(tmp_path):
    outcomes = [damaged_pair_outcome(seed, tmp_path) for seed in range(600)]
    assert 100 < outcomes.count("read") < outcomes.count("refused")
