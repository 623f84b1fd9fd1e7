"""The other ways onto a board: mip from the checkout or from `sipnn build`, and freezing."""

import runpy

import pytest

from sipnn_tools.board.connection import Emulator
from sipnn_tools.compiler.mpy import cross_compile
from sipnn_tools.deploy.build import write_build
from sipnn_tools.deploy.listing import CHECKOUT_LISTING, source_listing
from sipnn_tools.errors import SipnnError
from sipnn_tools.packaging.modules import module_names
from support.boards import ROOT, answer_of, as_files, dense_pair, expected, mpremote
from support.interpreters import require


def test_package_json_lists_every_module():
    assert CHECKOUT_LISTING.read_bytes() == source_listing(), "run python -m sipnn_tools.deploy.listing"


@pytest.mark.slow
@pytest.mark.parametrize("kernels", ["bytecode", "compiled"])
def test_mip_installs_the_sources_or_a_build(kernels, tmp_path):
    listing = CHECKOUT_LISTING if kernels == "bytecode" else write_build("qemu-m4", tmp_path)[-1]
    with Emulator(require("qemu-m4"), as_files(dense_pair(1))) as emulator:
        mpremote(emulator, "mip", "install", listing)
        assert answer_of(emulator) == expected(dense_pair(1))
        printed = mpremote(emulator, "exec", "import sipnn; print(sipnn.load('model.param').kernels)")
        *notices, kind = printed.strip().splitlines()
        assert kind == kernels and len(notices) == (kernels == "bytecode")


def test_the_manifest_freezes_modules_that_mpy_cross_takes(monkeypatch):
    frozen = []

    def package(name, files, base_path, opt):
        for file in files:
            cross_compile(file, (ROOT / base_path / name / file).read_text(encoding="utf-8"))
            frozen.append(file.removesuffix(".py"))

    monkeypatch.chdir(ROOT)  # as MicroPython's tools do
    runpy.run_path("manifest.py", {"package": package, "metadata": lambda **_: None})
    assert frozen == module_names()


def test_a_build_replaces_an_earlier_one_and_nothing_else(tmp_path):
    write_build("pico", tmp_path)
    (tmp_path / "sipnn" / "mine.mpy").write_bytes(b"mine")
    paths = write_build("pico", tmp_path, "bytecode")
    assert {path for path in tmp_path.rglob("*") if path.is_file()} == {
        *paths,
        tmp_path / "sipnn" / "mine.mpy",
    }
    assert (tmp_path / "sipnn" / "kernels_qconv.mpy").read_bytes()[2] == 0


@pytest.mark.parametrize(
    ("path", "message"), [("package.json", "is not from"), ("sipnn/loading.py", "instead")]
)
def test_a_build_does_not_go_among_other_files(tmp_path, path, message):
    (tmp_path / "sipnn").mkdir()
    (tmp_path / path).write_text("{}")
    with pytest.raises(SipnnError, match=message):
        write_build("pico", tmp_path, "bytecode")
    assert [each for each in tmp_path.rglob("*") if each.is_file()] == [tmp_path / path]
