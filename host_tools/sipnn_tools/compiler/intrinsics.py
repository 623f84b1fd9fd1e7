"""Builtins and intrinsics as LLVM IR. `kernels/_subset.py` and `tuned/_intrinsics.py` define them."""

import ast
from collections.abc import Callable
from enum import IntEnum

from llvmlite import ir

from sipnn_tools.compiler.targets import Target
from sipnn_tools.compiler.values import FLOAT, INT, TYPES, Value, address, compare, is_float, typed

_LONG = ir.IntType(64)
_SHORT = ir.IntType(16)

Emitter = Callable[..., Value]


class Mac16(IntEnum):
    """RV32 has no such instructions, so the Xtensa back end is told of them by accesses to these addresses.

    Each is followed by a word for every choice of register or half. Barriers keep the accesses in order.
    """

    READ = 16
    SWAP = 32
    LOAD = 48
    MULTIPLY = 64


def flags(target: Target) -> dict[str, int]:
    return {
        "DSP": target.dsp,
        "FPU": target.fpu,
        "MAC16": target.mac16,
        "REGISTERS": target.registers,
        "DESKTOP": target.desktop,
    }


def _call(builder: ir.IRBuilder, name: str, *arguments: Value) -> ir.Value:
    values = [typed(argument) for argument in arguments]
    signature = ir.FunctionType(values[0].type, [value.type for value in values])
    function = builder.module.globals.get(name) or ir.Function(builder.module, signature, name)
    return builder.call(function, values)


def _choose(operator: ast.cmpop) -> Emitter:
    def emit(builder: ir.IRBuilder, left: Value, right: Value) -> Value:
        # As in Python, the second wins only if it is strictly better.
        better = compare(builder, operator, right, left)
        if isinstance(better, int):
            return right if better else left
        kind = FLOAT if is_float(left) or is_float(right) else INT
        return builder.select(better, typed(right, kind), typed(left, kind))

    return emit


def _absolute(builder: ir.IRBuilder, value: Value) -> Value:
    if is_float(value):
        return _call(builder, "llvm.fabs.f32", value)
    return _choose(ast.Gt())(builder, value, builder.neg(typed(value, INT)))


def _local(kind: ir.Type) -> Emitter:
    def emit(builder: ir.IRBuilder, count: int) -> ir.Value:
        with builder.goto_entry_block():
            return builder.bitcast(builder.alloca(ir.ArrayType(kind, count)), kind.as_pointer())

    return emit


def _opaque(builder: ir.IRBuilder, value: Value, register: int | None = None) -> ir.Value:
    """An empty piece of assembly: llvmlite can assemble no other for a foreign CPU."""
    value = typed(value)
    place = "=r,0" if register is None else f"={{r{register}}},{{r{register}}}".replace("r14", "lr")
    return builder.asm(ir.FunctionType(value.type, [value.type]), "", place, [value], side_effect=True)


def _barrier(builder: ir.IRBuilder, *arrays: ir.Value) -> None:
    signature = ir.FunctionType(ir.VoidType(), [each.type for each in arrays])
    builder.asm(signature, "", "r," * len(arrays) + "~{memory}", arrays, side_effect=True)


def _half(builder: ir.IRBuilder, word: Value, top: bool) -> ir.Value:
    word = typed(word, INT)
    return builder.ashr(word, INT(16)) if top else builder.sext(builder.trunc(word, _SHORT), INT)


def _multiply_high(
    builder: ir.IRBuilder, left: Value, right: Value, signed: bool = True, drop: int = 32
) -> ir.Value:
    widen = builder.sext if signed else builder.zext
    product = builder.mul(widen(typed(left, INT), _LONG), widen(typed(right, INT), _LONG))
    return builder.trunc(builder.lshr(product, _LONG(drop)), INT)


def _extend(name: str) -> Emitter:
    def emit(builder: ir.IRBuilder, *arguments: Value) -> ir.Value:
        *addends, word, rotation = arguments
        return _call(builder, name, *addends, _call(builder, "llvm.fshr.i32", word, word, rotation))

    return emit


def _as_words(builder: ir.IRBuilder, pointer: Value, index: Value = 0) -> ir.Value:
    return builder.bitcast(address(builder, pointer, index), TYPES["ptr32"])


def _put_half(builder: ir.IRBuilder, pointer: Value, index: Value, half: Value) -> None:
    place = builder.bitcast(address(builder, pointer, index), TYPES["ptr16"])
    builder.store(builder.trunc(typed(half, INT), _SHORT), place, align=1)


