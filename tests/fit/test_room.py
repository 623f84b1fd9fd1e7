"""The model of flash against real filesystems, and the bound that spares the compiler."""

import pytest

from sipnn_tools.board.emulators.flash_image import pack_image
from sipnn_tools.board.profiles import load_board
from sipnn_tools.deploy.romfs_image import write_image
from sipnn_tools.errors import SipnnError
from sipnn_tools.fit.flash import Filesystem, romfs_size
from sipnn_tools.fit.heap import is_kernels
from sipnn_tools.fit.needs import Needs, runtime_sizes
from sipnn_tools.packaging.messages import trailer
from sipnn_tools.packaging.variant import Variant
from support.boards import digits_pair


@pytest.mark.parametrize("blocks", [1, 2, 3, 8, 9, 40])
def test_a_file_fills_littlefs_s_blocks_to_the_byte(blocks):
    largest = Filesystem.with_block(4096).largest_file(blocks * 4096)
    pack_image({"file": bytes(largest)}, (blocks + 2) * 4096)
    with pytest.raises(SipnnError):
        pack_image({"file": bytes(largest + 1)}, (blocks + 2) * 4096)


def test_fat_gives_any_file_whole_clusters():
    assert [Filesystem.with_block(512).space_of(size) for size in (0, 1, 512, 513)] == [0, 512, 512, 1024]
    assert Filesystem.with_block(512).largest_file(-5) == 0


def test_a_romfs_image_is_a_little_smaller_than_its_estimate():
    package = {f"module{size}.mpy": bytes(size) for size in range(0, 900, 41)}
    image = write_image({"lib": {"sipnn": package}, "model.bin": bytes(70001)})
    sizes = {f"sipnn/{name}": len(data) for name, data in package.items()} | {"model.bin": 70001}
    assert 0 <= romfs_size(sizes) - len(image) < 1024


@pytest.mark.slow
@pytest.mark.parametrize("dtype", ["int8", "fp32"])
@pytest.mark.parametrize("name", ["generic", "pico", "esp32-c3", "esp32"])
def test_the_bound_on_machine_code_holds(name, dtype):
    needs, board = Needs.of(digits_pair(dtype)), load_board(name)
    real, bound = needs.on(board), needs.at_most(board)
    assert real.left >= bound.left and real.flash <= bound.flash


@pytest.mark.slow
def test_machine_code_takes_heap_except_on_xtensa():
    needs = Needs.of(digits_pair())
    code = sum(
        size for path, size in runtime_sizes(needs.model, Variant("cortex-m4f")).items() if is_kernels(path)
    )
    code -= len(trailer())
    saved = needs.on(load_board("generic")).heap.from_text - needs.on(load_board("esp32")).heap.from_text
    assert 0.9 * code < saved <= code
