"""Joining modules and moving messages change nothing that an application can see."""

import ast
import builtins
import inspect
import symtable

import pytest

import sipnn
from sipnn_tools.board.connection import DeviceError, connect
from sipnn_tools.cache import cached
from sipnn_tools.compiler import mpy
from sipnn_tools.errors import SipnnError
from sipnn_tools.packaging.joining import join
from sipnn_tools.packaging.messages import messages, trailer
from sipnn_tools.packaging.modules import file_of, is_public, module_names, pack_for
from sipnn_tools.packaging.packs import runtime_files
from sipnn_tools.packaging.stripping import unparse
from sipnn_tools.packaging.variant import Variant
from support.boards import PRELUDE, as_files, ask, dense_pair, expected
from support.device import library, save
from support.interpreters import require

PUBLIC = [
    sipnn.load,
    sipnn.save_snapshot,
    sipnn.update,
    sipnn.Region,
    sipnn.SPIFlash,
    sipnn.Net,
    sipnn.Tensor,
]
LOCKED_SWAP = """
def locked():
    micropython.heap_lock()
    try:
        swap(1, 2)
    finally:
        micropython.heap_unlock()
"""


def public(names):
    return {name for name in names if not name.startswith("_")}


def named(body, name):
    (found,) = (each for each in body if getattr(each, "name", None) == name)
    return found


def arguments(definition):
    return [each.arg for each in definition.args.args]


@pytest.fixture
def device():
    with connect(require("unix"), library("unix") | as_files(dense_pair(1))) as connected:
        connected.exec(PRELUDE)
        yield connected


@pytest.fixture(scope="module")
def sources():
    """Of a whole build, and of packs that hold everything."""
    variant = Variant("other", source=True)
    chosen = {module for module in module_names() if pack_for(module) and is_public(module)}
    files = variant.files() | runtime_files(variant, {"all.param": chosen})
    return {path[len("sipnn/") : -3]: data.decode() for path, data in files.items() if path.endswith(".py")}


@pytest.mark.parametrize("original", PUBLIC, ids=lambda each: each.__name__)
def test_public_arguments_keep_their_names(original, sources):
    module = ast.parse(sources[file_of(original.__module__.partition(".")[2] or "__init__")])
    built = named(module.body, original.__name__)
    if inspect.isfunction(original):
        assert arguments(built) == inspect.getfullargspec(original).args
        return
    methods = {name for name, value in vars(original).items() if inspect.isfunction(value)}
    for name in public(methods) | methods & {"__init__"}:
        assert arguments(named(built.body, name)) == inspect.getfullargspec(getattr(original, name)).args


def test_a_board_has_the_public_names_of_the_sources(device, tmp_path):
    device.exec("net = sipnn.load(param='model.param', weights='model.bin', arena=None, verify='always')")
    assert ask(device, "answer(net)") == expected(dense_pair(1))
    with sipnn.load(save(dense_pair(1), tmp_path)) as net:
        assert public(dir(net)) <= set(ask(device, "dir(net)"))
        assert public(dir(net.inputs[0])) <= set(ask(device, "dir(net.inputs[0])"))
    names = sipnn.__all__
    assert ask(device, f"[getattr(sipnn, name).__name__ for name in {names}]") == names


def test_a_file_defines_every_global_that_it_uses(sources):
    for name, source in sources.items():
        top = symtable.symtable(source, name, "exec")
        defined = {each.get_name() for each in top.get_symbols() if each.is_assigned() or each.is_imported()}
        used, scopes = set(), [top]
        for scope in scopes:
            used |= {each.get_name() for each in scope.get_symbols() if each.is_global()}
            scopes += scope.get_children()
        assert used - defined - set(dir(builtins)) <= {"const"}, name


