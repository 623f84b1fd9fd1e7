"""Whole stock pairs: what loads, how it is planned, and what is refused."""

import io
import itertools
import random
import re

import ncnn
import numpy as np
import pytest

from sipnn.stock.binary import _KINDS
from sipnn_tools.compiler.jit import runtime
from support.float_runs import Case, assert_close, fill_and_run, in_runtime, in_wheel
from support.stock_files import StockModel, raw, tagged

sipnn = runtime()
IMAGE = np.linspace(-1, 1, 50, dtype=np.float32).reshape(2, 5, 5)
FILTERS = np.linspace(-1, 1, 54)


def convolution(ids=(), weights=None):
    return Case("Convolution", {0: 3, 1: 3, 6: 54} | dict(ids), [IMAGE], weights or tagged(FILTERS))


def refusal(model, folder, error, **options):
    with pytest.raises(error) as caught:
        sipnn.load(str(model.save(folder)), **options)
    return str(caught.value)


@pytest.mark.parametrize("name", ["ic_fp32", "ic_fp16"])
def test_pairs_from_pnnx_match_and_are_unverified(name, shared):
    stem = shared / "ncnn_stock" / name
    samples = np.load(stem.with_suffix(".npz"))
    with sipnn.load(str(stem.with_suffix(".param")), input_shape=(32, 32, 3)) as net:
        assert not net.verified
        assert [tensor.name for tensor in net.inputs + net.outputs] == ["in0", "out0"]
        assert net.arena_size < 3.1 * 16 * 32 * 32 * 4  # three such tensors are live at once
        for image, scores in zip(samples["in0"], samples["out0"], strict=True):
            assert_close([np.array(net.predict(image.ravel().tolist()))], [scores])


class Zeros(io.RawIOBase):
    """Weights of any length, whose tags all say fp32."""

    def __init__(self, size):
        self.size = size

    def seek(self, at, whence=0):
        return self.size if whence else at

    def readinto(self, view):
        view[:] = bytes(len(view))
        return len(view)


@pytest.mark.slow
def test_the_graphs_of_ncnns_benchmark_are_understood(shared):
    for path in sorted((shared / "ncnn_stock" / "params").glob("*.param")):
        with pytest.raises(sipnn.ModelError) as caught:
            sipnn.load(str(path), Zeros(1 << 28))
        if "int8" in path.name:
            assert "option int8 with float weights" in str(caught.value)
            continue
        size = int(re.search(r"its layers read (\d+)", str(caught.value))[1])
        with sipnn.load(str(path), Zeros(size)) as net:
            assert net.outputs


def random_graph(rng):
    """Forks and joins of one shape, so that lifetimes overlap and outputs take over inputs."""
    model, names = StockModel(), (f"blob{index}" for index in itertools.count())
    model.inputs = {"a": IMAGE, "b": IMAGE[::-1].copy()}
    live = list(model.input("a", IMAGE.shape).input("b", IMAGE.shape).inputs)
    filters = np.float32([rng.uniform(-0.4, 0.4) for _ in range(36)])
    layers = [
        *[("Split", 1, 3, {}, b"")] * 2,
        ("TanH", 1, 1, {}, b""),
        ("Softmax", 1, 1, {}, b""),
        ("Reshape", 1, 1, {0: 5, 1: 5, 2: 2}, b""),
        ("Permute", 1, 1, {0: 1}, b""),
        ("BinaryOp", 2, 1, {0: 7}, b""),
        ("Eltwise", 3, 1, {0: 1, 1: [0.5, -1.0, 0.25]}, b""),
        ("Convolution", 1, 1, {0: 2, 1: 3, 4: 1, 6: 36}, tagged(filters, "table")),
    ]
    for kind, inputs, outputs, ids, weights in rng.choices(layers, k=16):
        if inputs <= len(live):
            rng.shuffle(live)
            made = [next(names) for _ in range(outputs)]
            model.add(kind, [live.pop() for _ in range(inputs)], made, ids, weights)
            live += made
    model.outputs = sorted(live, key=model.blobs.index)
    return model


def test_planned_graphs_match_ncnn(tmp_path):
    for seed in range(60):
        model = random_graph(random.Random(seed))
        assert_close(in_runtime(model, tmp_path), in_wheel(model, tmp_path))


def test_a_chain_of_activations_needs_one_buffer(tmp_path):
    model = StockModel().input("0", (1000,))
    for index in range(9):
        model.add("ReLU", [str(index)], [str(index + 1)])
    with sipnn.load(str(model.save(tmp_path))) as net:
        assert net.arena_size < 4100


def test_outputs_go_by_their_numbers_from_pnnx(tmp_path):
    model = StockModel().input("x", (1,)).add("Split", ["x"], ["z", "out10", "y", "out2"])
    with sipnn.load(str(model.save(tmp_path))) as net:
        assert [tensor.name for tensor in net.outputs] == ["out2", "out10", "z", "y"]


@pytest.mark.parametrize("change", [-100, -4, 4])
def test_the_weights_must_end_with_the_graph(change, tmp_path):
    model = convolution(weights=(tagged(FILTERS) + bytes(4))[: 220 + change])
    message = refusal(model, tmp_path, sipnn.DamagedModelError)
    assert f"have {220 + change} bytes, but its layers read 220" in message


def test_a_block_device_may_be_longer(tmp_path):
    model = convolution()

    class Blocks:
        def ioctl(self, request, argument):
            return {4: 2, 5: 512}.get(request, 0)

        def readblocks(self, block, view, offset=0):
            view[:] = model.weights.ljust(1024, b"\xff")[512 * block + offset :][: len(view)]

    with sipnn.load(str(model.save(tmp_path)), Blocks()) as net:
        assert_close(fill_and_run(net, [IMAGE]), in_wheel(model, tmp_path))


