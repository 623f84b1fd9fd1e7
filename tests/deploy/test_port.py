"""`sipnn deploy` to the emulated boards, through their serial ports."""

from contextlib import suppress

import pytest
import serial

from sipnn_tools.board.connection import DeviceError, Emulator
from sipnn_tools.board.emulators.flash_image import unpack_image
from sipnn_tools.board.probe import Facts, cpu_of, probe
from sipnn_tools.board.serial_device import SerialDevice
from sipnn_tools.deploy import install
from sipnn_tools.deploy.install import deploy
from sipnn_tools.deploy.storage import BoardStorage
from sipnn_tools.errors import SipnnError
from sipnn_tools.fit.heap import UNCERTAINTY
from sipnn_tools.fit.needs import least_heap
from sipnn_tools.host_runtime.model_files import read_model
from sipnn_tools.packaging.variant import Variant
from support.boards import ROOT, answer_of, conv_pair, dense_pair, digits_pair, expected, mpremote
from support.command import sipnn
from support.device import save
from support.interpreters import require

CPUS = {"qemu-m4": "cortex-m4f", "qemu-m0": "cortex-m0", "qemu-rv32": "rv32imc", "qemu-xtensa": "xtensawin"}


def fill_disk(emulator, free_blocks):
    with emulator.connect() as device:
        device.exec(
            f"import os\nfor n in range(os.statvfs('/')[4] - {free_blocks}):\n"
            " with open('junk', 'ab') as file: file.write(bytes(4080))"
        )


@pytest.mark.slow
def test_one_command_gives_a_prediction(emulated, tmp_path):
    with Emulator(emulated, {"main.py": b"while True: pass"}) as emulator:
        printed = sipnn("deploy", save(digits_pair(), tmp_path, "digits"), "--port", emulator.port).out
        assert f"on {CPUS[emulated]}, with compiled kernels" in printed
        assert "at 2 (two)" in printed
        files = unpack_image(emulator.flash())
        assert "digits.snap" in files and not [path for path in files if "staging" in path]
        listing = files["lib/sipnn/packs.json"]
        assert b"kernels.qsparseconv" in listing and b"qpool" not in listing and b"ncnn" not in listing
        assert mpremote(emulator, "run", ROOT / "examples" / "first_prediction.py").startswith("seven, ")


def test_a_board_that_is_thrown_away_is_called_so(board, tmp_path):
    param = save(dense_pair(1), tmp_path)
    assert "keeps no files" in deploy(param, port=require("qemu-m4")).notes[-1]
    assert not deploy(param, port=board.port).notes


def test_only_what_has_changed_is_copied(board, tmp_path):
    before = board.flash()
    assert deploy(save(dense_pair(1), tmp_path), port=board.port).copied == {}
    assert board.flash() == before
    copied = deploy(save(dense_pair(2), tmp_path), port=board.port).copied
    assert set(copied) == {"model.param", "model.bin", "model.snap"}
    assert answer_of(board) == expected(dense_pair(2))


def test_a_damaged_module_is_mended(board, tmp_path):
    with board.connect() as device:
        device.put("lib/sipnn/loading.mpy", device.get("lib/sipnn/loading.mpy")[:-1] + b"?")
    assert list(deploy(save(dense_pair(1), tmp_path), port=board.port).copied) == ["lib/sipnn/loading.mpy"]


def test_other_models_keep_their_modules(board, tmp_path):
    assert deploy(save(conv_pair(), tmp_path, "other"), port=board.port, kernels="viper").kernels == "viper"
    assert answer_of(board, "other") == expected(conv_pair())
    assert answer_of(board) == expected(dense_pair(1))


def test_a_board_whose_flash_is_fat_and_is_mounted_in_a_folder(tmp_path):
    remount = "vfs.umount('/'); vfs.mount(vfs.VfsFat(emulator.Flash()), '/flash'); os.chdir('/flash')"
    with Emulator(require("qemu-m4"), filesystem=1 << 20) as emulator:
        with emulator.connect() as device:
            device.exec("import emulator, vfs; vfs.umount('/'); flash = emulator.Flash(); flash.ioctl(6, 1)")
            device.exec("vfs.VfsFat.mkfs(flash); vfs.mount(vfs.VfsFat(flash), '/')")
            device.put(
                "boot.py", f"import emulator, os, sys, vfs; {remount}; sys.path[2] = '/flash/lib'".encode()
            )
        for seed in (1, 2):
            done = deploy(save(dense_pair(seed), tmp_path), port=emulator.port)
            assert ("lib/sipnn/loading.mpy" in done.copied) == (seed == 1)
            assert answer_of(emulator) == expected(dense_pair(seed))


