"""Each int8 operator without filters against float arithmetic on the same bytes, in steps of its output."""

import numpy as np
import pytest

from sipnn_tools.errors import SipnnError
from sipnn_tools.graph import ops
from sipnn_tools.graph.model import Node, Quantisation
from support.device import make_pair, run_here
from support.int8_operators import KINDS, LONG, Lowered, lowered, on_noise, through_floats

ROUNDING = 0.6  # the nearest byte is up to 0.5 away
LINEAR_RESIZE = 2  # two roundings, and positions in 256ths


def error(case):
    return case.error(run_here(make_pair(case.program), case.inputs)[0])


@pytest.mark.parametrize("wild", [False, True], ids=["calibrated", "any scales"])
@pytest.mark.parametrize("kind", KINDS)
def test_every_option(kind, wild):
    for seed in range(240 if kind == "binary" else 50):
        case = lowered(kind, seed, wild)
        if getattr(case.node.op, "mode", "") != "linear":
            assert error(case) <= ROUNDING, seed
        elif not wild:
            assert error(case) <= LINEAR_RESIZE, seed


@pytest.mark.parametrize("name", LONG)
def test_the_longest_axes(name):
    assert error(LONG[name]()) <= 1


@pytest.mark.parametrize("spread", [1, 2, 5, 256])
def test_layer_norm_of_nearly_equal_values(spread):
    op = ops.LayerNorm(np.ones(24), np.zeros(24), 1e-5)
    case = on_noise(op, [(40, 24)], (40, 24), lambda rng, shape: 255 - rng.integers(0, spread, shape))
    assert error(case) <= ROUNDING


def test_an_attention_mask_leaves_the_other_scores_exact():
    scores = Quantisation(0.1, 128)
    shapes = dict.fromkeys(["x", "mask", "y"], (16, 16))
    nodes = [
        Node("mask", ops.Constant(np.triu(np.full((16, 16), -1e30), 1)), [], ["mask"]),
        Node("add", ops.Binary("add"), ["x", "mask"], ["y"]),
    ]
    scales = {"x": scores, "y": scores, "mask": Quantisation(1e30 / 255, 255)}
    assert error(Lowered(nodes, shapes, {"x": np.arange(256).reshape(16, 16)}, scales)) < 1e-3


def test_an_index_beyond_a_byte_is_refused():
    with pytest.raises(SipnnError, match="ArgMax over 257 values is above int8's limit of 256"):
        on_noise(ops.ArgMax(0), [(257,)], (1,))


@pytest.mark.parametrize("places", [1, 7, 600])
def test_to_floats_and_back(places):
    program, inputs, expected = through_floats(places)
    assert run_here(make_pair(program), inputs) == expected
