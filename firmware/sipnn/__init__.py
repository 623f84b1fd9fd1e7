"""Neural-network inference on stock MicroPython and CircuitPython.

import sipnn

with sipnn.load("kws.param") as net:
    scores = net.predict(features)
"""

from .errors import DamagedModelError, ModelError, ModelTooBigError, UnsupportedModelError
from .net import Net
from .parts import call_loader, import_part
from .tensor import Tensor

__version__ = "0.2.0"
__all__ = [
    "DamagedModelError",
    "Detector",
    "ModelError",
    "ModelTooBigError",
    "Net",
    "Region",
    "SPIFlash",
    "Tensor",
    "Trigger",
    "UnsupportedModelError",
    "load",
    "save_snapshot",
    "update",
]

TYPE_CHECKING = False
if TYPE_CHECKING:
    from .block_source import Region
    from .detector import Detector
    from .maintenance import save_snapshot, update
    from .protocols import InputShape, Path, Weights
    from .spi_flash import SPIFlash
    from .trigger import Trigger
else:

    def __getattr__(name: str) -> object:
        """These take heap only once they are used."""
        if name in ("Region", "SPIFlash"):
            return getattr(
                import_part("block_source") if name == "Region" else import_part("spi_flash"), name
            )
        if name in ("save_snapshot", "update"):
            return getattr(import_part("maintenance"), name)
        if name == "Trigger":
            return import_part("trigger").Trigger
        if name == "Detector":
            return import_part("settings").detector_class()
        raise AttributeError(name)


def load(
    param: "Path",
    weights: "Weights | None" = None,
    arena: bytearray | None = None,
    verify: str = "load",
    input_shape: "InputShape | None" = None,
) -> Net:
    """Open a model. Whatever is wrong with it raises ModelError.

    weights: a path, an open stream, a block device or a buffer. The default is the .bin beside the .param.
    arena: your own bytearray of at least `arena_size` bytes, which several models may share.
    verify: check the weights' CRCs at "load", "always" (at load, and as they stream) or "never".
    input_shape: outermost axis first, for a stock ncnn file that states none.
    """
    return call_loader(
        lambda: import_part("loading.steps").load(str(param), weights, arena, verify, input_shape), param
    )
