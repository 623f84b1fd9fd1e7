"""Kernels as `.mpy` files of machine code. Compiling takes seconds, so results are kept in the cache."""

import hashlib
from collections.abc import Iterable, Sequence
from functools import cache, partial
from importlib.metadata import version
from pathlib import Path

from sipnn_tools import compiler
from sipnn_tools.cache import cached
from sipnn_tools.compiler.linking import SCHEDULER, kernel_bitcode, linked_code
from sipnn_tools.compiler.machine_code import compile_function
from sipnn_tools.compiler.mpy import native_module
from sipnn_tools.compiler.source import FIRMWARE, KERNELS, fastest
from sipnn_tools.compiler.targets import TARGETS, Target


def separate_functions(file: str, kernels: Sequence[str], cpu: str) -> bytes:
    """Each function of these kernel modules, under its own name."""
    target = TARGETS[cpu]
    functions = {
        export: cached(_key(name, export, cpu), partial(compile_function, function, target))
        for name in kernels
        for export, function in fastest(name).items()
    }
    return native_module(file, target.mpy_arch, functions, _cycles(target))


def linked_functions(file: str, kernels: Sequence[str], cpu: str) -> bytes:
    """The scheduler and these kernels, as one function."""
    target = TARGETS[cpu]
    keys = {name: _key(name, "bitcode", cpu) for name in kernels}

    def link() -> bytes:
        bitcodes = {name: cached(key, partial(kernel_bitcode, name, target)) for name, key in keys.items()}
        return linked_code(bitcodes, target)

    code = cached(f"linked-{cpu}-{_digest([_key(SCHEDULER, '', cpu), *keys.values()])}", link)
    return native_module(file, target.mpy_arch, {"proceed run": code}, _cycles(target))


def _cycles(target: Target) -> dict[str, int]:
    """Roughly, for a byte of weights and a pixel. They decide how often a run pauses."""
    integers = 1 if target.desktop else 2 if target.dsp or target.mac16 else 4 if target.divides else 6
    return {"CYCLES": integers, "FLOAT_CYCLES": 2 if target.fpu else 3 * integers}


@cache
def _key(name: str, part: str, cpu: str) -> str:
    modules = {each.module.path for export in fastest(name).values() for each in export.closure()}
    # Constants come from modules that hold no function of the kernel's too.
    constants = sorted(
        (each.module.path.name, key, value)
        for export in fastest(name).values()
        for each in export.closure()
        for key, value in each.module.names.items()
        if isinstance(value, int | float)
    )
    texts = [path.read_text(encoding="utf-8") for path in sorted(modules)]
    return f"{name}-{part}-{cpu}-{_digest([_compiler_digest(), repr(constants), *texts])}"


@cache
def _compiler_digest() -> str:
    """With the routines that the compiler itself calls, for division and for floats."""
    paths = [
        *Path(compiler.__file__).parent.rglob("*.py"),
        *KERNELS.glob("tuned/_*.py"),
        FIRMWARE / "record.py",
    ]
    return _digest([version("llvmlite"), *(path.read_text(encoding="utf-8") for path in sorted(paths))])


def _digest(texts: Iterable[str]) -> str:
    return hashlib.sha256("\0".join(texts).encode()).hexdigest()[:24]
