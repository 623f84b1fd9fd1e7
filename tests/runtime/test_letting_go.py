"""What a board keeps of the package after `load()`, and how it finds a model's packs."""

from pathlib import Path

import pytest

from sipnn_tools.board.connection import connect
from sipnn_tools.board.profiles import load_board
from sipnn_tools.host_runtime.model_files import read_model
from sipnn_tools.packaging.packs import own_modules, runtime_files
from sipnn_tools.packaging.variant import Variant
from support.boards import PRELUDE, as_files, ask, conv_pair, dense_pair, digits_pair, expected, sources
from support.device import deployed, library, save
from support.interpreters import require

IMPORTED = (
    "sorted({name[6:].replace('.', '_').split('_')[0] for name in sys.modules if name.startswith('sipnn.')})"
)


@pytest.mark.parametrize("kind", ["compiled", "viper", "bytecode"])
def test_only_the_kernels_stay_and_a_second_load_works(kind):
    with connect(require("qemu-m4"), deployed("qemu-m4", {"model": dense_pair(1)}, kind)) as device:
        device.exec(PRELUDE + "first = sipnn.load('model.param')")
        assert ask(device, f"{IMPORTED}, first.kernels") == (
            ["kernels", *["views"] * (kind == "bytecode")],
            kind,
        )
        device.exec("sipnn.save_snapshot('model.param'); second = sipnn.load('model.param', verify='always')")
        assert ask(device, "failure(lambda: sipnn.load('model.bin'))").startswith("DamagedModelError")
        assert ask(device, "answer(first), answer(second)") == (expected(dense_pair(1)),) * 2
        assert not {"loading", "parsing", "ops"} & set(ask(device, IMPORTED))


@pytest.mark.slow
@pytest.mark.parametrize("form", ["sources", "whole build"])
def test_a_package_with_no_packs_loads_again_and_updates_after_letting_go(form):
    models = as_files(dense_pair(1)) | as_files(conv_pair(), "conv") | as_files(conv_pair(True), "rows")
    with connect(
        require("qemu-m4"), (sources() if form == "sources" else library("qemu-m4")) | models
    ) as device:
        device.exec(PRELUDE + "first = sipnn.load('model.param')")
        assert not {"loading", "parsing", "ops", "layers"} & set(ask(device, IMPORTED))
        device.exec("second = sipnn.load('model.param', verify='always'); rows = sipnn.load('rows.param')")
        device.exec("sipnn.save_snapshot('model.param')")
        device.exec("sipnn.update('model.param', open('conv.param', 'rb'), open('conv.bin', 'rb'))")
        assert not {"loading", "parsing", "ops", "layers"} & set(ask(device, IMPORTED))
        old, new = expected(dense_pair(1)), expected(conv_pair())
        assert ask(device, "answer(first), answer(second), answer(sipnn.load('model.param'))") == (
            old,
            old,
            new,
        )
        assert "read_rows gave 1 bytes" in ask(device, "failure(lambda: rows.run(lambda view: 1))")


@pytest.mark.parametrize("kind", ["compiled", "bytecode"])
def test_an_interpreter_without_crc32_checks_the_files_all_the_same(kind):
    pair = dense_pair(1)
    files = deployed("qemu-m4", {"model": pair}, kind)
    files |= {"bad.param": pair.param, "bad.bin": pair.bin[:2000] + b"??" + pair.bin[2002:]}
    with connect(require("qemu-m4"), files) as device:
        device.exec("import sys; sys.modules['binascii'] = sys.modules['ubinascii'] = sys\n" + PRELUDE)
        device.exec("nets = [sipnn.load('model.param', verify=each) for each in ('load', 'always')]")
        assert "1024 bytes from offset 1024" in ask(device, "failure(lambda: sipnn.load('bad.param'))")
        device.exec("sipnn.save_snapshot('model.param'); os.remove('lib/sipnn/parsing.mpy')")
        device.exec("nets.append(sipnn.load('model.param'))")
        assert ask(device, "[(answer(net), net.verified) for net in nets]") == [(expected(pair), True)] * 3


def test_an_operation_in_the_interpreter_outlives_the_loader():
    with connect(require("qemu-m4"), deployed("qemu-m4", {"model": conv_pair(True)})) as device:
        device.exec(PRELUDE + "net = sipnn.load('model.param'); net.run(len)")
        assert "read_rows gave 1 bytes" in ask(device, "failure(lambda: net.run(lambda view: 1))")
        assert "ops" not in ask(device, IMPORTED)


def test_a_model_may_take_its_kernels_from_the_packs_of_two_others(interpreter, tmp_path):
    on = "unix" if interpreter == "circuitpython" else interpreter
    digits = read_model(save(digits_pair(), tmp_path))
    modules = own_modules(digits)
    halves = {"a.param": modules - {"kernels/qsparseconv"}, "b.param": modules - {"kernels/qdense"}}
    files = {f"lib/{path}": data for path, data in runtime_files(Variant(load_board(on).cpu), halves).items()}
    with connect(on, files | as_files(digits_pair())) as device:
        device.exec(PRELUDE)
        assert ask(device, "answer(sipnn.load('model.param'))") == expected(digits_pair())


def test_where_machine_code_is_never_freed_it_is_imported_once():
    with connect(require("qemu-xtensa"), deployed("qemu-xtensa", {"model": dense_pair(1)})) as device:
        device.exec(PRELUDE + "import esp32; sipnn.load('model.param').close()")
        free = "esp32.idf_heap_info(esp32.HEAP_EXEC)[0][1]"
        before = ask(device, free)
        assert ask(device, f"answer(sipnn.load('model.param')), {free}") == (expected(dense_pair(1)), before)


def test_a_firmware_that_refuses_machine_code_is_told_what_to_do():
    with connect(require("qemu-m0"), deployed("qemu-rv32", {"model": dense_pair(1)})) as device:
        device.exec(PRELUDE)
        failure = ask(device, "failure(lambda: sipnn.load('model.param'))")
    assert failure.startswith("RuntimeError: this board cannot load") and "--kernels bytecode" in failure


def test_the_snapshots_of_the_first_release_need_no_parser(tmp_path):
    param = Path(__file__).parents[1] / "releases/0.1.0/int8.param"
    runtime = runtime_files(Variant("cortex-m4f"), {"model.param": own_modules(read_model(param))})
    files = {f"lib/{path}": data for path, data in runtime.items() if "parsing" not in path}
    files |= {
        f"model{suffix}": param.with_suffix(suffix).read_bytes() for suffix in (".param", ".bin", ".snap")
    }
    with connect(require("qemu-m4"), files) as device:
        assert device.exec("import sipnn; print(sipnn.load('model.param').verified)").strip() == "True"
