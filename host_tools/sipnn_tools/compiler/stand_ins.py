"""Portable functions whose work a tuned one does faster, on some CPUs or on all."""

from sipnn_tools.compiler.source import KERNELS, Function, read_module
from sipnn_tools.compiler.targets import Target

# From a portable module and function to a tuned one.
_WITHOUT_FPU = {
    ("_products", "add_tile"): ("_soft_sums", "add_tile"),
    ("depthwise", "run"): ("_soft_sums", "depthwise"),
}
_WITH_FEW_FLOATS = {("_products", "_four_by_four"): ("_few_floats", "four_by_four")}
_WITH_MAC16 = {("schedule", "_rows_together"): ("_long_bands", "rows_together")}
_TWINS = ("_fft", "_micro")  # any function that the tuned module of the same name has too


def stand_in(function: Function, target: Target) -> Function:
    """The function itself, if it has none."""
    table = _WITHOUT_FPU if not target.fpu else _WITH_FEW_FLOATS if target.few_floats else {}
    table = table | _WITH_MAC16 if target.mac16 else table
    path = function.module.path
    if path.parent == KERNELS and path.stem in _TWINS:
        return read_module(KERNELS / "tuned" / path.name).exports.get(function.tree.name, function)
    if path.parent != KERNELS or (path.stem, function.tree.name) not in table:
        return function
    module, name = table[path.stem, function.tree.name]
    return read_module(KERNELS / "tuned" / f"{module}.py").exports[name]
