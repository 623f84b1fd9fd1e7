"""A firmware module without what only CPython and the type checker need, as every name takes heap."""

import ast
from functools import cache
from pathlib import Path

from sipnn_tools.compiler.source import KERNELS, read_module


def unparse(body: list[ast.stmt]) -> str:
    """`ast.unparse` writes `a, b = (c, d)`, and for the parentheses MicroPython would allocate a tuple."""
    tree = ast.fix_missing_locations(ast.Module(body, []))
    for node in ast.walk(tree):
        match node:
            case ast.Assign(targets=[ast.Tuple()], value=ast.Tuple()):
                node.value = ast.Name(ast.unparse(node.value)[1:-1])
    return ast.unparse(tree)


def stripped_tree(path: Path, **settings: int) -> ast.Module:
    """Constants are written out, with `settings` in place of those of their names.

    Docstrings and annotations go, as their names would count as used.
    """
    constants = dict(constants_of(path.with_suffix("")))
    kept: list[ast.stmt] = []
    for statement in _statements(path):
        match statement:
            case ast.If(test=ast.Name(id="TYPE_CHECKING")):
                kept += statement.orelse
            case (
                ast.Assign(targets=[ast.Name(id="TYPE_CHECKING" | "__all__")])
                | ast.ImportFrom(module="language")
            ):
                pass
            case ast.Assign(targets=[ast.Name(id=name)]) if name in constants:
                pass
            case ast.ImportFrom(module=str(dotted)) if statement.level:
                known = constants_of(path.parents[statement.level - 1].joinpath(*dotted.split(".")))
                inlined = [alias for alias in statement.names if alias.name in known]
                constants |= {alias.asname or alias.name: known[alias.name] for alias in inlined}
                statement.names = [alias for alias in statement.names if alias not in inlined]
                if statement.names:
                    kept.append(statement)
            case _:
                kept.append(statement)
    tree = ast.Module(kept, [])
    _write_out({name: settings.get(name, value) for name, value in constants.items()}, tree)
    for node in ast.walk(tree):
        if isinstance(node, ast.Module | ast.ClassDef | ast.FunctionDef | ast.AsyncFunctionDef):
            body = node.body[bool(ast.get_docstring(node)) :]
            body = [each for each in body if not (isinstance(each, ast.AnnAssign) and each.value is None)]
            node.body = body or ([] if node is tree else [ast.Pass()])
        if isinstance(node, ast.AnnAssign):
            node.annotation = ast.Constant(None)
        elif isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef):
            node.returns = None
        elif isinstance(node, ast.arg):
            node.annotation = None
    return tree


@cache
def constants_of(stem: Path) -> dict[str, int]:
    """All integers of `record` and the kernels, and what other modules mark with const()."""
    path = stem.with_suffix(".py")
    if not path.exists() or path.stem == "_subset":
        return {}
    if path.stem == "record" or path.parent == KERNELS:
        return {name: value for name, value in read_module(path).names.items() if isinstance(value, int)}
    found: dict[str, int] = {}
    for statement in _statements(path):
        match statement:
            case ast.Assign(targets=[ast.Name(id=name)], value=ast.Call(func=ast.Name(id="const"))):
                found[name] = eval(ast.unparse(statement.value), {"const": int, **found})
    return found


def _write_out(constants: dict[str, int], tree: ast.Module) -> None:
    class Inliner(ast.NodeTransformer):
        def visit_Name(self, node: ast.Name) -> ast.AST:
            return ast.Constant(constants[node.id]) if node.id in constants else node

    Inliner().visit(tree)


def _statements(path: Path) -> list[ast.stmt]:
    return ast.parse(path.read_text(encoding="utf-8")).body
