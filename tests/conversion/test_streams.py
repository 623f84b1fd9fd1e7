"""The report on a --stateful model covers many steps, not only the first."""

import numpy as np
import pytest

import sipnn_tools
from support.onnx_models import Model

STEPS = np.random.default_rng(0).uniform(0.5, 1, size=(600, 1, 2)).astype(np.float32)
DECAY = np.float32([[0.99976, 0], [0, 0.99]])  # the first is 1 in 16 bits, which one step does not show


def leaky_sum(folder):
    m = Model()
    total = m.Add(m.input(1, 2), m.MatMul(m.input(1, 2, name="sum_in"), DECAY), outputs=["sum_out"])
    return m.save(folder, m.Neg(total), total)


def exact(steps):
    totals = [np.zeros(2)]
    for step in steps:
        totals.append(step[0] + totals[-1] @ DECAY)
    return -np.array(totals[1:])


@pytest.mark.parametrize(("dtype", "warned"), [("fp16", True), ("fp32", False)])
def test_the_reported_error_is_that_of_the_stream(tmp_path, dtype, warned):
    made = sipnn_tools.convert(
        leaky_sum(tmp_path), tmp_path / "m", stateful=True, dtype=dtype, validation=STEPS
    )
    misses = np.abs(sipnn_tools.run(made.paths[0], STEPS).values - exact(STEPS))
    assert made.accuracy.outputs[0].largest == pytest.approx(misses.max(), rel=1e-2, abs=1e-2)
    assert any("piles up" in warning and "fp32" in warning for warning in made.warnings) == warned


def test_noise_shows_the_drift_too(tmp_path):
    made = sipnn_tools.convert(leaky_sum(tmp_path), stateful=True, dtype="fp16")
    assert any("piles up" in warning for warning in made.warnings)


def test_a_sum_that_outgrows_its_first_step_is_not_called_poor(tmp_path):
    made = sipnn_tools.convert(leaky_sum(tmp_path), stateful=True, calibration=STEPS)
    assert made.accuracy.samples == 500 and made.accuracy.outputs[0].relative < 0.02
    assert not any("poor" in warning for warning in made.warnings)
