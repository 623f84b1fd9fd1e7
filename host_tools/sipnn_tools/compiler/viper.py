"""A portable kernel module as viper source.

Viper boxes the arguments of every call and treats `min` and `max` as calls. So helpers are written into
their callers where that is simple, and so are constants, `min` and `max`.
"""

import ast
import copy
import itertools

from sipnn_tools.compiler.registers import use_registers
from sipnn_tools.compiler.source import Function, Intrinsic, Module

_SHIFTS = {"ptr8": "", "ptr32": " << 2"}  # from an index to bytes


def viper_source(module: Module) -> str:
    needed = list(module.exports.values())
    parts = ["KIND = 'viper'"]
    for function in needed:
        tree = copy.deepcopy(function.tree)
        tree.name, tree.decorator_list = _name(function, module), []
        tree.body = _Rewriter(function, module, needed, itertools.count()).block(tree.body)
        _share_addresses(tree)
        use_registers(tree)
        for argument in tree.args.args:
            if ast.unparse(argument.annotation or argument) == "ptrf":
                argument.annotation = None
        if not _returns_int(function):
            tree.returns = None
        parts.append("@micropython.viper\n" + ast.unparse(ast.fix_missing_locations(tree)))
    return "\n".join(parts) + "\n"


class _Rewriter(ast.NodeTransformer):
    """Rewrites one function's body, or one inlined copy of it. Arguments may be evaluated more than once."""

    def __init__(
        self, function: Function, home: Module, needed: list[Function], serial: "itertools.count[int]"
    ) -> None:
        self.function = function
        self.home = home
        self.needed = needed
        self.serial = serial
        self.renamed: dict[str, ast.expr] = {}

    def block(self, statements: list[ast.stmt]) -> list[ast.stmt]:
        return self.generic_visit(ast.Module(statements, [])).body  # type: ignore[attr-defined]

    def visit_Name(self, node: ast.Name) -> ast.AST:
        if node.id in self.renamed:
            return copy.deepcopy(self.renamed[node.id])
        value = self.function.module.names.get(node.id)
        return ast.Constant(value) if isinstance(value, int) else node

    def visit_BinOp(self, node: ast.BinOp) -> ast.AST:
        self.generic_visit(node)
        return node.left if isinstance(node.op, ast.Sub) and ast.unparse(node.right) == "0" else node

    def visit_UnaryOp(self, node: ast.UnaryOp) -> ast.AST:
        self.generic_visit(node)
        # On Xtensa, viper's own `~` overwrites a register that may be in use.
        return (
            ast.BinOp(node.operand, ast.BitXor(), ast.Constant(-1))
            if isinstance(node.op, ast.Invert)
            else node
        )

    def visit_Compare(self, node: ast.Compare) -> ast.AST:
        self.generic_visit(node)
        sides = [node.left, *node.comparators]
        pairs: list[ast.expr] = [
            ast.Compare(a, [op], [b]) for a, op, b in zip(sides, node.ops, sides[1:], strict=False)
        ]
        return ast.BoolOp(ast.And(), pairs) if len(pairs) > 1 else node

    def visit_Expr(self, node: ast.Expr) -> ast.AST | list[ast.stmt]:
        if isinstance(node.value, ast.Constant):
            return []
        callee = self._callee(node.value)
        if not isinstance(callee, Function) or any(
            isinstance(each, ast.Return) for each in ast.walk(callee.tree)
        ):
            return self.generic_visit(node)
        assert isinstance(node.value, ast.Call)
        inner = _Rewriter(callee, self.home, self.needed, self.serial)
        suffix = f"_{next(self.serial)}"
        stores = [
            each
            for each in ast.walk(callee.tree)
            if isinstance(each, ast.Name) and isinstance(each.ctx, ast.Store)
        ]
        inner.renamed = {each.id: ast.Name(each.id + suffix, ast.Load()) for each in stores}
        setup: list[ast.stmt] = []
        for parameter, argument in zip(callee.tree.args.args, map(self.visit, node.value.args), strict=True):
            if parameter.arg in inner.renamed or not isinstance(argument, ast.Name | ast.Constant):
                setup.append(ast.Assign([ast.Name(parameter.arg + suffix)], argument))
                argument = ast.Name(parameter.arg + suffix, ast.Load())
            inner.renamed[parameter.arg] = argument
        return setup + inner.block(copy.deepcopy(callee.tree.body)) or [ast.Pass()]

    def visit_Call(self, node: ast.Call) -> ast.AST:
        name, callee = ast.unparse(node.func), self._callee(node)
        arguments = [self.visit(argument) for argument in node.args]
        if callee == Intrinsic("misalignment"):
            return ast.BinOp(_as_int(arguments[0]), ast.BitAnd(), ast.Constant(3))
        if name in ("min", "max"):
            first, second = arguments
            return ast.IfExp(
                ast.Compare(second, [ast.Lt() if name == "min" else ast.Gt()], [first]), second, first
            )
        if not isinstance(callee, Function):
            call = ast.Call(node.func, arguments, [])
            return _as_int(call) if name == "abs" else call
        body = [
            each
            for each in callee.tree.body
            if not isinstance(each, ast.Expr) or isinstance(each.value, ast.Call)
        ]
        if len(body) == 1 and isinstance(body[0], ast.Return) and body[0].value:
            inner = _Rewriter(callee, self.home, self.needed, self.serial)
            inner.renamed = {
                each.arg: value for each, value in zip(callee.tree.args.args, arguments, strict=True)
            }
            return inner.visit(copy.deepcopy(body[0].value))
        if callee not in self.needed:
            self.needed.append(callee)
        call = ast.Call(ast.Name(_name(callee, self.home)), arguments, [])
        return _as_int(call) if _returns_int(callee) else call

    def _callee(self, node: ast.expr) -> object:
        return self.function.module.names.get(ast.unparse(node.func)) if isinstance(node, ast.Call) else None


