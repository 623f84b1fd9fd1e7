"""The device package's modules: which file holds each on a board, and what each can import.

A module's name here is its path below the package, without a suffix: "ops/qconv".
"""

import ast
from collections.abc import Callable, Iterable, Iterator
from functools import cache
from pathlib import PurePosixPath

from sipnn_tools.compiler.source import FIRMWARE, KERNELS, kernel_names, portable
from sipnn_tools.packaging.stripping import stripped_tree

# A file costs a block of flash, heap and a search of the filesystem, so what is needed at the same time is
# joined. Any other module has a file to itself, or is in a model's pack.
BUNDLES = {
    "__init__": ("errors", "shapes", "parts", "sources", "arena_lock", "tensor", "net", "__init__"),
    "loading": (
        "loading/model",
        "loading/forms",
        "loading/kinds",
        "loading/arena",
        "loading/packs",
        "loading/letting_go",
        "loading/steps",
    ),
    "loading_files": (
        *("loading/opening", "loading/checksums", "loading/header"),
        *("loading/snapshot", "loading/loader"),
    ),
    "parsing": (
        *("parsing/lines", "parsing/params", "parsing/param_checksum", "parsing/builder"),
        *("parsing/converted", "parsing/from_text", "layers/ports", "layers/__init__"),
    ),
    "loading_updates": ("loading/saving", "loading/updates", "loading/weight_checks"),
    "kernels_loading": ("kernels/crc", "kernels/proving"),
    "kernels_parsing": ("kernels/text", "kernels/compose", "kernels/fill"),  # the last only shares a block
    "extras": ("real_values", "labels", "faults", "async_run", "maintenance"),
    "block_devices": ("block_source", "spi_flash", "buffer_source"),
    "decisions": ("settings", "trigger", "sensor_values"),
}
_FILES = {member: file for file, members in BUNDLES.items() for member in members}
# The folders whose modules a model chooses, and the pack that each goes into.
_PACKS = {"kernels": "kernels", "ops": "ops", "layers": "layers", "stock": "layers"}
SCHEDULING = "kernels/schedule"
BINDING = "loading/binding"
_WITH_OPS = (BINDING, "loading/proof")  # a file of their own would cost a block and a search


@cache
def module_names() -> list[str]:
    """Every module that a board may need."""
    paths = [path for path in FIRMWARE.rglob("*.py") if KERNELS / "tuned" not in path.parents]
    names = (path.relative_to(FIRMWARE).with_suffix("").as_posix() for path in paths)
    return sorted(name for name in names if name != "protocols")


def module_named(name: str) -> str | None:
    """The module that a dotted name or a path stands for, which for a package is its `__init__`."""
    path = PurePosixPath(name.replace(".", "/"))
    return next((str(each) for each in (path, path / "__init__") if str(each) in module_names()), None)


def is_public(module: str) -> bool:
    """Others only serve modules that import them."""
    return not dotted(module).rpartition(".")[2].startswith("_") or module == "__init__"


def dotted(module: str) -> str:
    return module.removesuffix("/__init__").replace("/", ".")


def file_of(module: str) -> str:
    """Without a suffix. It is where the module is found if no pack has it."""
    return _FILES.get(module) or dotted(module).replace(".", "_")


@cache
def pack_for(module: str) -> str | None:
    """Which of a model's packs it goes into: none if it is not one that models choose."""
    if module in _WITH_OPS:
        return "ops"
    folder, _, name = module.partition("/")
    if folder == "ops" and any(
        isinstance(node, ast.FunctionDef) and node.name == "bind" for node in _nodes(module)
    ):
        return "bound"  # its code runs with the model, so it stays in the heap
    is_library = (
        folder == "kernels"
        and name in kernel_names()
        and not {"run", "proceed"} & set(portable(name).exports)
    )
    return None if module in _FILES or is_library else _PACKS.get(folder)


def origin_of(node: ast.ImportFrom, module: str) -> str | None:
    """None unless it imports from this package."""
    if not node.level:
        return None
    return module_named(str(PurePosixPath(module).parents[node.level - 1] / (node.module or "")).strip("."))


def with_imports(modules: Iterable[str], is_native: Callable[[str], bool]) -> list[str]:
    """With all that they can import, but for what a model chooses. Native code has its helpers built in."""
    found: set[str] = set()
    pending = list(modules)
    while pending:
        if (module := pending.pop()) not in found:
            found.add(module)
            pending += BUNDLES.get(file_of(module), ())
            if not is_native(module):
                pending += [*imports(module), *(each for each in _lazy_imports(module) if not pack_for(each))]
    return sorted(found)


@cache
def imports(module: str) -> tuple[str, ...]:
    origins = (origin_of(node, module) for node in _nodes(module) if isinstance(node, ast.ImportFrom))
    return tuple(filter(None, origins))


def lazily_imported(node: ast.AST) -> str | None:
    match node:
        case ast.Call(func=ast.Name(id="import_part"), args=[ast.Constant(value=str(name))]):
            return module_named(name)
    return None


@cache
def _lazy_imports(module: str) -> tuple[str, ...]:
    return tuple(filter(None, map(lazily_imported, _nodes(module))))


def _nodes(module: str) -> Iterator[ast.AST]:
    return ast.walk(stripped_tree(FIRMWARE / f"{module}.py"))
