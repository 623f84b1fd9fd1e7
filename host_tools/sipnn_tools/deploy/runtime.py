"""Which files of the runtime a board must have once a model joins those that it has."""

from collections.abc import Collection, Mapping
from pathlib import PurePosixPath

from sipnn.loading.packs import LISTING
from sipnn.settings import DETECTOR
from sipnn_tools.host_runtime.model_files import ModelFiles
from sipnn_tools.packaging.modules import BINDING, SCHEDULING, file_of, is_public, module_names, with_imports
from sipnn_tools.packaging.packs import known_modules, listed_models, own_modules, runtime_files
from sipnn_tools.packaging.variant import Variant

_WITHOUT_CODE = {"kernels/__init__", "ops/__init__", "stock/__init__"}
_IN_ANY_0_1_0 = {"layers/int8", "layers/operation_record"}
# For a file of release 0.1.0, the module that holds its code, or some of it.
_RENAMED = {
    "layers/image": "layers/int8",
    "ops/state": "kernels/state",
    "recording": "layers/operation_record",
    "stock/__init__": "stock/reader",
}


def runtime_with(
    model: ModelFiles, variant: Variant, installed: list[Mapping[str, bytes]], params: Collection[str]
) -> dict[str, bytes]:
    """What other models use stays, in the same version and form as this one's.

    `installed` are the board's copies of the package, by paths inside it; only their listings are read.
    `params` are the models that are on the board.
    """
    models: dict[str, set[str]] = {}
    for package in installed:
        models |= listed_models(package.get(LISTING, b"[]"))
    replaced = models.get(model.param.name, set())
    models[model.param.name] = own_modules(model)
    paths = [PurePosixPath(path) for package in installed for path in package]
    stems = {path.with_suffix("").as_posix() for path in paths if path.suffix in (".py", ".mpy")}
    chosen = known_modules(filter(is_public, module_names())) - _WITHOUT_CODE
    separate = {module for module in chosen if file_of(module) in stems}  # as in a whole build
    in_folders = chosen & stems  # as in the sources, and in release 0.1.0
    in_folders |= {new for old, new in _RENAMED.items() if old in stems}
    packed = set().union(*models.values())
    spare = in_folders.difference(with_imports(packed, variant.is_native), _IN_ANY_0_1_0)
    # A model that no deploy has seen may need anything, and a whole package must stay whole.
    if separate or spare or set(params) - set(models):
        separate |= (in_folders | replaced) - packed
    helpers = model.helpers | ({DETECTOR} & stems)  # another model may use one that is there
    return runtime_files(variant, models, helpers | (separate | {BINDING, SCHEDULING} if separate else set()))
