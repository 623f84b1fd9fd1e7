"""Arguments and private attributes take single letters on a board, where each distinct name costs heap."""

import ast
import string
from collections.abc import Iterable, Iterator
from functools import cache
from pathlib import Path

from sipnn_tools.compiler.source import FIRMWARE

_PUBLIC = ("load", "Net", "Tensor")
_BOARD_SCRIPTS = "_[!_]*.py"  # the host tools' code that runs on a board


def shorten(body: list[ast.stmt]) -> None:
    for statement in body:
        if isinstance(statement, ast.FunctionDef) and statement.name not in _PUBLIC:
            _shorten_arguments(statement)
        elif isinstance(statement, ast.ClassDef):
            for method in _methods(statement):
                if statement.name not in _PUBLIC or method.name.startswith("_"):
                    _shorten_arguments(method)
            _shorten_attributes(statement)


def _shorten_arguments(function: ast.FunctionDef) -> None:
    nodes = [node for statement in function.body for node in ast.walk(statement)]
    used = {node.id for node in nodes if isinstance(node, ast.Name)}
    arguments = [each for each in function.args.args if each.arg not in {"self", *_keywords()}]
    short = _letters_for((each.arg for each in arguments), used)
    for node in [*arguments, *nodes]:
        if isinstance(node, ast.Name):
            node.id = short.get(node.id, node.id)
        elif isinstance(node, ast.arg):
            node.arg = short.get(node.arg, node.arg)


def _shorten_attributes(definition: ast.ClassDef) -> None:
    attributes = [node for node in ast.walk(definition) if isinstance(node, ast.Attribute)]
    short = _letters_for(dict.fromkeys(node.attr for node in attributes if node.attr not in _shared()), set())
    for node in attributes:
        node.attr = short.get(node.attr, node.attr)
    for method in _methods(definition):
        method.name = short.get(method.name, method.name)


def _letters_for(names: Iterable[str], used: set[str]) -> dict[str, str]:
    return dict(zip(names, (letter for letter in string.ascii_lowercase if letter not in used), strict=False))


def _methods(definition: ast.ClassDef) -> list[ast.FunctionDef]:
    return [each for each in definition.body if isinstance(each, ast.FunctionDef)]


@cache
def _keywords() -> set[str | None]:
    return {node.arg for node in _device_code() if isinstance(node, ast.keyword)}


@cache
def _shared() -> set[str]:
    """Attributes that code outside their class may use."""
    nodes = list(_device_code())
    shared = set()
    for node in nodes:
        if isinstance(node, ast.Attribute):
            if ast.unparse(node.value) != "self" or not node.attr.startswith("_") or "__" in node.attr:
                shared.add(node.attr)
        elif isinstance(node, ast.ClassDef):
            # A subclass may share these with its base, and class variables are defined by name.
            inherits = any(ast.unparse(base) not in ("Source", "ModelError") for base in node.bases)
            shared |= {each.attr for each in ast.walk(node) if inherits and isinstance(each, ast.Attribute)}
            shared |= {each.name for each in _methods(node) if inherits}
            variables = (each for each in node.body if not isinstance(each, ast.FunctionDef))
            shared |= {name.id for each in variables for name in ast.walk(each) if isinstance(name, ast.Name)}
    return shared


def _device_code() -> Iterator[ast.AST]:
    for path in [*FIRMWARE.rglob("*.py"), *Path(__file__).parents[1].rglob(_BOARD_SCRIPTS)]:
        yield from ast.walk(ast.parse(path.read_text(encoding="utf-8")))
