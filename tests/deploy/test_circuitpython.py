"""`sipnn deploy --drive`, and what it copies run without the modules that CircuitPython lacks."""

import errno
import os
import shutil

import pytest

from sipnn_tools.board.connection import connect
from sipnn_tools.deploy.drive import read_drive
from sipnn_tools.deploy.install import deploy
from sipnn_tools.errors import SipnnError
from sipnn_tools.packaging.variant import Variant
from support.boards import ROOT, ask, dense_pair, digits_pair
from support.command import sipnn
from support.device import save
from support.interpreters import require

CODE = (ROOT / "examples" / "circuitpython" / "code.py").read_text()
# What stays of MicroPython's modules is what CircuitPython's shared-bindings have. `uctypes` stays too, and
# stands in for `memoryview.cast`.
HIDE = """
import sys

def keep(name, names=""):
    module = __import__(name) if names else None
    sys.modules[name] = type(name, (), {each: getattr(module, each) for each in names.split()})

keep("micropython", "const")
keep("os", "chdir getcwd listdir mkdir remove rename rmdir stat statvfs")
keep("time", "sleep")
keep("math", "e pi sqrt pow exp log cos sin tan acos asin atan atan2 ceil copysign fabs floor fmod frexp "
     "ldexp modf isfinite isinf isnan trunc")
for name in "machine", "vfs", "binascii", "hashlib", "deflate", "select":
    keep(name)
"""


def make_drive(folder, version="10.3.0", chip="rp2040", board="pico"):
    folder.mkdir(exist_ok=True)
    banner = f"Adafruit CircuitPython {version} on 2026-08-21; Maker with Friends Pico with {chip}"
    (folder / "boot_out.txt").write_bytes(f"{banner}\r\nBoard ID:{board}\r\nUID:E661\r\n".encode())
    return folder


def files_on(drive):
    return {
        path.relative_to(drive).as_posix(): path.read_bytes() for path in drive.rglob("*") if path.is_file()
    }


@pytest.fixture
def drive(tmp_path):
    return make_drive(tmp_path / "CIRCUITPY")


@pytest.mark.parametrize(
    ("version", "chip", "cpu", "source"),
    [
        ("8.2.10", "rp2040", "other", True),
        ("9.2.8", "rp2040", "other", False),
        ("10.3.0", "rp2040", "other", False),
        ("10.3.1", "rp2040", "cortex-m0", False),
        ("10.4.0-alpha.2", "rp2040", "cortex-m0", False),
        ("10.3.1-3-g1a2b3c-dirty", "rp2350a", "cortex-m4f", False),
        ("10.3.2", "nRF52840", "other", False),
        ("10.3.2", "ESP32S3", "other", False),
        ("11.10.1", "nRF52840", "cortex-m4f", False),
        ("11.0.0-alpha.1", "same54p20", "cortex-m4f", False),
        ("11.0.0", "ESP32S3", "xtensawin", False),
        ("11.0.0", "ESP32-PICO-D4", "xtensawin", False),
        ("11.0.0", "ESP32-C3FN4", "rv32imc", False),
        ("11.0.0", "samd21g18", "other", False),
    ],
)
def test_boot_out_decides_the_kernels(tmp_path, version, chip, cpu, source):
    assert read_drive(make_drive(tmp_path, version, chip))[1] == Variant(cpu, True, source)


def test_boards_that_differ_from_their_family(tmp_path):
    assert read_drive(make_drive(tmp_path, "11.0.0", "samd51g19", "pewpew_m4"))[1].kernels == "bytecode"
    assert read_drive(make_drive(tmp_path, "11.0.0", "ESP32S2"))[1].kernels == "viper"


@pytest.mark.parametrize(
    ("version", "chip", "cpu"), [("10.3.0", "rp2040", "cortex-m0"), ("11.0.0", "STM32H743", "cortex-m4f")]
)
def test_asking_for_compiled_kernels_overrides_the_rule(tmp_path, version, chip, cpu):
    variant = read_drive(make_drive(tmp_path, version, chip), "compiled")[1]
    assert (variant.cpu, variant.kernels) == (cpu, "compiled")


@pytest.mark.parametrize(
    ("version", "chip", "reason"),
    [("8.2.10", "rp2040", "too old"), ("11.0.0", "BCM2711", "BCM2711"), ("11.0.0", "ESP32-S2", "lacks")],
)
def test_compiled_kernels_that_cannot_work_are_refused(tmp_path, version, chip, reason):
    with pytest.raises(SipnnError, match=reason):
        read_drive(make_drive(tmp_path, version, chip), "compiled")


