"""Imports resolve, and run one way: each part of the host tools uses only the parts before it."""

import ast
import runpy
from pathlib import Path

import pytest

import sipnn
import sipnn_tools
from sipnn_tools.read.formats import FORMATS
from support.boards import ROOT

PARTS = [
    *("errors", "progress", "wording", "cache", "files", "sizes", "input_shapes", "pair"),
    *("compiler", "graph", "program", "param_lines", "samples", "host_runtime", "packaging"),
    *("floats.codes", "floats.shapes"),
    *("read", "passes", "sensors", "floats", "int8", "plan", "write", "recordings"),
    *("board", "decisions", "fit", "deploy", "conversion", "inspection", "debugging", "cli"),
]


def imports(package):
    """Pairs of a module and a name that it imports, in full. Relative imports are left out."""
    root = Path(package.__file__).parent
    for path in root.rglob("*.py"):
        module = ".".join(path.relative_to(root.parent).with_suffix("").parts)
        for node in ast.walk(ast.parse(path.read_bytes())):
            if isinstance(node, ast.Import):
                yield from ((module, alias.name) for alias in node.names)
            elif isinstance(node, ast.ImportFrom) and not node.level:
                yield from ((module, f"{node.module}.{alias.name}") for alias in node.names)


def place(name):
    places = [index for index, part in enumerate(PARTS) if f"{name}.".startswith(f"sipnn_tools.{part}.")]
    assert places, f"{name} has no place in PARTS"
    return places[0]


def test_host_parts_import_only_those_before_them():
    inner = [
        (module, name)
        for module, name in imports(sipnn_tools)
        if name.startswith("sipnn_tools.") and module != "sipnn_tools.__init__"
    ]
    assert inner
    assert [(module, name) for module, name in inner if place(name) > place(module)] == []


def test_only_the_table_of_formats_imports_a_format_from_outside_it():
    def folder(name):
        return next((each for each in FORMATS if f"{name}.".startswith(f"sipnn_tools.read.{each}.")), None)

    readers = [pair for pair in imports(sipnn_tools) if pair[0].startswith("sipnn_tools.read.")]
    crossing = {module for module, name in readers if folder(name) not in (None, folder(module))}
    assert crossing == {"sipnn_tools.read.formats"}


def test_the_device_package_needs_no_host_tool_and_does_not_name_itself():
    """The host loads a second copy of it under another name."""
    assert [pair for pair in imports(sipnn) if pair[1].startswith(("sipnn", "numpy"))] == []


@pytest.mark.parametrize("path", sorted((ROOT / "benchmarks").glob("*.py")), ids=lambda path: path.stem)
def test_each_benchmark_finds_its_imports(path, monkeypatch):
    monkeypatch.syspath_prepend(path.parent)
    assert runpy.run_path(str(path))["__doc__"]
