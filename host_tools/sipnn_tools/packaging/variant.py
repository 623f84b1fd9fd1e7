"""The form of the device package that one board can load, and its files."""

import ast
import pickle
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cache
from typing import Literal

from sipnn.loading.packs import LISTING
from sipnn_tools.compiler.linking import SCHEDULER
from sipnn_tools.compiler.mpy import cross_compile
from sipnn_tools.compiler.source import FIRMWARE, kernel_names, portable
from sipnn_tools.compiler.targets import TARGETS, VIPER_ARCHES
from sipnn_tools.compiler.viper import viper_source
from sipnn_tools.errors import SipnnError
from sipnn_tools.packaging.arguments import with_numbered_arguments
from sipnn_tools.packaging.joining import join
from sipnn_tools.packaging.line_numbers import source_in_place
from sipnn_tools.packaging.messages import CARRIER, trailer, without_messages
from sipnn_tools.packaging.modules import BUNDLES, file_of, is_public, module_names, with_imports
from sipnn_tools.packaging.native import linked_functions, separate_functions
from sipnn_tools.packaging.stripping import stripped_tree, unparse

Kind = Literal["compiled", "viper", "bytecode"]
_NEVER_BYTECODE = "kernels/fill"  # it reads addresses, which only machine code can


def kinds_for(cpu: str) -> list[Kind]:
    """Fastest first."""
    offered: dict[Kind, bool] = {"compiled": cpu in TARGETS, "viper": cpu in VIPER_ARCHES, "bytecode": True}
    return [kind for kind, possible in offered.items() if possible]


@dataclass(frozen=True)
class Variant:
    cpu: str  # "other" wherever native code does not load
    circuitpython: bool = False
    source: bool = False  # .py files, for a board that takes another version of .mpy
    chosen: Kind | None = None
    says_if_slow: bool = False  # bytecode kernels print a notice on a board that could load native ones
    debug: bool = False  # a file for each module, as in the sources, with its line numbers

    @property
    def kernels(self) -> Kind:
        return self.chosen or kinds_for(self.cpu)[0]

    def with_kernels(self, kind: Kind | None) -> "Variant":
        if kind and kind not in kinds_for(self.cpu):
            raise SipnnError(
                f"this board cannot load {kind} kernels; choose {' or '.join(kinds_for(self.cpu))}"
            )
        return replace(self, chosen=kind or self.chosen)

    def files(self, modules: Iterable[str] | None = None) -> dict[str, bytes]:
        """These modules, or all, and what they import, by paths such as "sipnn/kernels_qconv.mpy"."""
        files: dict[str, bytes] = {}
        if modules is None:
            modules = set(filter(is_public, module_names())) - {"language"}  # a build drops its imports
            files[f"sipnn/{LISTING}"] = (
                b"[]"  # copied over a deploy, it must not go on using that one's packs
            )
        for module in with_imports(modules, self.is_native):
            if self.debug:
                files |= self._named(module, _build_to_debug(self, module))
                continue
            files |= self.file(file_of(module), BUNDLES.get(file_of(module), [module]))
        return files

    def file(self, name: str, members: Sequence[str], asked_for: Sequence[str] = ()) -> dict[str, bytes]:
        """One file of these modules, unless they hold no code. With `asked_for`, it is a pack of those."""
        plain = replace(self, circuitpython=False, says_if_slow=self.says_if_slow and "views" in members)
        code = _build(plain, name, tuple(members), tuple(asked_for))
        return self._named(name, code + trailer() if name == CARRIER else code)

    def _named(self, name: str, data: bytes) -> dict[str, bytes]:
        if self.circuitpython and not self.source:
            data = data and b"C" + data[1:]
        return {f"sipnn/{name}.{'py' if self.source else 'mpy'}": data} if data else {}

    def is_native(self, module: str) -> bool:
        folder, _, name = module.partition("/")
        if folder != "kernels" or name not in kernel_names() or self.kernels == "bytecode":
            return False
        return self.kernels == "compiled" or not portable(name).uses_floats


@cache
def _build(variant: Variant, name: str, members: tuple[str, ...], asked_for: tuple[str, ...]) -> bytes:
    native = [member for member in members if variant.is_native(member)]
    if native and variant.kernels == "compiled":
        kernels = [member.removeprefix("kernels/") for member in asked_for or members]
        if asked_for:
            return linked_functions(name, [each for each in kernels if each != SCHEDULER], variant.cpu)
        return separate_functions(name, kernels, variant.cpu)
    trees = {
        member: ast.parse(viper_source(portable(member.removeprefix("kernels/"))))
        if member in native
        else pickle.loads(_bytecode_tree(member, _has_notice(variant)))
        for member in members
        if member in native or member != _NEVER_BYTECODE
    }
    source = unparse(join(trees, asked_for))
    if variant.source or not source:
        return source.encode()
    return cross_compile(name, source, VIPER_ARCHES[variant.cpu] if native else None)


@cache
def _build_to_debug(variant: Variant, module: str) -> bytes:
    if variant.is_native(module):
        return _build(Variant(variant.cpu, chosen=variant.chosen), file_of(module), (module,), ())
    source = source_in_place(module, variant.circuitpython, _SAYS_IF_SLOW=_has_notice(variant))
    if variant.source or not source:
        return source.encode()
    return cross_compile(f"sipnn/{module}.py", source, line_numbers=True)


def _has_notice(variant: Variant) -> bool:
    return variant.says_if_slow and variant.kernels == "bytecode"


@cache
def _bytecode_tree(module: str, notice: bool) -> bytes:
    """Pickled, as each file that has the module uses a copy up."""
    tree = stripped_tree(FIRMWARE / f"{module}.py", BUILT=1, _SAYS_IF_SLOW=notice)
    return pickle.dumps(with_numbered_arguments(module, without_messages(module, tree)))
