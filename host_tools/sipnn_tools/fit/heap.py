"""The heap that the runtime takes beside the arena, from the sizes of the files that each stage imports.

`python benchmarks/heap_rates.py` measures the emulated boards, and fits the rates below to them.
"""

import re
from collections.abc import Mapping
from typing import NamedTuple

from sipnn_tools.host_runtime.model_files import ModelFiles
from sipnn_tools.packaging.messages import CARRIER, trailer
from sipnn_tools.packaging.variant import Variant

UNCERTAINTY = 8 << 10  # the most by which the estimate for a snapshot is above the real need


class Heap(NamedTuple):
    loaded: int  # what stays
    from_snapshot: int  # at the peak of load()
    from_text: int


class Terms(NamedTuple):
    """What a stage holds, or the bytes of heap that it takes for each of those."""

    fixed: float
    more_in_rom: float
    bytecode: float  # in bytes of .mpy
    bytecode_in_rom: float  # which runs in place, but still has its functions and its dicts in the heap
    records: float  # in bytes of snapshot
    layer_modules: float  # each has a namespace


RATES = {
    "loaded": Terms(7300, 1500, 1.39, 0.59, 1.26, 0),
    "from_snapshot": Terms(8100, 5700, 1.49, 0.45, 2.21, 0),
    "from_text": Terms(29200, -4800, 1.07, 0.45, 2.37, 1050),
}

# The files that each stage has in the heap, with "*" for the hash that ends a pack's name.
_LOADED = {"__init__", "kernels_*", "bound_*"}
_FROM_SNAPSHOT = _LOADED | {"loading", "loading_files", "kernels_loading", "ops_*"}
_FILES = {
    "loaded": _LOADED,
    "from_snapshot": _FROM_SNAPSHOT,
    "from_text": _FROM_SNAPSHOT | {"parsing", "kernels_parsing", "layers_*"},
}
_TABLES_SHARE = 3 / 128  # the collector's, of a heap
_INTERPRETER = 3 << 10  # with a mounted filesystem
_CODE_OUTSIDE_THE_HEAP = ("xtensawin", "x86-64")


def free_heap(heap: int) -> int:
    """Of a profile's heap, once the interpreter has started."""
    return heap - int(heap * _TABLES_SHARE) - _INTERPRETER


def heap_beside_arena(
    model: ModelFiles, variant: Variant, runtime: Mapping[str, int], in_rom: bool = False
) -> Heap:
    """`runtime` has the size of each of its files."""
    scale = 2 if variant.cpu == "x86-64" else 1  # its words are twice as long
    sizes = []
    for stage, rates in RATES.items():
        exact, terms = stage_terms(stage, model, variant, runtime, in_rom)
        sizes.append(exact + int(scale * sum(rate * term for rate, term in zip(rates, terms, strict=True))))
    loaded, from_snapshot, from_text = sizes
    return Heap(loaded, from_snapshot, max(from_snapshot, from_text))


def stage_terms(
    stage: str, model: ModelFiles, variant: Variant, runtime: Mapping[str, int], in_rom: bool
) -> tuple[int, Terms]:
    """The bytes that need no rate, which are machine code and state, and the terms that do."""
    names = _FILES[stage] | ({"extras"} if model.has_float_ports and stage != "from_text" else set())
    if variant.kernels == "bytecode":
        names |= {_name(path) for path in runtime if _name(path).startswith(("kernels__", "views"))}
    machine_code = bytecode = 0
    for path, size in runtime.items():
        if _name(path) not in names:
            continue
        if _name(path) == CARRIER:
            size -= len(trailer())
        if not is_kernels(path) or variant.kernels == "bytecode":
            bytecode += size
        elif variant.cpu not in _CODE_OUTSIDE_THE_HEAP:
            machine_code += size
    parsing = stage == "from_text"
    state = model.state_size * (not parsing)  # it is made once the parser has gone
    layers = sum(part.startswith("layers") for part in model.imported) * parsing
    terms = Terms(1, in_rom, bytecode * (not in_rom), bytecode * in_rom, len(model.snapshot), layers)
    return machine_code + state, terms


def is_kernels(path: str) -> bool:
    return _name(path).startswith("kernels_")


def _name(path: str) -> str:
    return re.sub("_[0-9a-f]{6}$", "_*", path.rpartition("/")[2].partition(".")[0])
