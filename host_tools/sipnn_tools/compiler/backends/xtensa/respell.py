"""Each RV32 instruction as Xtensa ones.

Some are not final. They may name temporaries, `movi` takes any word, and `flag.X` sets its first operand
to whether the branch X would be taken.
"""

from typing import Any

from sipnn_tools.compiler.backends.xtensa.encoding import Instruction, Untranslatable, fits, instruction
from sipnn_tools.compiler.backends.xtensa.riscv import FENCE
from sipnn_tools.compiler.backends.xtensa.windows import Frame
from sipnn_tools.compiler.intrinsics import Mac16

# Those that take the same operands.
_SAME = {
    **{op: op for op in ("add", "sub", "and", "or", "xor", "neg", "min", "max", "minu", "maxu")},
    **{op: op for op in ("slli", "srai", "beq", "bne", "blt", "bge", "bltu", "bgeu")},
    **{op: op for op in ("beqz", "bnez", "bltz", "bgez", "j", "label")},
    **{f"f{op}.s": f"{op}.s" for op in ("add", "sub", "mul", "abs", "neg")},
    **{"mul": "mull", "mulh": "mulsh", "mulhu": "muluh", "clz": "nsau"},
    **{"div": "quos", "divu": "quou", "rem": "rems", "remu": "remu"},
    **{"sh1add": "addx2", "sh2add": "addx4", "sh3add": "addx8"},
    **{"fmv.s": "mov.s", "fmv.w.x": "wfr", "fmv.x.w": "rfr"},
    **{"slt": "flag.blt", "sltu": "flag.bltu", "seqz": "flag.beqz", "snez": "flag.bnez"},
}
# Those that take some more.
_EXTENDED: dict[str, tuple[Any, ...]] = {
    **{"zext.b": ("extui", 0, 8), "zext.h": ("extui", 0, 16), "sext.b": ("sext", 7), "sext.h": ("sext", 15)},
    **{"fcvt.s.w": ("float.s", 0), "fcvt.s.wu": ("ufloat.s", 0)},
    **{"sgtz": ("flag.bgei", 1), "sltz": ("extui", 31, 1)},
}
_WITH_CONSTANT = {"andi": "and", "ori": "or", "xori": "xor", "slti": "flag.blt", "sltiu": "flag.bltu"}
_LOADS = {"lbu": "l8ui", "lb": "l8ui", "lhu": "l16ui", "lh": "l16si", "lw": "l32i", "flw": "lsi"}
_STORES = {"sb": "s8i", "sh": "s16i", "sw": "s32i", "fsw": "ssi"}
_COMPARISONS = {"feq.s": "oeq.s", "flt.s": "olt.s", "fle.s": "ole.s"}
_FUSED = {  # how the addend is taken, and the product
    "fmadd.s": ("mov.s", "madd.s"),
    "fnmsub.s": ("mov.s", "msub.s"),
    "fmsub.s": ("neg.s", "madd.s"),
    "fnmadd.s": ("neg.s", "msub.s"),
}


def respelled(frame: Frame) -> list[Instruction]:
    speller = _Speller(frame)
    for speller.index, each in frame.body():
        speller.spell(each)
    return speller.out


