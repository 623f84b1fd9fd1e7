"""The core's error messages, moved out of its code. A board reads them only when something is wrong.

A file of their own would cost a block of flash, so they end a small one. MicroPython reads no further than
the code of an .mpy, and to a .py they are comments.
"""

import ast
from functools import cache

from sipnn_tools.compiler.source import FIRMWARE
from sipnn_tools.packaging.modules import BUNDLES
from sipnn_tools.packaging.stripping import stripped_tree

CARRIER = "kernels_loading"
_CORE = ("__init__", "loading", "loading_files", "parsing")
_MODULES = [*(module for file in _CORE for module in BUNDLES[file]), "loading/binding", "loading/proof"]
_SHORTEST = 17  # characters; the call that stands for a message takes some too
_TOLD_WITHOUT_READING = ("heap ran out", "failed")  # to read a file takes both the heap and the flash


@cache
def messages() -> tuple[str, ...]:
    nodes = (node for module in _MODULES for node in ast.walk(stripped_tree(FIRMWARE / f"{module}.py")))
    values = (node.value for node in nodes if isinstance(node, ast.Constant) and isinstance(node.value, str))
    return tuple(dict.fromkeys(filter(_can_move, values)))


def trailer(first: int = 0) -> bytes:
    return "".join(f"\n#{text}" for text in messages()[first:]).encode()


def without_messages(module: str, tree: ast.Module) -> ast.Module:
    """With a call of `parts.message` for each."""
    if module in _MODULES:
        tree = _Replacer().visit(tree)
    if module in _MODULES and module not in BUNDLES["__init__"]:
        tree.body.insert(0, ast.ImportFrom("parts", [ast.alias("message")], module.count("/") + 1))
    return tree


class _Replacer(ast.NodeTransformer):
    def visit_Constant(self, node: ast.Constant) -> ast.AST:
        if node.value not in messages():
            return node
        from_end = len(trailer(messages().index(node.value)))
        return ast.Call(ast.Name("message", ast.Load()), [ast.Constant(from_end)], [])


def _can_move(text: str) -> bool:
    return len(text) >= _SHORTEST and " " in text and not any(word in text for word in _TOLD_WITHOUT_READING)
