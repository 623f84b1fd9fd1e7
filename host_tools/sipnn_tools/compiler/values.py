"""The subset's types and operators as LLVM IR. Constant integers stay Python's until they are used."""

import ast
from typing import Any

from llvmlite import ir

from sipnn_tools.compiler.source import FOLDS

INT = ir.IntType(32)
BIT = ir.IntType(1)
FLOAT = ir.FloatType()
TYPES = {
    "int": INT,
    "float": FLOAT,
    "ptr8": ir.IntType(8).as_pointer(),
    "ptr16": ir.IntType(16).as_pointer(),
    "ptr32": INT.as_pointer(),
    "ptrf": FLOAT.as_pointer(),
}
TYPES["ptrs"] = TYPES["ptr8"].as_pointer()

Value = Any  # an LLVM value, or a Python int that is known while compiling

_INT_OPERATORS = {
    ast.Add: "add",
    ast.Sub: "sub",
    ast.Mult: "mul",
    ast.FloorDiv: "udiv",
    ast.Mod: "urem",
    ast.LShift: "shl",
    ast.RShift: "ashr",
    ast.BitAnd: "and_",
    ast.BitOr: "or_",
    ast.BitXor: "xor",
}
_FLOAT_OPERATORS = {ast.Add: "fadd", ast.Sub: "fsub", ast.Mult: "fmul", ast.Div: "fdiv"}
_COMPARISONS = {ast.Eq: "==", ast.NotEq: "!=", ast.Lt: "<", ast.LtE: "<=", ast.Gt: ">", ast.GtE: ">="}


class OutsideSubset(Exception):
    """Raised without a place; the statement being lowered adds its file and line."""


def typed(value: Value, wanted: ir.Type | None = None) -> ir.Value:
    if isinstance(value, int):
        if not -(2**31) <= value < 2**32:
            raise OutsideSubset(f"{value} does not fit 32 bits")
        return FLOAT(float(value)) if wanted == FLOAT else typed(INT(int(value)), wanted)
    if value is None:
        raise OutsideSubset("this function returns nothing")
    if wanted is not None and value.type != wanted:
        raise OutsideSubset(f"expected {type_name(wanted)}, found {type_name(value.type)}")
    return value


def is_float(value: Value) -> bool:
    return getattr(value, "type", None) == FLOAT


def arithmetic(builder: ir.IRBuilder, operator: ast.operator, left: Value, right: Value) -> Value:
    kind = type(operator)
    if is_float(left) or is_float(right):
        if kind in _FLOAT_OPERATORS:
            emit = getattr(builder, _FLOAT_OPERATORS[kind])
            return emit(typed(left, FLOAT), typed(right, FLOAT), flags=("contract",))
    elif kind in _INT_OPERATORS:
        if isinstance(left, int) and isinstance(right, int):
            try:
                return FOLDS[kind](left, right)
            except (ZeroDivisionError, ValueError) as error:
                raise OutsideSubset(str(error)) from None
        return getattr(builder, _INT_OPERATORS[kind])(typed(left, INT), typed(right, INT))
    raise OutsideSubset(f"operator {kind.__name__} does not apply to these types")


def compare(builder: ir.IRBuilder, operator: ast.cmpop, left: Value, right: Value) -> Value:
    symbol = _COMPARISONS.get(type(operator))
    if symbol is None:
        raise OutsideSubset(f"comparison {type(operator).__name__} is outside the kernel subset")
    if isinstance(left, int) and isinstance(right, int):
        return FOLDS[type(operator)](left, right)
    if is_float(left) or is_float(right):
        emit = builder.fcmp_unordered if symbol == "!=" else builder.fcmp_ordered
        return emit(symbol, typed(left, FLOAT), typed(right, FLOAT))
    return builder.icmp_signed(symbol, typed(left, INT), typed(right, INT))


def address(builder: ir.IRBuilder, pointer: Value, index: Value) -> ir.Value:
    if not isinstance(getattr(pointer, "type", None), ir.PointerType):
        raise OutsideSubset("only a pointer can be indexed")
    return builder.gep(pointer, [typed(index, INT)], inbounds=True)


def load(builder: ir.IRBuilder, place: ir.Value) -> ir.Value:
    value = builder.load(place)
    return builder.zext(value, INT) if _is_narrow(value.type) else value


def store(builder: ir.IRBuilder, place: ir.Value, value: Value) -> None:
    element = place.type.pointee
    narrowed = builder.trunc(typed(value, INT), element) if _is_narrow(element) else typed(value, element)
    builder.store(narrowed, place)


def _is_narrow(kind: ir.Type) -> bool:
    return isinstance(kind, ir.IntType) and kind.width < 32


def type_name(kind: ir.Type) -> str:
    return next((name for name, known in TYPES.items() if known == kind), str(kind))
