import pytest

import sipnn_tools
from support.command import DIGITS


@pytest.fixture(scope="session")
def digits(tmp_path_factory):
    """The example as an int8 .param, in a folder with an awkward name."""
    stem = tmp_path_factory.mktemp("mes modèles") / "chiffres v1.2"
    options = {"calibration": DIGITS / "calibration.npy", "labels": DIGITS / "labels.txt"}
    return sipnn_tools.convert(DIGITS / "digits.onnx", stem, **options).paths[0]