class _Speller:
    def __init__(self, frame: Frame) -> None:
        self.frame = frame
        self.index = 0
        self.out = list(frame.enter())

    def spell(self, each: Instruction) -> None:
        match each.op, *each.operands:
            case (op,) if op == FENCE:
                pass
            case "call", name:
                self.out += self.frame.call(name)
            case ("ret",):
                self.out += self.frame.leave()
            case "lw" | "sw", value, int(code), "zero":
                self._mac16(code, value)
            case op, value, int(offset), base if op in _LOADS or op in _STORES:
                self._access(op, self._operand(value), base, offset)
            case "addi", target, source, int(number):
                self._add(self._operand(target), *self._address(source, number))
            case "mv", target, source:
                self._add(self._operand(target), *self._address(source, 0))
            case op, *operands:
                if not self._compute(op, *map(self._operand, operands)):
                    raise Untranslatable(f"RV32's `{each}` in {self.frame.function.name}()")

    def _put(self, op: str, *operands: Any) -> Any:
        self.out.append(instruction(op, *operands))
        return operands[0]

    def _temporary(self, kind: str = "a") -> str:
        return f"{kind}?{len(self.out)}"

    def _constant(self, number: int) -> str:
        return self._put("movi", self._temporary(), number)

    def _operand(self, operand: Any) -> Any:
        if operand == "zero":
            return self._constant(0)
        if operand == "sp":
            return self._add(self._temporary(), *self._address("sp", 0))
        return self.frame.registers.get(operand, operand)

    def _address(self, base: str, offset: int, accessed: bool = False) -> tuple[str, int]:
        if base == "sp":
            return "a1", self.frame.place(self.index, offset, accessed)
        return self._operand(base), offset

    def _add(self, target: str, source: str, number: int) -> str:
        if high := number + 128 & -256:
            source = self._put("addmi", target, source, high)
        if number != high:
            return self._put("addi", target, source, number - high)
        return self._put("mov.n", target, source)

    def _access(self, op: str, value: str, base: str, offset: int) -> None:
        access = _LOADS.get(op) or _STORES[op]
        base, offset = self._address(base, offset, accessed=True)
        if not fits(access, 2, offset):
            rest = offset & (127 if -128 <= offset < 0 else 255)  # so that neighbours share a base
            rest = rest if fits(access, 2, rest) else 0
            own = op in _LOADS and access != "lsi"
            base, offset = self._add(value if own else self._temporary(), base, offset - rest), rest
        self._put(access, value, base, offset)
        if op == "lb":
            self._put("sext", value, value, 7)

    def _compute(self, op: str, *operands: Any) -> bool:
        put = self._put
        match op, *operands:
            case _ if op in _SAME:
                put(_SAME[op], *operands)
            case _, target, source if op in _EXTENDED:
                put(_EXTENDED[op][0], target, source, *_EXTENDED[op][1:])
            case "li" | "lui", target, int(number):
                put("movi", target, number << 12 if op == "lui" else number)
            case "andi", target, source, int(mask) if mask > 0 and mask & mask + 1 == 0:
                put("extui", target, source, 0, mask.bit_length())
            case _, target, source, int(number) if op in _WITH_CONSTANT:
                put(_WITH_CONSTANT[op], target, source, self._constant(number))
            case "not", target, source:
                put("addi", target, put("neg", target, source), -1)
            case "andn" | "orn" | "xnor", target, left, right:
                inverse = put("neg", self._temporary(), right)
                put("xor" if op == "xnor" else op[:-1], target, left, put("addi", inverse, inverse, -1))
            case "mulhsu", target, signed, unsigned:
                excess = put("srai", self._temporary(), signed, 31)
                put("and", excess, excess, unsigned)
                put("sub", target, put("muluh", target, signed, unsigned), excess)
            case "srli", target, source, int(count) if count < 16:
                put("srli", target, source, count)
            case "srli", target, source, int(count):
                put("extui", target, source, count, 32 - count)
            case "sll" | "srl" | "sra", target, source, count:
                put("ssl" if op == "sll" else "ssr", count)
                put(op, target, source)
            case "rol" | "ror" | "rori", target, source, count:
                put({"rol": "ssl", "ror": "ssr", "rori": "ssai"}[op], count)
                put("src", target, source, source)
            case "rev8", target, source:
                put("ssai", 8)
                turned = put("extui", self._temporary(), source, 16, 16)
                put("src", turned, turned, source)
                put("src", target, source, put("src", turned, turned, turned))
            case "blez" | "bgtz", source, label:
                put("blti" if op == "blez" else "bgei", source, 1, label)
            case _:
                return self._compute_float(op, *operands)
        return True

    def _compute_float(self, op: str, *operands: Any) -> bool:
        put = self._put
        match op, *operands:
            case "fcvt.w.s" | "fcvt.wu.s", target, source, "rtz":
                put("trunc.s" if op == "fcvt.w.s" else "utrunc.s", target, source, 0)
            case _, target, left, right if op in _COMPARISONS:
                put("flag.bt", target, put(_COMPARISONS[op], "b0", left, right))
            case _, target, left, right, addend if op in _FUSED:
                take, accumulate = _FUSED[op]
                total = put(take, self._temporary("f") if target in (left, right) else target, addend)
                put("mov.s", target, put(accumulate, total, left, right))
            case "fsgnj.s" | "fsgnjn.s" | "fsgnjx.s", target, size, signed:
                sign, word = put("rfr", self._temporary(), signed), put("rfr", self._temporary(), size)
                if op == "fsgnjx.s":
                    put("xor", sign, sign, word)
                put("extui", sign, sign, 31, 1)
                put("slli", word, word, 1)
                put("ssai", 1)
                put("wfr", target, put("src", word, sign, word))
                if op == "fsgnjn.s":
                    put("neg.s", target, target)
            case _:
                return False
        return True

    def _mac16(self, code: int, operand: str) -> None:
        kind, choice = Mac16(code & -16), code >> 2 & 3
        register = self._operand(operand)
        if kind in (Mac16.SWAP, Mac16.LOAD):
            self._require_no_copy(operand)
        match kind:
            case Mac16.READ:
                self._put("rsr", register, "acclo")
            case Mac16.SWAP:
                self._put("xsr", register, "acclo")
            case Mac16.LOAD:
                self._put("ldinc", f"m{choice}", register)
            case Mac16.MULTIPLY:
                self._put("mula.da.hl" if choice & 1 else "mula.da.ll", f"m{choice >> 1}", register)

    def _require_no_copy(self, register: str) -> None:
        """LLVM does not know that the register changes. Between the two fences it must have left it alone."""
        body = self.frame.function.body
        for side in body[self.index - 1 :: -1], body[self.index + 1 :]:
            for op, operands in side:
                if op == FENCE:
                    break
                if op in ("label", "j") or register in operands:
                    raise Untranslatable(f"fewer values at once round MAC16 in {self.frame.function.name}()")
