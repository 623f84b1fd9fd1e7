"""QConv with its inputs' offset as an id. It is 0 for inputs that are mostly small, as after a ReLU.

Cores without DSP instructions then skip the zeros. Otherwise it is 128, as in QConv.

One of its output pixels may hold several of the model's, side by side. `pixels` says how many. It serves
only to count the MACs without the zeros that this puts among the weights.
"""

from ..errors import require
from .qconv import needs as conv_needs

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ._window import Shape

ITEMS = (1, 1)
BANDS = True
SLIDES = True
IN_PLACE = False


def needs(
    y: "Shape",
    x: "Shape",
    kernel_h: int,
    kernel_w: int,
    stride_h: int,
    stride_w: int,
    dilation_h: int,
    dilation_w: int,
    pad_top: int,
    pad_left: int,
    pad_value: int,
    groups: int,
    offset: int,
    pixels: int,
) -> tuple[int, int, int]:
    require(offset in (0, 128))
    return conv_needs(
        y,
        x,
        kernel_h,
        kernel_w,
        stride_h,
        stride_w,
        dilation_h,
        dilation_w,
        pad_top,
        pad_left,
        pad_value,
        groups,
    )
