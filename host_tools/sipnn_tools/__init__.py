"""The host side of sipnn: what the `sipnn` command does, as functions.

result = sipnn_tools.convert("kws.onnx", "kws", calibration="features.npy")
scores = sipnn_tools.run("kws.param", "test.npy", on="qemu-m4").values
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from sipnn_tools.errors import SipnnError

if TYPE_CHECKING:
    from sipnn_tools.board.run import run
    from sipnn_tools.conversion import convert
    from sipnn_tools.deploy.build import write_build as build
    from sipnn_tools.inspection import inspect
    from sipnn_tools.recordings.feature_rows import features

__all__ = ["SipnnError", "build", "convert", "features", "inspect", "run"]

# Imported on first use, as ONNX and LLVM take a second.
_LAZY = {
    "build": "deploy.build.write_build",
    "convert": "conversion.convert",
    "features": "recordings.feature_rows.features",
    "inspect": "inspection.inspect",
    "run": "board.run.run",
}


if not TYPE_CHECKING:  # or any name would pass

    def __getattr__(name: str) -> Any:
        if name not in _LAZY:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        module, _, function = _LAZY[name].rpartition(".")
        return getattr(import_module(f"{__name__}.{module}"), function)