def _mac16_place(kind: Mac16, choice: int = 0, holding: ir.Type = INT) -> ir.Value:
    return INT(kind + 4 * range(4)[choice]).inttoptr(holding.as_pointer())


def _accumulator(builder: ir.IRBuilder) -> ir.Value:
    total = builder.load(_mac16_place(Mac16.READ))
    _barrier(builder)
    return total


def _add_product(builder: ir.IRBuilder, half: int, value: Value) -> None:
    builder.store(typed(value, INT), _mac16_place(Mac16.MULTIPLY, half))
    _barrier(builder)


def _changed_by_mac16(builder: ir.IRBuilder, kind: Mac16, value: ir.Value, choice: int = 0) -> ir.Value:
    """The access changes the register, which LLVM must believe of the empty assembly after it."""
    signature = ir.FunctionType(value.type, [value.type])
    value = builder.asm(signature, "", "=r,0,~{memory}", [value], side_effect=True)
    builder.store(value, _mac16_place(kind, choice, value.type))
    return builder.asm(signature, "", "=r,0,~{memory}", [value], side_effect=True)


BUILTINS: dict[str, Emitter] = {
    "min": _choose(ast.Lt()),
    "max": _choose(ast.Gt()),
    "abs": _absolute,
    "int": lambda b, value: b.fptosi(value, INT) if is_float(value) else value,
    "float": lambda b, value: value if is_float(value) else b.sitofp(typed(value, INT), FLOAT),
}

INTRINSICS: dict[str, Emitter] = {
    "misalignment": lambda b, pointer: b.and_(b.ptrtoint(pointer, INT), INT(3)),
    "ptr32": lambda b, address: b.inttoptr(typed(address, INT), TYPES["ptr32"]),  # as viper casts
    "float_of": lambda b, bits: b.bitcast(typed(bits, INT), FLOAT),
    "bits_of": lambda b, value: b.bitcast(typed(value, FLOAT), INT),
    "sqrt": lambda b, value: _call(b, "llvm.sqrt.f32", typed(value, FLOAT)),
    "integers": _local(INT),
    "floats": _local(FLOAT),
    "pointers": _local(TYPES["ptr8"]),
    "skip": address,
    "words": _as_words,
    "halves": lambda b, pointer, index=0: b.bitcast(address(b, pointer, index), TYPES["ptr16"]),
    "bytes_of": lambda b, pointer: b.bitcast(pointer, TYPES["ptr8"]),
    "word_at": lambda b, pointer, index: b.load(_as_words(b, pointer, index), align=1),
    "put_word": lambda b, pointer, index, word: b.store(typed(word), _as_words(b, pointer, index), align=1),
    "put_half": _put_half,
    "before": lambda b, pointer, end: b.icmp_unsigned("<", pointer, end),
    "distance": lambda b, start, end: b.sub(b.ptrtoint(end, INT), b.ptrtoint(start, INT)),
    "address": lambda b, pointer: b.ptrtoint(pointer, INT),
    "signed": lambda b, byte: b.sext(b.trunc(typed(byte, INT), ir.IntType(8)), INT),
    "shift_right": lambda b, word, count: b.lshr(typed(word, INT), typed(count, INT)),
    "low_half": lambda b, word: _half(b, word, top=False),
    "high_half": lambda b, word: _half(b, word, top=True),
    "multiply_high": _multiply_high,
    "unsigned_high": lambda b, left, right: _multiply_high(b, left, right, signed=False),
    "multiply_middle": lambda b, left, right: _multiply_high(b, left, right, drop=16),
    "opaque": _opaque,
    "held_in": _opaque,
    "barrier": _barrier,
    "smlad": lambda b, left, right, total: _call(b, "llvm.arm.smlad", left, right, total),
    "sxtb16": _extend("llvm.arm.sxtb16"),
    "uxtb16": _extend("llvm.arm.uxtb16"),
    "uxtab16": _extend("llvm.arm.uxtab16"),
    "accumulator": _accumulator,
    "swap_accumulator": lambda b, total: _changed_by_mac16(b, Mac16.SWAP, typed(total, INT)),
    "next_halves": lambda b, pointer, register: _changed_by_mac16(b, Mac16.LOAD, pointer, register),
    "add_product": _add_product,
    "usat": lambda b, value, bits: _call(b, "llvm.arm.usat", value, bits),
}
