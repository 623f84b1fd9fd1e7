"""Input shapes as callers give them, for models that leave theirs open."""

from collections.abc import Mapping, Sequence

from sipnn_tools.errors import SipnnError

InputShapes = Sequence[int] | Mapping[str, Sequence[int]] | None


def named_shapes(given: InputShapes) -> dict[str, tuple[int, ...]]:
    """A shape without a name has the key ""."""
    shapes = given if isinstance(given, Mapping) else {"": given} if given else {}
    return {name: tuple(shape) for name, shape in shapes.items()}


def only_shape(given: InputShapes) -> tuple[int, ...] | None:
    shapes = list(named_shapes(given).values())
    if len(shapes) > 1:
        raise SipnnError("only `sipnn convert` takes more than one --input-shape: convert the model first.")
    return shapes[0] if shapes else None