def _share_addresses(tree: ast.FunctionDef) -> None:
    """Viper computes `p[i + 1]` afresh each time, but `q[1]` is one load: so straight code sets `q`."""
    kinds = {each.arg: ast.unparse(each.annotation or each) for each in tree.args.args}
    for loop in [each for each in ast.walk(tree) if isinstance(each, ast.For | ast.While)]:
        runs: list[tuple[ast.stmt, str, str, list[ast.Subscript]]] = []
        open_runs: dict[tuple[str, str], list[ast.Subscript]] = {}
        for statement in loop.body:
            if not isinstance(statement, ast.Assign | ast.AugAssign):
                open_runs = {}
                continue
            for node in ast.walk(statement):
                match node:
                    case ast.Subscript(ast.Name(view), ast.Name(index)) | ast.Subscript(
                        ast.Name(view), ast.BinOp(ast.Name(index), ast.Add(), ast.Constant())
                    ) if kinds.get(view) in _SHIFTS:
                        if (view, index) not in open_runs:
                            runs.append((statement, view, index, open_runs.setdefault((view, index), [])))
                        open_runs[view, index].append(node)
            targets = statement.targets if isinstance(statement, ast.Assign) else [statement.target]
            open_runs = {
                key: uses for key, uses in open_runs.items() if key[1] not in map(ast.unparse, targets)
            }
        for statement, view, index, uses in runs:
            if len(uses) > 2:
                setup = ast.parse(
                    f"{view}_{index} = {kinds[view]}(({index}{_SHIFTS[kinds[view]]}) + int({view}))"
                ).body[0]
                loop.body.insert(loop.body.index(statement), setup)
                for use in set(uses):  # a min or a max holds the same node twice
                    use.value = ast.Name(f"{view}_{index}")
                    use.slice = use.slice.right if isinstance(use.slice, ast.BinOp) else ast.Constant(0)


def _name(function: Function, home: Module) -> str:
    return (
        function.tree.name if function.module is home else f"{function.module.path.stem}_{function.tree.name}"
    )


def _returns_int(function: Function) -> bool:
    return function.tree.returns is not None and ast.unparse(function.tree.returns) == "int"


def _as_int(node: ast.expr) -> ast.expr:
    return ast.Call(ast.Name("int"), [node], [])
