import pytest

from sipnn_tools.board.connection import Emulator
from sipnn_tools.deploy.install import deploy
from support.boards import dense_pair
from support.device import save
from support.interpreters import require


@pytest.fixture(scope="session")
def old_image(tmp_path_factory):
    """The flash of an M4 to which dense_pair(1) was deployed as "model"."""
    with Emulator(require("qemu-m4"), filesystem=512 << 10) as emulator:
        deploy(save(dense_pair(1), tmp_path_factory.mktemp("old")), port=emulator.port)
        return emulator.flash()


@pytest.fixture
def board(old_image):
    with Emulator("qemu-m4", image=old_image) as emulator:
        yield emulator