def test_any_name_stays_text(board, tmp_path):
    name = 'l\'été "1" {x}\\n'
    deploy(save(dense_pair(2), tmp_path, name), port=board.port)
    assert answer_of(board, name) == expected(dense_pair(2))


@pytest.mark.parametrize("folder", ["lib/sipnn", "sipnn"])
def test_sources_that_would_be_imported_first_are_replaced(folder, tmp_path):
    files = {
        f"{folder}/__init__.py": b"raise ValueError",
        f"{folder}/net/gone.py": b"",
        f"{folder}/x.txt": b"mine",
    }
    with Emulator(require("qemu-m4"), files) as emulator:
        deploy(save(dense_pair(1), tmp_path), port=emulator.port)
        after = unpack_image(emulator.flash())
    assert after.keys() & files.keys() == {f"{folder}/x.txt"} and f"{folder}/__init__.mpy" in after


def test_a_sipnn_earlier_on_the_path_is_outranked(tmp_path):
    files = {
        "boot.py": b"import sys; sys.path.insert(1, '/rom')",
        "rom/sipnn/__init__.py": b"raise ValueError",
    }
    with Emulator(require("qemu-m4"), files) as emulator:
        assert "sipnn/__init__.mpy" in deploy(save(dense_pair(1), tmp_path), port=emulator.port).copied


@pytest.mark.slow
def test_a_board_of_another_mpy_version_gets_sources_and_a_note(monkeypatch, tmp_path):
    monkeypatch.setattr(install, "probe", lambda _: Facts(False, (1, 18), (5, 0), "cortex-m4", 10**5, 10**5))
    done = deploy(save(dense_pair(1), tmp_path), port=require("qemu-m4"))
    assert done.kernels == "bytecode" and "slower" in done.notes[0] and "lib/sipnn/__init__.py" in done.copied


@pytest.mark.parametrize(
    ("arch", "has_dsp", "cpu"),
    [
        (6, False, "cortex-m3"),
        (6, None, "cortex-m3"),
        (6, True, "cortex-m4"),
        (7, None, "cortex-m4f"),
        (9, None, "other"),
    ],
)
def test_a_cortex_m3_gets_no_dsp_instructions(arch, has_dsp, cpu):
    assert cpu_of(arch << 10 | 3 << 8 | 6, has_dsp) == cpu


@pytest.mark.slow
@pytest.mark.parametrize(("dtype", "on"), [("fp32", "qemu-m4"), ("fp16", "qemu-m0")])
def test_float_models(dtype, on, tmp_path):
    assert deploy(save(digits_pair(dtype), tmp_path), port=require(on)).answer


def test_a_model_that_reads_its_input_in_rows(tmp_path):
    assert deploy(save(conv_pair(input_rows=True), tmp_path), port=require("unix")).answer


def test_a_stock_pair_that_states_no_shape(board, tmp_path):
    (tmp_path / "stock.param").write_text("7767517\n2 2\nInput x 0 1 x\nSoftmax y 1 1 x y 0=0 1=1\n")
    (tmp_path / "stock.bin").write_bytes(b"")
    assert deploy(tmp_path / "stock.param", port=board.port, input_shape=(9,)).answer


def test_too_big_an_arena_is_refused_before_any_write(tmp_path):
    with Emulator(require("qemu-m4"), heap=24 << 10, filesystem=512 << 10) as emulator:
        before = emulator.flash()
        with pytest.raises(SipnnError, match=r"arena is \d+ bytes, .* Nothing was written"):
            deploy(save(dense_pair(1, inputs=30000, outputs=1), tmp_path), port=emulator.port)
        assert emulator.flash() == before


