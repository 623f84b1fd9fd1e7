import re

import pytest

import sipnn
from sipnn_tools.board.connection import connect
from sipnn_tools.write.pair import Pair, seal_param
from support.boards import PRELUDE, as_files, ask, dense_pair, digits_pair, expected
from support.device import library, save

AS_SAVED = {
    "crlf": lambda text: text.replace(b"\n", b"\r\n"),
    "bom": lambda text: b"\xef\xbb\xbf" + text,
    "trailing": lambda text: text.replace(b"\n", b"  \n"),
    "blank": lambda text: b"\n" + text.replace(b"\n", b"\n \n") + b"\n\n",
    "tabs": lambda text: text.replace(b" ", b"\t"),
    "columns": lambda text: text.replace(b" ", b"    ").replace(b"\n", b"\n  "),
    "unended": bytes.rstrip,
}


def flipped(data, at):
    return data[:at] + bytes([data[at] ^ 1]) + data[at + 1 :]


def resealed(text, pattern, replacement):
    edited = re.sub(pattern, replacement, re.sub(rb"crc32:\w{8}", b"crc32:00000000", text), count=1)
    return seal_param(edited)


@pytest.fixture(scope="module")
def device(interpreter):
    with connect(interpreter, library(interpreter) | as_files(digits_pair())) as connected:
        connected.exec(PRELUDE)
        yield connected


def failure_of(device, param, weights):
    device.put("bad.param", param)
    device.put("bad.bin", weights)
    return ask(device, "failure(lambda: sipnn.load('bad.param'))")


@pytest.mark.parametrize("habit", AS_SAVED)
def test_a_param_that_went_through_an_editor_is_the_same(device, habit):
    device.put("saved.param", AS_SAVED[habit](digits_pair().param))
    device.exec("net = sipnn.load('saved.param', 'model.bin')")
    assert ask(device, "answer(net), net.verified, net.close()") == (expected(digits_pair()), True, None)


def test_damage_is_named_on_a_board(device):
    pair = digits_pair()
    for param, weights, message in [
        (flipped(pair.param, len(pair.param) - 9), pair.bin, "its checksum is wrong"),
        (pair.param[:-30], pair.bin, "its checksum is wrong"),
        (pair.param, flipped(pair.bin, 1500), "the weights are damaged in the 1024 bytes from offset 1024"),
        (pair.param, pair.bin[:-1], "the weights have .* they are cut short"),
        (pair.param, dense_pair(1).bin, "the weights are another model's"),
        (pair.param.decode().encode("utf-16"), pair.bin, "this is no .param: it must be ASCII or UTF-8"),
        (b"", pair.bin, "this is no .param"),
    ]:
        assert re.match(f"DamagedModelError: bad.param: {message}", failure_of(device, param, weights))


def test_a_newer_format_asks_for_a_newer_runtime(device):
    pair = digits_pair()
    newer = resealed(pair.param, rb"-23328=9,1,", b"-23328=10,2,0,")
    assert re.match("UnsupportedModelError: .*format 2.*update sipnn", failure_of(device, newer, pair.bin))
    unknown = resealed(pair.param, rb"QSoftmax", b"QFuture")
    assert re.match(
        "UnsupportedModelError: .*QFuture.*not on this board", failure_of(device, unknown, pair.bin)
    )


def test_a_plan_beyond_the_arena_is_refused_despite_its_checksum(device):
    pair = digits_pair()
    small = resealed(pair.param, rb"-23328=9,1,\d+", b"-23328=9,1,256")
    assert re.match(r"DamagedModelError: .*line \d+: it reaches outside", failure_of(device, small, pair.bin))


def test_misuse_is_named_on_a_board(device):
    device.exec("net = sipnn.load('model.param')")
    for action, message in {
        "net.predict([0] * 63)": "ValueError: input image takes a flat sequence of 64 values, not 63",
        "net.predict([float('nan')] * 64)": "ValueError: value 0 of input image is nan",
        "net.predict()": "ValueError: this model takes 1 inputs, not 0",
        "net.run(len)": "ValueError: read_rows needs a model converted with --input-rows",
        "net.labels[10]": "IndexError: there are 10 labels",
        "sipnn.load('model.param', arena=bytearray(100))": r"ModelTooBigError: .*has 100: \d+ too few",
        "sipnn.load('model.param', arena=100)": "TypeError: arena must be a bytearray",
        "sipnn.load('model.param', 5)": "TypeError: weights must be a path",
        "sipnn.load('model.param', verify=True)": "ValueError: verify must be",
        "sipnn.load('model.param', input_shape=(8, 8))": "ValueError: input_shape is for stock ncnn files",
        "sipnn.load('absent.param')": "ModelError: cannot open absent.param",
        "sipnn.load('model.param', 'absent.bin')": "ModelError: model.param: cannot open absent.bin",
        "(net.close(), net.run())": "ValueError: this model is closed",
    }.items():
        assert re.match(message, ask(device, f"failure(lambda: {action})"))


def test_an_arena_beyond_the_heap_is_too_big(device):
    pair = digits_pair()
    huge = resealed(pair.param, rb"-23328=9,1,\d+", b"-23328=9,1,200000000")
    assert re.match(
        "ModelTooBigError: bad.param: its arena needs 200000000", failure_of(device, huge, pair.bin)
    )


def test_the_public_arguments_keep_their_names_in_a_build(device):
    device.exec(
        "net = sipnn.load(param='model.param', weights=None, arena=None, verify='always', input_shape=None)\n"
        "net.inputs[0].set(values=[0] * 64); net.run(read_rows=None); net.step(read_rows=None); net.reset()"
    )
    names = ["name", "shape", "layout", "dtype", "zero_point"]
    assert ask(device, f"[getattr(net.inputs[0], name) for name in {names}]") == [
        "image",
        (8, 8, 1),
        "HWC",
        "uint8",
        0,
    ]
    assert ask(device, "net.kernels, net.arena_size > 0, len(net.labels), net.close()") == (
        "compiled",
        True,
        10,
        None,
    )


@pytest.mark.parametrize("dtype", ["int8", "fp32"])
def test_no_flipped_bit_in_a_param_passes(tmp_path, dtype):
    """Nor may a float pair pass for a stock one once its seal is spoilt."""
    pair = digits_pair(dtype)
    for at in [*range(40), *range(40, len(pair.param), 7)]:
        with pytest.raises(sipnn.ModelError):
            sipnn.load(save(Pair(flipped(pair.param, at), pair.bin), tmp_path), verify="never")


def test_paths_may_have_spaces_and_accents(tmp_path):
    with sipnn.load(save(dense_pair(1), tmp_path, "modèle n° 1")) as net:
        assert net.verified
