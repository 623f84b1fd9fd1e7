"""What a board tells its user: that it is slower than it need be, and where an error arose."""

import re

import pytest

from sipnn_tools.board.connection import DeviceError, Emulator, connect
from sipnn_tools.board.emulators.flash_image import unpack_image
from sipnn_tools.board.probe import cpu_of
from sipnn_tools.compiler.source import FIRMWARE
from sipnn_tools.deploy.install import deploy
from sipnn_tools.packaging.variant import Variant
from support.boards import answer_of, as_files, conv_pair, dense_pair, expected, sources
from support.command import sipnn
from support.device import save
from support.interpreters import require

NOTICE = "hundreds of times slower"
TWO_LOADS = "import sipnn\nfor _ in 1, 2: sipnn.load('model.param').close()"


def test_the_sources_say_once_that_they_are_slow():
    with connect(require("unix"), sources() | as_files(dense_pair(1))) as device:
        printed = device.exec(TWO_LOADS)
    assert printed.count(NOTICE) == 1 and "sipnn deploy" in printed


@pytest.mark.parametrize(("kernels", "times"), [("bytecode", 1), ("viper", 0), ("compiled", 0)])
def test_only_a_build_of_bytecode_says_so(kernels, times, tmp_path):
    folder = tmp_path / "out"
    sipnn("build", save(dense_pair(1), tmp_path), "-o", folder, "--board", "qemu-m4", "--kernels", kernels)
    files = {path.relative_to(folder).as_posix(): path.read_bytes() for path in folder.rglob("*.*")}
    assert sum(data.count(NOTICE.encode()) for data in files.values()) == times
    with connect(require("qemu-m4"), files) as device:
        assert device.exec(TWO_LOADS).count(NOTICE) == times


@pytest.mark.parametrize("version", [0x306, 0x206, 0x305])
def test_a_board_that_cannot_do_better_is_silent(version, monkeypatch, capsys):
    source = Variant("other", source=True, says_if_slow=True).files(["views"])["sipnn/views.py"]
    for arch in range(16):
        monkeypatch.setattr("sys.implementation._mpy", version | arch << 10, raising=False)
        exec(source, {})
        could = version == 0x306 and cpu_of(arch << 10, None) != "other"
        assert (NOTICE in capsys.readouterr().err) == could


def first_place(device, code):
    """The innermost frame of the first traceback, as the text of that line in the sources."""
    with pytest.raises(DeviceError) as caught:
        device.exec(code)
    first = (caught.value.output + caught.value.traceback).split("Traceback")[1]
    file, line = re.findall(r'File "sipnn/(.*)", line (\d+)', first)[-1]
    return file, (FIRMWARE / file).read_text(encoding="utf-8").splitlines()[int(line) - 1].strip()


@pytest.mark.slow
def test_debug_names_the_line_that_raised_and_the_next_deploy_undoes_it(board, old_image, tmp_path):
    other = save(conv_pair(), tmp_path, "other")
    assert "compiled kernels" in sipnn("deploy", other, "--debug", "--port", board.port).out
    assert answer_of(board) == expected(dense_pair(1))
    with board.connect() as device:
        device.put("cut.param", dense_pair(1).param)
        device.put("cut.bin", conv_pair().bin)
        assert device.exec("import sipnn\nnet = sipnn.load('other.param')\nnet.close()") == ""
        assert first_place(device, "net.run()")[1].startswith('raise ValueError("this model is closed')
        file, line = first_place(device, "sipnn.load('cut.param')")
        assert line.startswith("raise DamagedModelError(") and file != "loading/loader.py"
        device.exec("import os; os.remove('cut.param'); os.remove('cut.bin')")
    deploy(other, port=board.port)
    with Emulator("qemu-m4", image=old_image) as plain:
        deploy(other, port=plain.port)
        assert unpack_image(board.flash()) == unpack_image(plain.flash())
