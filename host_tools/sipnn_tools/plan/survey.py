"""What each line needs of the arena. The device's own layers say, so that nothing is defined twice."""

import io
from dataclasses import dataclass

from sipnn_tools.compiler.jit import runtime
from sipnn_tools.errors import SipnnError
from sipnn_tools.graph.model import Shape
from sipnn_tools.program import Layer
from sipnn_tools.write.lines import render


@dataclass(frozen=True)
class Buffer:
    """A blob's memory. Its views, as Split and Reshape make them, have the same number."""

    number: int
    size: int
    shape: Shape


@dataclass(frozen=True)
class Needs:
    inputs: list[Buffer]
    fresh: list[tuple[Buffer, list[int]]]  # each with the numbers of the inputs that it may overwrite
    scratch: int
    windows: list[tuple[int, int]]  # for each operation with weights: a unit's size, and how many there are


def survey(lines: list[Layer]) -> list[Needs]:
    params = runtime("params").ParamDict(runtime("lines").Lines(io.BytesIO(render(lines).encode())))
    source = runtime("sources").open_source(io.BytesIO(b"".join(line.weights for line in lines)))
    needs = []
    try:
        builder = runtime("builder").Builder(params, source, 0)
        for line in lines:
            start = builder.weights_at
            builder.read()
            builder.add(None)
            if builder.weights_at - start != len(line.weights):
                raise ValueError(
                    f"{line.name} has {len(line.weights)} bytes, not {builder.weights_at - start}"
                )
            fresh = [(_buffer(blob), [each.storage for each in over]) for blob, over in builder.fresh]
            needs.append(
                Needs(list(map(_buffer, builder.inputs)), fresh, builder.scratch_size, builder.windows)
            )
    except runtime().ModelError as error:
        raise SipnnError(f"a board could not run this model: {error}") from None
    return needs


def _buffer(blob: object) -> Buffer:
    return Buffer(*(getattr(blob, name) for name in ("storage", "size", "shape")))
