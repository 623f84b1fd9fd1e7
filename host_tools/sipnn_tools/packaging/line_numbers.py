"""A module for `--debug`, whose tracebacks give the lines of sipnn's own sources."""

import ast

from sipnn_tools.compiler.source import FIRMWARE
from sipnn_tools.packaging.stripping import stripped_tree, unparse

_REWORDED = ("ModelError", "Exception")


def source_in_place(module: str, circuitpython: bool, **settings: int) -> str:
    """Stripped, with each statement on the line where the source has it."""
    tree = stripped_tree(FIRMWARE / f"{module}.py", **settings)
    _print_causes(tree, "traceback" if circuitpython else "sys")
    text = unparse(tree.body)
    pairs = zip(_statements(ast.parse(text)), _statements(tree), strict=True)
    wanted = {written.lineno: original.lineno for written, original in pairs}
    lines: list[str] = []
    for number, line in enumerate(text.splitlines(), 1):
        if line:
            lines += [""] * (wanted.get(number, 0) - 1 - len(lines)) + [line]
    return "\n".join(lines)


def _print_causes(tree: ast.Module, printer: str) -> None:
    """An error that is raised again in other words loses its traceback, so that is printed first."""
    for handler in ast.walk(tree):
        match handler:
            case ast.ExceptHandler(type=ast.Name(id=caught), name=str(name)) if caught in _REWORDED:
                for node in ast.walk(handler):
                    if isinstance(node, ast.Raise) and node.exc and node.cause:
                        printing = ast.parse(f"__import__({printer!r}).print_exception({name})", mode="eval")
                        node.exc = ast.BoolOp(ast.Or(), [printing.body, node.exc])


def _statements(tree: ast.Module) -> list[ast.stmt]:
    return [node for node in ast.walk(tree) if isinstance(node, ast.stmt)]
