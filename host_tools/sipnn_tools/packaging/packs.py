"""The runtime for the models on a board: what all need, and for each its packs, which `packs.json` lists.

A model has a pack of kernels, one of the checks of its operations, and one of the layers that parse it.
Operations that run in the interpreter have a fourth.
"""

import hashlib
import json
from collections.abc import Iterable, Mapping

from sipnn.loading.packs import LISTING
from sipnn_tools.host_runtime.model_files import ModelFiles
from sipnn_tools.packaging.modules import BINDING, SCHEDULING, dotted, module_named, pack_for, with_imports
from sipnn_tools.packaging.variant import Variant


def own_modules(model: ModelFiles) -> set[str]:
    """Those that this model chooses."""
    operations = [f"{folder}/{name}" for name in model.kernels for folder in ("ops", "kernels")]
    return known_modules([SCHEDULING, BINDING, *operations, *model.imported])


def known_modules(names: Iterable[str]) -> set[str]:
    return {module for module in map(module_named, names) if module and pack_for(module)}


def model_runtime(variant: Variant, model: ModelFiles, name: str | None = None) -> dict[str, bytes]:
    """As a deploy leaves it on an empty board."""
    return runtime_files(variant, {name or model.param.name: own_modules(model)}, model.helpers)


def runtime_files(
    variant: Variant, models: Mapping[str, set[str]], separate: Iterable[str] = ()
) -> dict[str, bytes]:
    """For each `.param`, packs of its modules. Those in `separate` get a file each, as in a whole build."""
    files: dict[str, bytes] = {}
    listing = []
    common = {"__init__", *separate}
    for param, modules in sorted(models.items()):
        for kind in sorted({str(pack_for(module)) for module in modules}):
            # A kernel's place is its number in the machine code, so the scheduler comes last.
            asked_for = sorted(
                (m for m in modules if pack_for(m) == kind), key=lambda m: (m == SCHEDULING, m)
            )
            needed = with_imports(asked_for, variant.is_native)
            members = [module for module in needed if _goes_into(kind, module)]
            common |= set(needed) - set(members)
            names = " ".join(["", *map(dotted, asked_for), ""])
            file = f"{kind}_{hashlib.sha256(names.encode()).hexdigest()[:6]}"
            if variant.debug:  # the listing then only tells the next deploy what the models need
                common |= set(members)
            else:
                files |= variant.file(file, members, asked_for)
            listing.append([file, param, names])
    text = json.dumps(listing, separators=(",", ":"), ensure_ascii=False)
    return variant.files(common) | files | {f"sipnn/{LISTING}": text.encode()}


def listed_models(listing: bytes) -> dict[str, set[str]]:
    """What `runtime_files` was given. A damaged listing has nothing to tell."""
    models: dict[str, set[str]] = {}
    try:
        for _, param, names in json.loads(listing):
            models.setdefault(str(param), set()).update(known_modules(names.split()))
    except (ValueError, TypeError, AttributeError):
        return {}
    return models


def packs_of_others(listing: bytes, param: str) -> set[str]:
    """The files that only other models use."""
    rows = json.loads(listing) if listed_models(listing) else []
    return {file for file, _, _ in rows} - {file for file, owner, _ in rows if owner == param}


def _goes_into(kind: str, module: str) -> bool:
    return pack_for(module) is not None and (kind == "kernels") == (pack_for(module) == "kernels")
