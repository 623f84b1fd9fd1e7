"""Kernel modules as syntax trees, with every global name resolved to a constant, function or intrinsic."""

import ast
import operator
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

import sipnn
from sipnn_tools.errors import SipnnError

FIRMWARE = Path(sipnn.__file__).parent
KERNELS = FIRMWARE / "kernels"

# These define in plain Python what the compiler knows by name.
_INTRINSIC_MODULES = ("language", "_subset", "_intrinsics")
FOLDS: dict[type[ast.AST], Callable[..., Any]] = {
    ast.Add: operator.add,
    ast.Sub: operator.sub,
    ast.Mult: operator.mul,
    ast.FloorDiv: operator.floordiv,
    ast.Mod: operator.mod,
    ast.LShift: operator.lshift,
    ast.RShift: operator.rshift,
    ast.BitAnd: operator.and_,
    ast.BitOr: operator.or_,
    ast.BitXor: operator.xor,
    ast.USub: operator.neg,
    ast.Invert: operator.invert,
    ast.Eq: operator.eq,
    ast.NotEq: operator.ne,
    ast.Lt: operator.lt,
    ast.LtE: operator.le,
    ast.Gt: operator.gt,
    ast.GtE: operator.ge,
}


class SubsetError(SipnnError):
    def __init__(self, path: Path, node: ast.AST, problem: str) -> None:
        super().__init__(f"{path}:{getattr(node, 'lineno', 1)}: {problem}")


@dataclass(frozen=True)
class Intrinsic:
    name: str


@dataclass(frozen=True, eq=False)
class Function:
    module: "Module"
    tree: ast.FunctionDef

    def callees(self) -> Iterator["Function"]:
        for node in ast.walk(self.tree):
            if isinstance(node, ast.Name) and isinstance(found := self.module.names.get(node.id), Function):
                yield found

    def closure(self) -> list["Function"]:
        """This function and all that it may call."""
        found = [self]
        for function in found:
            found += [callee for callee in dict.fromkeys(function.callees()) if callee not in found]
        return found


class Module:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.names: dict[str, int | float | Function | Intrinsic] = {}
        for statement in ast.parse(path.read_text(encoding="utf-8"), path).body:
            self._define(statement)

    @property
    def exports(self) -> dict[str, Function]:
        return {
            name: found
            for name, found in self.names.items()
            if isinstance(found, Function) and found.module is self and not name.startswith("_")
        }

    @property
    def uses_floats(self) -> bool:
        """A kernel's `ptrf` arguments count only where it indexes them or has a float of its own."""
        return any(_uses_floats(each) for export in self.exports.values() for each in export.closure())

    def constant(self, node: ast.expr) -> int | float:
        match node:
            case ast.Constant(value=int() | float() as value):
                return value
            case ast.Name(id=name) if isinstance(known := self.names.get(name), int | float):
                return known
            case ast.Call(func=ast.Name(id="const"), args=[inner]):
                return self.constant(inner)
            case ast.BinOp() if type(node.op) in FOLDS:
                return FOLDS[type(node.op)](self.constant(node.left), self.constant(node.right))
            case ast.UnaryOp() if type(node.op) in FOLDS:
                return FOLDS[type(node.op)](self.constant(node.operand))
        raise SubsetError(self.path, node, "a kernel module's variables must be constants")

    def _define(self, statement: ast.stmt) -> None:
        match statement:
            case ast.Expr(value=ast.Constant(value=str())):
                pass
            case ast.FunctionDef():
                self.names[statement.name] = Function(self, statement)
            case ast.Assign(targets=[ast.Name(id=name)]):
                self.names[name] = self.constant(statement.value)
            case ast.ImportFrom(module=str(dotted)) if statement.level:
                path = self.path.parents[statement.level - 1].joinpath(*dotted.split(".")).with_suffix(".py")
                if path.stem not in _INTRINSIC_MODULES and not path.exists():
                    raise SubsetError(self.path, statement, f"there is no {path.name}")
                for alias in statement.names:
                    intrinsic = path.stem in _INTRINSIC_MODULES
                    found = Intrinsic(alias.name) if intrinsic else read_module(path).names.get(alias.name)
                    if found is None:
                        raise SubsetError(self.path, statement, f"{path.name} has no {alias.name}")
                    self.names[alias.asname or alias.name] = found
            case _:
                problem = "a kernel module holds only relative imports, constants and functions"
                raise SubsetError(self.path, statement, problem)


@cache
def read_module(path: Path) -> Module:
    return Module(path)


@cache
def kernel_names() -> list[str]:
    """The modules that the runtime imports. Those with a leading underscore only serve other kernels."""
    return sorted(path.stem for path in KERNELS.glob("[!_]*.py"))


def portable(name: str) -> Module:
    return read_module(KERNELS / f"{name}.py")


def fastest(name: str) -> dict[str, Function]:
    """A kernel module's functions, each from its tuned variant where there is one."""
    variant = KERNELS / "tuned" / f"{name}.py"
    tuned = read_module(variant).exports if variant.exists() else {}
    return {export: tuned.get(export, function) for export, function in portable(name).exports.items()}


def _uses_floats(function: Function) -> bool:
    views = {each.arg for each in function.tree.args.args if ast.unparse(each.annotation or each) == "ptrf"}
    for node in ast.walk(function.tree):
        match node:
            case ast.Constant(value=float()) | ast.Name(id="float"):
                return True
            case ast.Subscript(value=ast.Name(id=name)) if name in views:
                return True
    return False
