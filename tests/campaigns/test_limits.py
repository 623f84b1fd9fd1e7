"""The format's limits, and large models below them."""

import numpy as np
import pytest

from sipnn_tools.board.connection import connect
from sipnn_tools.compiler.jit import runtime
from support.boards import PRELUDE, as_files, ask
from support.device import deployed, library, run_here, save
from support.interpreters import require
from support.large_models import converted_blocks, past_limits, stock_blocks, stock_branches

COUNTED = """
import emulator

def counted(stem):
    emulator.start()
    message = failure(lambda: sipnn.load(stem + ".param"))
    return emulator.stop(), message
"""


@pytest.mark.parametrize("make", [converted_blocks, stock_blocks])
def test_each_limit_is_named(make, tmp_path):
    for pair, wanted in past_limits(make(8)).values():
        with pytest.raises(runtime().ModelTooBigError, match=wanted):
            runtime().load(save(pair, tmp_path))


@pytest.mark.slow
@pytest.mark.parametrize("whole_build", [False, True])
@pytest.mark.parametrize("make", [converted_blocks, stock_blocks])
def test_too_many_layers_or_blobs_are_refused_sooner_than_a_small_model_loads(make, whole_build):
    small = make(8)
    files = library("qemu-m4") | as_files(small) if whole_build else deployed("qemu-m4", {"model": small})
    limits = {name: past_limits(small)[name] for name in ("layers", "blobs alive at once")}
    for name, (pair, _) in limits.items():
        files |= as_files(pair, name)
    with connect(require("qemu-m4"), files, heap=176 << 10) as device:
        device.exec(PRELUDE + COUNTED)
        most, failure = ask(device, "counted('model')")
        assert failure is None
        for name, (_, wanted) in limits.items():
            instructions, failure = ask(device, f"counted({name!r})")
            assert failure.startswith("ModelTooBigError") and wanted in failure and instructions < most


def test_blobs_that_outlive_many_layers_keep_their_values(tmp_path):
    pair, x = stock_branches(80), np.random.default_rng(0).normal(size=(4, 2, 2)).astype(np.float32)
    *outputs, kept = run_here(pair, [x.tobytes()])
    assert kept == x.tobytes() and len(outputs) == 40
    for output in outputs:
        assert np.allclose(
            np.frombuffer(output, "<f4").reshape(2, 2, 2), np.maximum(0.1 * x.sum(0), 0), atol=1e-3
        )