def test_whatever_a_file_imports_is_there(sources):
    nodes = [node for source in sources.values() for node in ast.walk(ast.parse(source))]
    imports = [node for node in nodes if isinstance(node, ast.ImportFrom) and node.level]
    assert imports
    for node in imports:
        offered = symtable.symtable(sources[node.module or "__init__"], "", "exec").get_identifiers()
        assert {alias.name for alias in node.names} <= set(offered), ast.unparse(node)


def test_every_message_is_looked_up(sources):
    nodes = [node for source in sources.values() for node in ast.walk(ast.parse(source))]
    calls = [node for node in nodes if isinstance(node, ast.Call) and ast.unparse(node.func) == "message"]
    assert {trailer()[2 - call.args[0].value :].split(b"\n")[0].decode() for call in calls} == set(messages())
    assert not any("\n" in text or "ran out" in text for text in messages())


def test_a_traceback_names_the_functions_of_the_sources(device):
    with pytest.raises(DeviceError, match=r'"loading", line 1, in load\n.*"loading_files", line 1, in read'):
        device.exec("sipnn.load('absent.param')")


@pytest.mark.parametrize(
    "call",
    [
        "sipnn.load('model.param', verify='twice')",
        "sipnn.load('model.param', arena=bytearray(4))",
        "sipnn.load('model.param', b'')",
        "sipnn.load('model.bin')",
    ],
)
def test_a_board_words_an_error_as_the_sources_do(device, call, tmp_path, monkeypatch):
    save(dense_pair(1), tmp_path)
    monkeypatch.chdir(tmp_path)
    with pytest.raises((sipnn.ModelError, ValueError)) as raised:
        eval(call)
    assert ask(device, f"failure(lambda: {call})") == f"{raised.typename}: {raised.value}"


def test_a_tuple_assignment_does_not_allocate(device):
    tree = ast.parse("def swap(a, b):\n a, b = b, a\n return a")
    device.exec(f"{LOCKED_SWAP}\n{ast.unparse(tree)}")
    assert ask(device, "failure(locked)").startswith("MemoryError")
    device.exec(unparse(tree.body))
    assert ask(device, "failure(locked)") is None


def test_builds_keep_tuples_bare(sources):
    assert "high, low = -high, -low" in sources["extras"]


def test_joined_modules_may_not_define_the_same_public_name():
    with pytest.raises(ValueError, match="each define size"):
        join({"errors": ast.parse("size = 1"), "shapes": ast.parse("def size(): pass")})


def test_in_a_pack_each_member_keeps_the_meaning_of_its_names():
    source = "def size(): return {0}\ndef twice(): return 2 * size()\ndef own(size): return size + twice()"
    trees = {"ops/qadd": ast.parse(source.format(1)), "ops/qconv": ast.parse(source.format(10))}
    pack = {}
    exec(unparse(join(trees, list(trees))), pack)
    assert [pack[name].own(100) for name in ("ops_qadd", "ops_qconv")] == [102, 120]


@pytest.mark.parametrize("spoil", [lambda data: b"", lambda data: data[:-1], lambda data: data[:-1] + b"?"])
def test_a_damaged_cache_entry_is_made_again(spoil, tmp_path, monkeypatch):
    monkeypatch.setenv("SIPNN_CACHE", str(tmp_path))
    assert [cached("key", lambda: b"first"), cached("key", lambda: b"unused")] == [b"first"] * 2
    entry = tmp_path / "kernels" / "key"
    entry.write_bytes(spoil(entry.read_bytes()))
    assert [cached("key", lambda: b"again"), cached("key", lambda: b"unused")] == [b"again"] * 2


def test_a_complaint_of_mpy_cross_is_a_failure_whatever_its_status(monkeypatch):
    run = mpy.mpy_cross.run
    monkeypatch.setattr(mpy.mpy_cross, "run", lambda *words, **options: run("--version", *words, **options))
    with pytest.raises(SipnnError, match="cannot compile noisy: MicroPython"):
        mpy.cross_compile("noisy", "")
