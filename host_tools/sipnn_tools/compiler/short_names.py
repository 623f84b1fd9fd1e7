"""Internal names are cut to a letter or two on a board, where every distinct name costs heap."""

import ast
import builtins
import io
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


def shorten_internals(bodies: list[list[ast.stmt]], sources: list[Path]) -> None:
    """Rename what the modules from these sources define and no other code mentions."""
    nodes = [node for body in bodies for statement in body for node in ast.walk(statement)]
    kept = {name for owner in (builtins, io.BytesIO, bytes, str, list, dict, set) for name in dir(owner)}
    kept |= {text for node in _device_code(sources) for _, text in _texts(node)}
    kept |= {
        text for node in nodes if isinstance(node, ast.Constant | ast.keyword) for _, text in _texts(node)
    }
    defined = [name for body in bodies for name in _functions_and_variables(body)]
    for node in nodes:
        if isinstance(node, ast.ClassDef):
            stored = (each for each in ast.walk(node) if isinstance(getattr(each, "ctx", None), ast.Store))
            own = [each.attr for each in stored if isinstance(each, ast.Attribute)]
            own += [method.name for method in _methods(node)]
            defined += own
            kept |= {name for name in own if node.name in _PUBLIC and not name.startswith("_")}
    long = (name for name in defined if name not in kept and len(name) > 2 and "__" not in name)
    free = (
        letter + digit
        for digit in ["", *string.digits]
        for letter in string.ascii_uppercase
        if letter + digit not in kept
    )
    short = dict(zip(dict.fromkeys(long), free, strict=False))
    for node in nodes:
        for field, text in _texts(node):
            setattr(node, field, short.get(text, text))


def _texts(node: ast.AST) -> list[tuple[str, str]]:
    return [(field, value) for field, value in ast.iter_fields(node) if isinstance(value, str)]


def _functions_and_variables(body: list[ast.stmt]) -> Iterator[str]:
    for statement in body:
        match statement:
            case ast.FunctionDef(name=name) | ast.Assign(targets=[ast.Name(id=name)]):
                yield name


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


def _device_code(but: Iterable[Path] = ()) -> Iterator[ast.AST]:
    for path in {*FIRMWARE.rglob("*.py"), *Path(__file__).parents[1].rglob(_BOARD_SCRIPTS)} - set(but):
        yield from ast.walk(ast.parse(path.read_text(encoding="utf-8")))
