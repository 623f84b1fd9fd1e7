"""Layers build records from a `.param` line; `ops/` checks those, and `kernels/` runs them."""

from ..parts import import_part
from .ports import build_input, build_output, build_reshape, build_split

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ..parsing.builder import Builder

_ALWAYS = {b"Input": build_input, b"Noop": build_output, b"Split": build_split, b"QReshape": build_reshape}
_BUILT_APART = (b"qrecurrent", b"qstate", b"qwindow")  # by a module of that name here: not of one output


def build_layer(builder: "Builder") -> None:
    kind = builder.kind
    if kind in _ALWAYS:
        _ALWAYS[kind](builder)
    elif is_int8_operation(kind):
        import_part("ops." + kind.decode().lower())  # first, so that an error names what the board lacks
        import_part("layers.int8").build_int8_layer(builder)
    elif is_int8_layer(kind):
        import_part("layers." + kind.decode().lower()).build(builder)
    else:
        import_part("layers.ncnn").find_layer(kind)(builder)


def is_int8_layer(kind: bytes) -> bool:
    """The one rule: sipnn's own integer layers are Q and a name. Quantize is ncnn's."""
    return kind.startswith(b"Q") and kind.isalpha() and kind != b"Quantize"


def is_int8_operation(kind: bytes) -> bool:
    """Whether it is the operation of that name in `ops/`."""
    return is_int8_layer(kind) and kind not in _ALWAYS and kind.lower() not in _BUILT_APART
