"""Puts the busiest variables of a viper function's innermost loops into registers.

Viper keeps only a function's first two locals in registers, and those are its arguments. So two pointer
arguments are copied elsewhere at the start, and each loop borrows their places. Casts cost nothing.
"""

import ast
from collections import Counter

_REGISTERS = ("register0", "register1")
_POINTERS = ("ptr8", "ptr16", "ptr32")


def use_registers(function: ast.FunctionDef) -> None:
    types = {each.arg: ast.unparse(each.annotation or each) for each in function.args.args}
    donors = function.args.args[: len(_REGISTERS)]
    if len(donors) < len(_REGISTERS) or any(types[each.arg] not in _POINTERS for each in donors):
        return
    _Borrower(function, types).generic_visit(function)
    for donor, register in zip(donors, _REGISTERS, strict=True):
        function.body.insert(0, _assignment(donor.arg, _cast(types[donor.arg], ast.Name(register))))
        donor.arg, donor.annotation = register, ast.Name("ptr8")


class _Borrower(ast.NodeTransformer):
    """Goes through a function in the order of its text, as viper does to learn its variables' types."""

    def __init__(self, function: ast.FunctionDef, types: dict[str, str]) -> None:
        self.mentions = Counter(_names(function))
        self.types = types

    def visit_Assign(self, node: ast.Assign) -> ast.AST:
        for target in node.targets:
            if isinstance(target, ast.Name):
                self.types.setdefault(target.id, self._type(node.value))
        return node

    def visit_For(self, node: ast.For) -> ast.AST | list[ast.stmt]:
        return self._borrow(node)

    def visit_While(self, node: ast.While) -> ast.AST | list[ast.stmt]:
        return self._borrow(node)

    def _borrow(self, loop: ast.For | ast.While) -> ast.AST | list[ast.stmt]:
        known = set(self.types)
        if isinstance(loop, ast.For):
            self.types.setdefault(ast.unparse(loop.target), "int")
        inner = [each for statement in loop.body for each in ast.walk(statement)]
        self.generic_visit(loop)
        if any(isinstance(each, ast.For | ast.While) for each in inner):
            return loop
        repeated = [*loop.body, *([loop.test] if isinstance(loop, ast.While) else [])]
        uses = Counter(name for part in repeated for name in _names(part))
        targets: list[ast.expr] = [each.target for each in inner if isinstance(each, ast.AugAssign)]
        targets += [target for each in inner if isinstance(each, ast.Assign) for target in each.targets]
        written = set(map(ast.unparse, targets))
        # These are stored by statements that have no room for a cast.
        chained = [each.targets for each in inner if isinstance(each, ast.Assign) and len(each.targets) > 1]
        fixed = set(map(ast.unparse, sum(chained, [loop.target] if isinstance(loop, ast.For) else [])))
        busiest = [
            name
            for name, count in uses.most_common()
            if count > 1 and name not in fixed and self.types.get(name) in ("int", *_POINTERS)
            # What is first set in the loop cannot be copied in, so it must not be needed anywhere else.
            if name in known or count == self.mentions[name]
        ]
        places = dict(zip(busiest, _REGISTERS, strict=False))
        before = [
            _assignment(places[name], _cast("ptr8", ast.Name(name))) for name in places if name in known
        ]
        after = [
            _assignment(name, _cast(self.types[name], ast.Name(places[name])))
            for name in places
            if name in known and name in written
        ]
        return [*before, _Renamer(places, self.types).visit(loop), *after]

    def _type(self, value: ast.expr) -> str:
        match value:
            case ast.Call(func=ast.Name(id=name)):
                return name
            case ast.Name(id=name):
                return self.types.get(name, "")
            case ast.IfExp():
                return self._type(value.body)
            case ast.BinOp() | ast.UnaryOp(op=ast.USub() | ast.Invert()) | ast.Subscript() | ast.Constant():
                return "int"
        return ""


class _Renamer(ast.NodeTransformer):
    def __init__(self, places: dict[str, str], types: dict[str, str]) -> None:
        self.places = places
        self.types = types

    def visit_Name(self, node: ast.Name) -> ast.AST:
        return _cast(self.types[node.id], ast.Name(self.places[node.id])) if node.id in self.places else node

    def visit_AugAssign(self, node: ast.AugAssign) -> ast.AST:
        if ast.unparse(node.target) not in self.places:
            return self.generic_visit(node)
        return self.visit(_assignment(ast.unparse(node.target), ast.BinOp(node.target, node.op, node.value)))

    def visit_Assign(self, node: ast.Assign) -> ast.AST:
        name = ast.unparse(node.targets[0])
        if name not in self.places:
            return self.generic_visit(node)
        return _assignment(self.places[name], _cast("ptr8", self.visit(node.value)))


def _names(node: ast.AST) -> list[str]:
    return [each.id for each in ast.walk(node) if isinstance(each, ast.Name)]


def _cast(kind: str, value: ast.expr) -> ast.expr:
    return ast.Call(ast.Name(kind), [value], [])


def _assignment(name: str, value: ast.expr) -> ast.Assign:
    return ast.Assign([ast.Name(name)], value)
