"""The device package's modules as a board gets them.

A module costs some 300 bytes of heap and a search of the filesystem, so those that are always used together
are joined. What can be wrong is told by a module that is imported only when something is.
"""

import ast
import copy
import re
from functools import cache
from pathlib import PurePosixPath

from sipnn_tools.compiler.lean import constants_of, lean_tree, write_out
from sipnn_tools.compiler.short_names import shorten, shorten_internals
from sipnn_tools.compiler.source import FIRMWARE

# Each module comes after those that it imports. A model with a snapshot does not need the second bundle.
_BUNDLES = {
    "loader": (
        "errors",
        "model",
        "sources",
        "checksums",
        "header",
        "blocks",
        "arena",
        "proof",
        "tensor",
        "net",
    ),
    "planned": ("lines", "params", "seal", "layers/ports", "layers/__init__", "builder"),
}
_HOSTS = {member: host for host, members in _BUNDLES.items() for member in members}

MESSAGES = "messages"
# Their long strings are all messages. Those about a failing heap, flash or import stay where they are.
_COMPLAINERS = [name for name in (*_BUNDLES, *_HOSTS) if name != "model"]
_MOVED = re.compile(r"(?!.*(heap|failed)).{17,}")
_MESSAGE = f"def _message(index): return import_part('{MESSAGES}').TEXTS[index]"


def host_of(name: str) -> str:
    """The module that holds this one's code on a board."""
    return _HOSTS.get(name) or _HOSTS.get(f"{name}/__init__", name)


def board_source(name: str) -> str:
    """Empty for a package that only needs its folder."""
    if name == MESSAGES:
        return f"TEXTS = {_messages()!r}"
    body = copy.deepcopy(_bundles()[name]) if name in _BUNDLES else _part(name)
    if name.startswith("ops/"):
        shorten(body)
    tree = ast.fix_missing_locations(ast.Module(body, []))
    for node in ast.walk(tree):
        match node:
            case ast.Assign(targets=[ast.Tuple()], value=ast.Tuple()):
                # With the parentheses that unparsing adds, MicroPython would allocate the tuple.
                node.value = ast.Name(ast.unparse(node.value)[1:-1])
    return ast.unparse(tree)


@cache
def _bundles() -> dict[str, list[ast.stmt]]:
    bodies = {}
    for name, members in _BUNDLES.items():
        lookup = _MESSAGE if name == "loader" else "from .loader import _message"
        body = [statement for member in (*members, name) for statement in _part(member)]
        bodies[name] = _without_repeats(body + ast.parse(lookup).body)
        shorten(bodies[name])
    shorten_internals(list(bodies.values()), [FIRMWARE / f"{name}.py" for name in (*_BUNDLES, *_HOSTS)])
    return bodies


def _part(name: str) -> list[ast.stmt]:
    tree = _undocumented(name)
    if host_of(name) in _BUNDLES:
        constants = constants_of(FIRMWARE / name)
        tree.body = [each for each in tree.body if _defined_by(each) not in constants]
        tree = write_out(constants, tree)
    body: list[ast.stmt] = _Rewriter(name).visit(tree).body
    return body


def _undocumented(name: str) -> ast.Module:
    tree = lean_tree(FIRMWARE / f"{name}.py")
    for node in ast.walk(tree):
        if isinstance(node, ast.Module | ast.ClassDef | ast.FunctionDef) and ast.get_docstring(node):
            node.body = node.body[1:] or ([] if node is tree else [ast.Pass()])
        if isinstance(node, ast.AnnAssign):
            node.annotation = ast.Name("int")
        elif isinstance(node, ast.FunctionDef):
            node.returns = None
        elif isinstance(node, ast.arg):
            node.annotation = None
    return tree


@cache
def _messages() -> tuple[str, ...]:
    nodes = (node for name in _COMPLAINERS for node in ast.walk(_undocumented(name)))
    values = (node.value for node in nodes if isinstance(node, ast.Constant))
    return tuple(dict.fromkeys(each for each in values if isinstance(each, str) and _MOVED.match(each)))


class _Rewriter(ast.NodeTransformer):
    def __init__(self, name: str) -> None:
        self._path = PurePosixPath(name)
        self._host = host_of(name)

    def visit_ImportFrom(self, node: ast.ImportFrom) -> ast.AST | None:
        if not node.level:
            return node
        origin = self._path.parents[node.level - 1].joinpath(*(node.module or "").split(".")).as_posix()
        if host_of(origin) == self._host:
            return None
        dotted = host_of(origin).replace("/", ".").strip(".")
        return ast.ImportFrom(dotted or None, node.names, self._host.count("/") + 1)

    def visit_Constant(self, node: ast.Constant) -> ast.AST:
        if self._path.as_posix() in _COMPLAINERS and node.value in _messages():
            return ast.Call(ast.Name("_message"), [ast.Constant(_messages().index(node.value))], [])
        return node

    def visit_Call(self, node: ast.Call) -> ast.AST:
        match node:
            case ast.Call(func=ast.Name(id="import_part"), args=[ast.Constant(value=str(dotted))]):
                node.args = [ast.Constant(host_of(dotted.replace(".", "/")).replace("/", "."))]
        return self.generic_visit(node)

    def visit_Expr(self, node: ast.Expr) -> ast.AST:
        match node.value:
            case ast.Call(func=ast.Name(id="require") as require, args=[condition]):
                # A call takes as long as a dozen tests, so it is made only to raise.
                failure = ast.Expr(ast.Call(require, [ast.Constant(0)], []))
                return ast.If(ast.UnaryOp(ast.Not(), self.visit(condition)), [failure], [])
        return self.generic_visit(node)


def _defined_by(statement: ast.stmt) -> str | None:
    match statement:
        case ast.FunctionDef(name=name) | ast.ClassDef(name=name) | ast.Assign(targets=[ast.Name(id=name)]):
            return name
    return None


def _without_repeats(body: list[ast.stmt]) -> list[ast.stmt]:
    unique = list({ast.dump(statement): statement for statement in body}.values())
    names = [name for statement in unique if (name := _defined_by(statement))]
    if twice := {name for name in names if names.count(name) > 1}:
        raise ValueError(f"modules that are joined each define {', '.join(sorted(twice))}")
    return unique
