"""The usual 3x3 depthwise convolution. It has QDepthwise's arithmetic and weights, and a faster kernel."""

from ..errors import require
from ..record import UNIT_HEADER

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
) -> tuple[int, int, int]:
    require((kernel_h, kernel_w, dilation_h, dilation_w, stride_h) == (3, 3, 1, 1, stride_w))
    require(0 <= pad_value <= 255 and y[2] == x[2] and y[1] > 1 and x[2] < 32768)
    # The middle tap is never on padding. With a stride of 1, a row keeps its width.
    require(pad_top < 2 and (y[0] - 1) * stride_h - pad_top + 1 < x[0])
    require(pad_left < 2 and (y[1] - 1) * stride_w - pad_left + 1 < x[1])
    require(stride_w == 2 or (stride_w, pad_left, y[1]) == (1, 1, x[1]))
    # Scratch has a word for each tap, sums and a pixel of padding, or else Xtensa's widened weights.
    return max(52 + x[2], 84), UNIT_HEADER + 36, (x[2] + 3) // 4