@pytest.mark.slow
def test_the_least_heap_is_a_little_below_the_real_need(old_image, tmp_path):
    model = read_model(save(dense_pair(1), tmp_path))
    least = model.arena_size + least_heap(model, Variant("cortex-m4f"))

    def loads_with(free):
        with Emulator("qemu-m4", heap=free, image=old_image) as emulator, emulator.connect() as device:
            heap = 2 * free - probe(device).free_heap
        with Emulator("qemu-m4", heap=heap, image=old_image) as emulator, emulator.connect() as device:
            with suppress(DeviceError):
                return device.exec("import sipnn; sipnn.load('model.param')") == ""
            return False

    assert not loads_with(least) and loads_with(least + UNCERTAINTY)


def test_a_model_that_does_not_run_is_taken_back(board, tmp_path):
    with board.connect() as device:
        device.put("boot.py", b"import sipnn\nsipnn.Net.step = None")
    before = unpack_image(board.flash())
    with pytest.raises(SipnnError, match=r"does not run on .* files are as they were"):
        deploy(save(conv_pair(), tmp_path), port=board.port)
    assert unpack_image(board.flash()) == before


def test_a_wrong_answer_is_taken_back(board, tmp_path):
    with board.connect() as device:
        device.put("boot.py", b"import sipnn\nsipnn.Net.step = lambda *_: False")
    with pytest.raises(SipnnError, match=r"output y on .* is not what this computer gets.* as they were"):
        deploy(save(dense_pair(2), tmp_path), port=board.port)
    assert unpack_image(board.flash())["model.bin"] == dense_pair(1).bin


@pytest.mark.slow
def test_a_flag_is_needed_where_two_copies_do_not_fit(board, tmp_path):
    deploy(save(dense_pair(1, outputs=300), tmp_path), port=board.port)
    fill_disk(board, 10)
    before, new = board.flash(), dense_pair(2, outputs=300)
    with pytest.raises(SipnnError, match=r"do not fit side by side.* --in-place"):
        deploy(save(new, tmp_path), port=board.port)
    with pytest.raises(SipnnError, match=r"needs \d+ bytes.* Nothing was written"):
        deploy(save(dense_pair(2, outputs=900), tmp_path), port=board.port, in_place=True)
    assert board.flash() == before
    deploy(save(new, tmp_path), port=board.port, in_place=True)
    assert answer_of(board) == expected(new)


def test_a_disk_that_fills_up_anyway_loses_nothing(board, tmp_path, monkeypatch):
    fill_disk(board, 4)
    before = unpack_image(board.flash())
    monkeypatch.setattr(BoardStorage, "space", lambda _: (4096, 1 << 20))
    with pytest.raises(SipnnError, match="the filesystem is full"):
        deploy(save(dense_pair(2, outputs=300), tmp_path), port=board.port)
    assert unpack_image(board.flash()) == before


def test_a_file_that_arrives_wrong_is_not_committed(board, tmp_path, monkeypatch):
    put = SerialDevice.put
    monkeypatch.setattr(SerialDevice, "put", lambda self, path, data, _: put(self, path, data[::-1]))
    with pytest.raises(SipnnError, match="not what was written"):
        deploy(save(dense_pair(2), tmp_path), port=board.port)
    assert answer_of(board) == expected(dense_pair(1))


def test_an_unplugged_cable_and_the_next_deploy(board, tmp_path):
    def unplug(task, done, total):
        if task == "Copying" and 0 < done < total:
            board.reboot()

    with pytest.raises(SipnnError, match=r"check the cable.* old model or the new one"):
        deploy(save(dense_pair(2), tmp_path), port=board.port, progress=unplug)
    assert answer_of(board) == expected(dense_pair(1))
    deploy(tmp_path / "model.param", port=board.port)
    assert not [path for path in unpack_image(board.flash()) if "staging" in path]


def test_no_board_and_a_busy_port(board, tmp_path, monkeypatch):
    param = save(dense_pair(1), tmp_path)
    monkeypatch.setattr("serial.tools.list_ports.comports", list)
    with pytest.raises(SipnnError, match="no board found on USB"):
        deploy(param)
    with pytest.raises(SipnnError, match="there is no serial port"):
        deploy(param, port=str(tmp_path / "ttyACM0"))
    with serial.Serial(board.port, exclusive=True), pytest.raises(SipnnError, match="is busy"):
        deploy(param, port=board.port)
