"""An input that takes a sensor's values. Until here, it is one of plain bytes."""

from ..errors import require
from ..raw_types import SIZES

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ..tensor import Tensor


def retype(tensor: "Tensor", number: int) -> None:
    """`number` counts the types from 1."""
    require(0 < number <= len(SIZES) and tensor.dtype == "uint8" and tensor in tensor._net.inputs)
    tensor.dtype, size = SIZES[number - 1]
    require(tensor.shape[-1] % size == 0)
    tensor.shape = tensor.shape[:-1] + (tensor.shape[-1] // size,)
