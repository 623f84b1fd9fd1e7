"""The int8 layers that have no filters: data movement, arithmetic, and the way to and from float32."""

from sipnn_tools.int8.other_layers.floats import dequantize_layer, quantize_layer
from sipnn_tools.int8.other_layers.lowering import fixed_quantisation, lower_other, shares_scale, too_long

__all__ = [
    "dequantize_layer",
    "fixed_quantisation",
    "lower_other",
    "quantize_layer",
    "shares_scale",
    "too_long",
]
