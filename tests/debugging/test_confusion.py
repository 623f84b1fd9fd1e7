"""Which classes are taken for which, in the reports of `run` and `convert`."""

import numpy as np
import pytest

from support.command import refusal, sipnn
from support.onnx_models import Model


@pytest.fixture
def folder(tmp_path):
    """A model that answers with its largest input, and samples of which it gets three wrong."""
    m = Model()
    m.Softmax(m.MatMul(m.input(1, 3), np.eye(3, dtype=np.float32)))
    m.save(tmp_path)
    (tmp_path / "labels.txt").write_text("cat\ndog\nfox\n")
    np.savez(tmp_path / "test.npz", x=np.eye(3)[[0, 0, 2, 2, 1, 0, 2]], y=[0, 0, 1, 1, 1, 2, 2])
    return tmp_path


def test_both_reports_name_the_confused_classes(folder):
    options = "-o", folder / "m", "--labels", folder / "labels.txt", "--validation", folder / "test.npz"
    converting = sipnn("convert", folder / "model.onnx", *options).out
    running = sipnn("run", folder / "m.param", folder / "test.npz", "--confusion").out
    assert all("dog as fox (2 of 3), fox as cat (1 of 2)" in each for each in (converting, running))
    rows = [line.split() for line in running.splitlines()[2:5]]
    assert rows == [["0", "cat", "2", ".", "."], ["1", "dog", ".", "1", "2"], ["2", "fox", "1", ".", "1"]]

    np.save(folder / "plain.npy", np.eye(3))
    assert "say their class" in refusal("run", folder / "m.param", folder / "plain.npy", "--confusion")