def test_a_folder_that_is_no_such_drive_is_left_alone(tmp_path):
    param = save(dense_pair(1), tmp_path)
    with pytest.raises(SipnnError, match=r"cannot read .*boot_out.txt"):
        deploy(param, drive=tmp_path)
    (tmp_path / "boot_out.txt").write_text("")
    with pytest.raises(SipnnError, match="names no version"):
        deploy(param, drive=tmp_path)
    assert not (tmp_path / "lib").exists()


def kernel_headers(drive):
    return {data[:3] for path, data in files_on(drive).items() if "/kernels_" in path}


def test_the_command_before_and_after_an_upgrade(drive, tmp_path):
    param = save(dense_pair(1), tmp_path)
    printed = sipnn("deploy", param, "--drive", drive)
    assert "with bytecode kernels" in printed.out and "CircuitPython" in printed.err
    assert kernel_headers(drive) == {b"C\x06\x00"}
    assert deploy(param, drive=drive).copied == {}
    copied = deploy(param, drive=make_drive(drive, "10.3.1")).copied
    assert all("/kernels_" in path or "/views" in path for path in copied)
    assert kernel_headers(drive) == {b"C\x06\x13"}


def test_a_full_drive_is_refused_before_any_write(drive, tmp_path, monkeypatch):
    usage = shutil.disk_usage(drive)._replace(free=20000)
    monkeypatch.setattr(shutil, "disk_usage", lambda _: usage)
    with pytest.raises(SipnnError, match="has 20000 free"):
        deploy(save(dense_pair(1), tmp_path), drive=drive)
    assert list(files_on(drive)) == ["boot_out.txt"]


@pytest.mark.parametrize("renames", range(1, 8))
def test_a_drive_that_goes_away_holds_no_mixture_that_imports(drive, tmp_path, monkeypatch, renames):
    deploy(save(dense_pair(1), tmp_path), drive=drive)
    before, rename, left = files_on(drive), os.rename, iter(range(renames))

    def failing(*paths):
        if next(left, None) is None:
            raise OSError(errno.EIO, "Input/output error")
        rename(*paths)

    with (
        monkeypatch.context() as patch,
        pytest.raises(SipnnError, match="Check that the board is plugged in"),
    ):
        patch.setattr(os, "rename", failing)
        deploy(save(dense_pair(2), tmp_path), drive=drive)
    assert not (drive / "lib" / "sipnn").exists()
    assert not [path for path in deploy(tmp_path / "model.param", drive=drive).copied if "/" in path]
    assert files_on(drive).keys() == before.keys() and files_on(drive)["model.bin"] == dense_pair(2).bin


@pytest.mark.slow
@pytest.mark.parametrize(
    ("on", "version", "dtype"),
    [
        ("qemu-m0", "10.3.1", "int8"),
        ("qemu-m0", "10.3.0", "fp16"),
        ("unix", "10.3.0", "int8"),
        ("unix", "8.2.10", "int8"),
        *[
            ("circuitpython", version, dtype)
            for version in ("10.3.0", "8.2.10")
            for dtype in ("int8", "fp16")
        ],
    ],
)
def test_code_py_runs_from_the_drive(tmp_path, on, version, dtype):
    if on == "circuitpython" and not os.environ.get("CIRCUITPYTHON"):
        pytest.skip("CIRCUITPYTHON names no unix build")
    drive = make_drive(tmp_path / "CIRCUITPY", version)
    deploy(save(digits_pair(dtype), tmp_path, "digits"), drive=drive)
    files = files_on(drive)
    if on != "circuitpython":
        files |= {path: b"M" + data[1:] for path, data in files.items() if path.endswith(".mpy")}
    with connect(require(on), files) as device:
        device.exec("" if on == "circuitpython" else HIDE)
        assert device.exec(CODE).splitlines()[-1] == "one"  # MicroPython could do better than bytecode
        device.exec("sipnn.update('digits.param', open('digits.param', 'rb'), open('digits.bin', 'rb'))")
        device.exec("import os; os.remove('digits.snap')")
        assert ask(device, "sipnn.load('digits.param', verify='always').verified")
        device.exec("with open('digits.bin', 'wb') as file: file.write(bytes(3000))")
        assert device.exec(CODE).startswith("no model yet: digits.param: ")
