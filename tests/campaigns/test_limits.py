"""The format's limits, and large models below them."""

import numpy as np
import pytest

from sipnn_tools.compiler.jit import runtime
from support.device import run_here, save
from support.large_models import converted_blocks, past_limits, stock_blocks, stock_branches


@pytest.mark.parametrize("make", [converted_blocks, stock_blocks])
def test_each_limit_is_named(make, tmp_path):
    for pair, wanted in past_limits(make(8)).values():
        with pytest.raises(runtime().ModelTooBigError, match=wanted):
            runtime().load(save(pair, tmp_path))


def test_blobs_that_outlive_many_layers_keep_their_values(tmp_path):
    pair, x = stock_branches(80), np.random.default_rng(0).normal(size=(4, 2, 2)).astype(np.float32)
    *outputs, kept = run_here(pair, [x.tobytes()])
    assert kept == x.tobytes() and len(outputs) == 40
    for output in outputs:
        assert np.allclose(
            np.frombuffer(output, "<f4").reshape(2, 2, 2), np.maximum(0.1 * x.sum(0), 0), atol=1e-3
        )
