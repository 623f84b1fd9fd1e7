"""A firmware module without what only CPython and the type checker need, as every name takes heap."""

import ast
from pathlib import Path

from sipnn_tools.compiler.source import KERNELS, read_module


def lean_source(path: Path) -> str:
    """Constants imported from `record` or a kernel are written out: a native module has none to import."""
    constants: dict[str, int] = {}
    kept: list[ast.stmt] = []
    for statement in ast.parse(path.read_text(encoding="utf-8")).body:
        match statement:
            case ast.If(test=ast.Name(id="TYPE_CHECKING")):
                kept += statement.orelse
            case (
                ast.Assign(targets=[ast.Name(id="TYPE_CHECKING" | "__all__")])
                | ast.ImportFrom(module="language")
            ):
                pass
            case ast.ImportFrom(module=str(dotted)) if statement.level:
                origin = path.parents[statement.level - 1].joinpath(*dotted.split(".")).with_suffix(".py")
                if origin.stem == "record" or (origin.parent == KERNELS and origin.stem != "_subset"):
                    known = read_module(origin).names
                    for alias in statement.names:
                        if isinstance(value := known[alias.name], int):
                            constants[alias.asname or alias.name] = value
                    statement.names = [
                        alias for alias in statement.names if not isinstance(known[alias.name], int)
                    ]
                if statement.names:
                    kept.append(statement)
            case _:
                kept.append(statement)
    return ast.unparse(_Inliner(constants).visit(ast.Module(kept, [])))


class _Inliner(ast.NodeTransformer):
    def __init__(self, constants: dict[str, int]) -> None:
        self.constants = constants

    def visit_Name(self, node: ast.Name) -> ast.AST:
        return ast.Constant(self.constants[node.id]) if node.id in self.constants else node
