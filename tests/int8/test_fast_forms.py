"""The faster forms of a layer give the general one's bytes, and count its MACs."""

import numpy as np
import pytest

from sipnn_tools.board.staging import load_on, staged
from sipnn_tools.host_runtime.macs import macs_by_line
from sipnn_tools.host_runtime.net import load_here
from sipnn_tools.int8 import linear
from sipnn_tools.int8.fast_forms import pixels_to_join, sparse_offset
from sipnn_tools.int8.layers import weighted
from support.fast_forms import convert_fast_model
from support.interpreters import require


def outputs(made):
    rng = np.random.default_rng(0)
    with load_here(made.pair) as net:
        size = len(net.net.inputs[0].data)
        return [net.run([rng.integers(0, most, size, np.uint8).tobytes()]) for most in (32, 128, 256)]


@pytest.mark.parametrize("seed", range(4))
def test_they_change_no_output_and_no_count(seed, monkeypatch):
    fast = convert_fast_model(seed)
    with load_here(fast.pair) as net:
        assert {"qsparseconv", "qninetaps", "qmean"} <= set(net.files.kernels)
        assert "qconv" not in net.files.kernels
        assert macs_by_line(net).total() == fast.macs == fast.original_macs
    monkeypatch.setattr(linear, "pixels_to_join", lambda *_: 1)
    monkeypatch.setattr(linear, "as_nine_taps", lambda layer, *_: layer)
    monkeypatch.setattr(weighted, "sparse_offset", lambda *_: None)
    general = convert_fast_model(seed)
    with load_here(general.pair) as net:
        assert {"qconv", "qdepthwise"} <= set(net.files.kernels)
    assert outputs(fast) == outputs(general)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("seed", "on"), [(0, "qemu-m4"), (1, "qemu-m0"), (2, "qemu-rv32"), (3, "qemu-xtensa")]
)
def test_fused_on_a_board(seed, on):
    roomy = convert_fast_model(seed)
    tight = convert_fast_model(seed, arena=roomy.arena_size * 2 // 3)
    assert tight.arena_size < roomy.arena_size
    with load_here(roomy.pair) as net:
        data = np.random.default_rng(seed).bytes(len(net.net.inputs[0].data))
        (expected,) = net.run([data])
    with load_here(tight.pair) as net, staged(require(on), net.files, files={"input": data}) as device:
        load_on(device, net.files)
        device.exec("open('input', 'rb').readinto(net.inputs[0].data); net.run()")
        assert device.exec("print(bytes(net.outputs[0].data).hex())").strip() == expected.hex()


@pytest.mark.parametrize(
    ("weight", "stride", "result", "pixels"),
    [
        ((8, 3, 3, 1), 1, (48, 48, 8), 2),
        ((8, 5, 5, 1), 1, (28, 28, 8), 4),
        ((1, 3, 3, 16), 1, (32, 32, 1), 2),
        ((8, 3, 3, 1), 1, (47, 47, 8), 1),  # nothing divides the width
        ((8, 3, 3, 1), 1, (8, 8, 8), 1),  # too little to gain
        ((8, 3, 3, 3), 2, (48, 48, 8), 1),
        ((16, 3, 3, 16), 1, (24, 24, 16), 1),
    ],
)
def test_pixels_are_joined_where_that_pays(weight, stride, result, pixels):
    assert pixels_to_join(weight, stride, result) == pixels


def test_zeros_are_skipped_only_among_small_inputs():
    after_relu = np.zeros(16)
    assert sparse_offset(after_relu, np.tile([0, 20.0], 50), 144) == 0
    assert sparse_offset(after_relu, np.full(100, 150.0), 144) == 128
    assert sparse_offset(after_relu + 100, np.tile([0, 20.0], 50), 144) is None
