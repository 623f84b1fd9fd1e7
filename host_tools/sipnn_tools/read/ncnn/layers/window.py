"""The geometry that convolution and pooling share."""

from sipnn_tools.read.ncnn.layer import Layer
from sipnn_tools.read.onnx.operators.window import Window, halves

SIDES = {"h": ("pad_top", "pad_bottom"), "w": ("pad_left", "pad_right")}
SAME = {-233: "SAME_UPPER", -234: "SAME_LOWER"}


def spatial_axes(layer: Layer) -> str:
    return "w" if layer.kind.endswith("1D") else "hw"


def same_pads(window: Window, mode: str) -> tuple[int, int]:
    last_start = (window.length - 1) // window.stride * window.stride
    return halves(max(0, last_start + window.reach - window.length), mode)
