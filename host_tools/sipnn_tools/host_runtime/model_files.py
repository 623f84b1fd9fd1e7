"""A pair on this computer, as the device's own loader reads it."""

import json
import tempfile
import zlib
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from sipnn.record import RAW_SHIFT
from sipnn.settings import DETECTOR
from sipnn_tools.compiler.jit import runtime
from sipnn_tools.errors import SipnnError
from sipnn_tools.host_runtime.loading import model_errors
from sipnn_tools.pair import Pair, weights_path

SETTINGS = "sipnn.settings"  # in the metadata. JSON for decisions, which the board gets a plain copy of


@dataclass(frozen=True)
class ModelFiles:
    param: Path
    bin: Path
    input_shape: Sequence[int] | None
    arena_size: int
    kernels: list[str]
    metadata: dict[str, str]
    snapshot: bytes
    imported: frozenset[str]  # the parts that loading it asks for, such as "layers/ncnn"
    state_size: int
    has_float_ports: bool

    @property
    def settings(self) -> dict[str, Any]:
        return json.loads(self.metadata.get(SETTINGS, "{}"))

    @property
    def helpers(self) -> set[str]:
        """The modules that a board needs for this model's decisions, and that no other model brings."""
        return {DETECTOR} & self.settings.keys()


def read_model(param_path: str | Path, input_shape: Sequence[int] | None = None) -> ModelFiles:
    with model_errors(), runtime("loading.loader").Loading(str(param_path), None) as loading:
        with _imported_parts() as imported:
            loading.check_param()
            loading.open_weights("load")
            model = loading.parse(input_shape)
        snapshot = runtime("loading.saving").snapshot_of(loading, model, input_shape)
        header = loading.header
        if header and input_shape is not None:
            raise SipnnError("an input shape is for stock ncnn files: a converted model has its own")
        packed = loading.source.fetch(header.metadata_at, header.metadata_size) if header else None
    if any(layout >> RAW_SHIFT for _, _, _, _, layout, *_ in model.inputs + model.outputs):
        imported.add("ops/raw_port")
    metadata = json.loads(zlib.decompress(packed)) if packed else {}
    paths = Path(param_path), Path(loading.stem + ".bin")
    return ModelFiles(
        *paths,
        input_shape,
        model.arena_size,
        model.kernels,
        metadata,
        snapshot,
        frozenset(imported),
        model.state_size,
        has_float_ports=not all(scales for *_, scales, _ in model.inputs + model.outputs),
    )


@contextmanager
def on_disk(pair: Pair) -> Iterator[Path]:
    """Its .param, in a temporary folder."""
    with tempfile.TemporaryDirectory(prefix="sipnn-") as folder:
        param = Path(folder, "model.param")
        param.write_bytes(pair.param)
        weights_path(param).write_bytes(pair.bin)
        yield param


@contextmanager
def _imported_parts() -> Iterator[set[str]]:
    """Listen to `import_part`, which finds a global of its module before the built-in `__import__`."""
    names = set()

    def record(name: str, *arguments: Any) -> Any:
        module = __import__(name, *arguments)
        names.add(name.replace(".", "/"))
        return module

    scope = vars(runtime("parts"))
    scope["__import__"] = record
    try:
        yield names
    finally:
        del scope["__import__"]
