import pytest

from support.onnx_models import convert_and_compare
from support.random_models import RandomModel


@pytest.mark.parametrize(
    "first", [0, 100, 200, *(pytest.param(n, marks=pytest.mark.slow) for n in (300, 400))]
)
def test_passes_keep_the_meaning(tmp_path, first):
    for seed in range(first, first + 100):
        try:
            convert_and_compare(RandomModel(seed).save(tmp_path))
        except Exception as error:
            error.add_note(f"seed {seed}")
            raise
