"""One kernel as self-contained machine code, called as MicroPython calls a viper function."""

import io
import struct
from collections.abc import Callable
from functools import cache

from elftools.elf.elffile import ELFFile
from elftools.elf.relocation import RelocationSection
from llvmlite import binding, ir

from sipnn.record import ARGUMENTS
from sipnn_tools.compiler.intrinsics import INTRINSICS
from sipnn_tools.compiler.lower import Unit
from sipnn_tools.compiler.source import Function, SubsetError
from sipnn_tools.compiler.targets import Target
from sipnn_tools.compiler.values import INT, address

ENTRY = "entry"
_X86_PC32 = 2

Unboxer = Callable[[ir.IRBuilder, ir.Value, ir.Type], ir.Value]


@cache
def machine(target: Target) -> binding.TargetMachine:
    binding.initialize_all_targets()
    binding.initialize_all_asmprinters()
    llvm_target = binding.Target.from_triple(target.triple)
    return llvm_target.create_target_machine(target.cpu, target.features, 2, "pic", "small")


def optimised(function: Function, target: Target, unbox: Unboxer) -> binding.ModuleRef:
    """`word entry(word, word, word, word *args)`: it unboxes the arguments and returns a tagged integer."""
    unit = Unit(target)
    word = ir.IntType(64 if target.desktop else 32)
    entry = unit.define(ENTRY, ir.FunctionType(word, [word, word, word, word.as_pointer()]))
    kernel = unit.lower(function)
    builder = ir.IRBuilder(entry.append_basic_block())
    boxed = [builder.load(builder.gep(entry.args[3], [INT(index)])) for index in range(len(kernel.args))]
    unboxed = [unbox(builder, value, wanted.type) for value, wanted in zip(boxed, kernel.args, strict=True)]
    if target.triple.startswith("thumb") and function.tree.name == "run":
        # A short Thumb load reaches 32 words, so the record is addressed from where its arguments start.
        arguments = INTRINSICS["opaque"](builder, address(builder, unboxed[0], ARGUMENTS))
        unboxed[0] = address(builder, arguments, -ARGUMENTS)
    result = builder.call(kernel, unboxed)
    number = builder.sext(result, word) if result.type == INT else word(0)
    builder.ret(builder.or_(builder.shl(number, word(1)), word(1)))

    unit.module.data_layout = str(machine(target).target_data)
    module = binding.parse_assembly(str(unit.module))
    module.verify()
    options = binding.create_pipeline_tuning_options(speed_level=2)
    # Code lives in the board's heap, so only the source decides what is unrolled there.
    options.loop_unrolling = options.loop_interleaving = False
    options.loop_vectorization = options.slp_vectorization = target.desktop
    passes = binding.create_pass_builder(machine(target), options)
    passes.getModulePassManager().run(module, passes)
    return module


def compile_function(function: Function, target: Target) -> bytes:
    """The code starts with its entry point, which also keeps it alive in a Cortex-M's heap."""
    elf = ELFFile(io.BytesIO(machine(target).emit_object(optimised(function, target, _unbox_object))))
    symbols = list(elf.get_section_by_name(".symtab").iter_symbols())  # type: ignore[union-attr]
    if missing := [each.name for each in symbols if each.name and each["st_shndx"] == "SHN_UNDEF"]:
        problem = f"on {target.cpu} this needs library code that a board lacks: {', '.join(missing)}"
        raise SubsetError(function.module.path, function.tree, problem)
    code = bytearray()
    starts = {}
    for index, section in enumerate(elf.iter_sections()):
        if section.name.startswith((".text", ".rodata")):
            code += bytes(-len(code) % max(1, section["sh_addralign"]))
            starts[index] = len(code)
            code += section.data()
    for section in elf.iter_sections():
        if isinstance(section, RelocationSection) and section["sh_info"] in starts:
            for relocation in section.iter_relocations():
                if not target.desktop or relocation["r_info_type"] != _X86_PC32:
                    problem = f"on {target.cpu} this needs relocation type {relocation['r_info_type']}"
                    raise SubsetError(function.module.path, function.tree, problem)
                symbol = symbols[relocation["r_info_sym"]]
                place = starts[section["sh_info"]] + relocation["r_offset"]
                goal = starts[symbol["st_shndx"]] + symbol["st_value"] + relocation["r_addend"]
                struct.pack_into("<i", code, place, goal - place)
    return bytes(code)


def assembly(function: Function, target: Target) -> str:
    """For whoever tunes a kernel."""
    return str(machine(target).emit_assembly(optimised(function, target, _unbox_object)))


def _unbox_object(builder: ir.IRBuilder, boxed: ir.Value, wanted: ir.Type) -> ir.Value:
    """A small integer, or a memoryview of bytes or of a whole array (`mp_obj_array_t` in py/objarray.h)."""
    word = boxed.type
    if wanted == INT:
        return builder.trunc(builder.ashr(boxed, word(1)), INT)
    view = builder.inttoptr(boxed, word.as_pointer())
    offset = builder.lshr(builder.load(builder.gep(view, [INT(1)])), word(8))
    return builder.inttoptr(builder.add(builder.load(builder.gep(view, [INT(3)])), offset), wanted)
