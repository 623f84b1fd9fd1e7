"""MicroPython keeps each argument's name for good, to match keywords. Others are numbered.

Functions, classes and attributes keep their names, so tracebacks read as the sources do.
"""

import ast
import itertools
from functools import cache

from sipnn_tools.compiler.source import FIRMWARE

# An application may call anything in these, by keyword too, unless its name starts with an underscore.
_PUBLIC = ("__init__", "net", "tensor", "maintenance", "block_source", "spi_flash", "trigger", "detector")


def with_numbered_arguments(module: str, tree: ast.Module) -> ast.Module:
    for function in [node for node in ast.walk(tree) if isinstance(node, ast.FunctionDef)]:
        if module in _PUBLIC and (function.name == "__init__" or not function.name.startswith("_")):
            continue
        taken = {getattr(node, "arg", None) or getattr(node, "id", None) for node in ast.walk(function)}
        numbers = (f"_{number}" for number in itertools.count() if f"_{number}" not in taken)
        names = {each.arg: next(numbers) for each in function.args.args if each.arg not in _keywords()}
        for node in ast.walk(function):
            if isinstance(node, ast.Name):
                node.id = names.get(node.id, node.id)
            elif isinstance(node, ast.arg):
                node.arg = names.get(node.arg, node.arg)
    return tree


@cache
def _keywords() -> set[str | None]:
    trees = (ast.parse(path.read_bytes()) for path in FIRMWARE.rglob("*.py"))
    return {"self"} | {node.arg for tree in trees for node in ast.walk(tree) if isinstance(node, ast.keyword)}