def test_layers_after_the_stated_number_are_damage_but_notes_are_not(tmp_path):
    path = convolution().save(tmp_path)
    text = path.read_text()
    path.write_text(text + "# made by hand\n")
    sipnn.load(str(path)).close()
    path.write_text(text + "ReLU last 1 1 out0 y\n")
    with pytest.raises(sipnn.DamagedModelError, match="more layers"):
        sipnn.load(str(path))


def test_a_converted_line_does_not_pass_for_stock(tmp_path):
    assert "checksum is gone" in refusal(convolution({29: [0, 0]}), tmp_path, sipnn.DamagedModelError)


@pytest.mark.parametrize(
    ("kind", "ids", "named"),
    [
        ("LRN", {}, "LRN layer1): this type of layer"),
        ("Quantize", {}, "Quantize layer1): this type of layer"),
        ("QSoftmax", {}, "QSoftmax layer1): this type of layer"),
        ("ReLU", {7: 1}, "its id 7"),
        ("Split", {0: 1}, "its id 0"),
        ("Convolution", {0: 3, 1: 3, 6: 54, 19: 1}, "dynamic_weight"),
        ("Convolution", {0: 3, 1: 3, 6: 54, 9: 7}, "activation = 7"),
        ("Convolution", {0: 3, 1: 3, 6: 54, 9: 3}, "activation_params"),
        ("Convolution", {0: 3, 1: 3, 6: 54, 4: -1}, "pad_top = -1"),
        ("Convolution", {0: 3, 1: 3, 6: 54, 8: 2}, "int8 with float weights"),
        ("Reshape", {6: "sqrt(0w),-1"}, "function sqrt"),
        ("Reshape", {0: 25, 1: 2, 13: 0}, "output_batch_axis = 0"),
        ("Convolution", {0: 3, 1: 3, 6: 54, 7: 2}, "option group"),
        ("Pooling", {0: 2, 1: 2}, "type = 2"),
        ("Pooling", {1: 2, 5: 4}, "pad_mode = 4"),
        ("BinaryOp", {0: 19, 1: 1}, "op = 19"),
        ("UnaryOp", {0: 28}, "op = 28"),
        ("Softmax", {0: 1}, "fixbug"),
        ("Padding", {0: 5, 4: 2}, "top = 5"),
        ("Interp", {0: 4}, "type = 4"),
    ],
)
def test_what_is_not_implemented_is_refused_by_name(kind, ids, named, tmp_path):
    assert named in refusal(Case(kind, ids, [IMAGE], tagged(FILTERS)), tmp_path, sipnn.UnsupportedModelError)


def test_hints_and_feature_masks_change_nothing(tmp_path):
    hinted = in_runtime(convolution({30: [3, 3, 3, 3], 31: 7}), tmp_path)
    assert_close(hinted, in_runtime(convolution(), tmp_path), tolerance=0)


def test_int8_weights_need_their_scales(tmp_path):
    assert "no scales" in refusal(
        convolution(weights=tagged(FILTERS, "int8")), tmp_path, sipnn.DamagedModelError
    )


def test_input_shapes(tmp_path):
    model = StockModel().input("x").input("y").add("BinaryOp", ["x", "y"], ["z"])
    with sipnn.load(str(model.save(tmp_path)), input_shape=[(2, 1), [1, 3]]) as net:
        assert net.predict([10, 20], [1, 2, 3]) == [11, 12, 13, 21, 22, 23]
    assert "pass input_shape" in refusal(model, tmp_path, sipnn.ModelError)
    assert "(2,) and (3,)" in refusal(model, tmp_path, sipnn.ModelError, input_shape=[(2,), (3,)])
    assert "has 2 inputs" in refusal(model, tmp_path, ValueError, input_shape=[(2,)] * 3)
    for shape in (3, (), (0,), (1.5,), "32", (1,) * 5):
        assert "positive integers" in refusal(model, tmp_path, ValueError, input_shape=shape)


def test_input_shape_replaces_a_stated_one(tmp_path):
    with sipnn.load(str(convolution().save(tmp_path)), input_shape=(2, 9, 4)) as net:
        assert net.outputs[0].shape == (3, 7, 2)


def test_a_snapshot_gives_the_same_result(tmp_path):
    model = convolution({5: 1}, tagged(FILTERS, "table") + raw([1, 2, 3]))
    parsed = in_runtime(model, tmp_path)
    assert sipnn.save_snapshot(str(tmp_path / "stock.param"))
    assert_close(in_runtime(model, tmp_path), parsed, tolerance=0)


def test_binary_type_numbers_are_ncnns():
    numbers = {kind: ncnn.layer_to_index(kind.decode()) for kind in _KINDS.split()}
    assert list(numbers.values()) == list(range(len(numbers)))


def test_a_binary_string_is_read(tmp_path):
    path = Case("Reshape", {}, [IMAGE]).save(tmp_path, binary=True)
    text = np.int32([-23406, 5]).tobytes() + b"0w,-1\0\0\0"
    path.write_bytes(path.read_bytes()[:-4] + text + np.int32(-233).tobytes())
    with sipnn.load(str(path)) as net:
        assert net.outputs[0].shape == (10, 5)


@pytest.mark.parametrize("text", ["+(1)", "//(1,0)", "1w", "0x", "1e99", "*(99999,99999)", "(", "1,1,1,1,50"])
def test_expressions_that_give_no_shape(text, tmp_path):
    assert "Reshape layer1" in refusal(Case("Reshape", {6: text}, [IMAGE]), tmp_path, sipnn.DamagedModelError)
