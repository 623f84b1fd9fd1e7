"""Where blobs enter, fork, change shape and leave. Ids from 20 on are sipnn's own, which ncnn ignores."""

from ..errors import DamagedModelError, require
from ..language import const
from ..parts import import_part
from ..record import SHAPE

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ..loading.model import Port
    from ..parsing.builder import Blob, Builder

SHAPE_IDS = (2, 11, 1, 0)  # ncnn's c, d, h and w
ROLE = const(20)
LAYOUT = const(21)
PLANES = const(22)
SCALES = const(23)  # how many pairs of a float32 scale and an int32 zero point the .bin holds; 0 for float32
STATE_AT = const(24)

# ROLE
WHOLE = const(1)
IN_ROWS = const(2)
STATE = const(3)
FRAME = const(4)  # it stays with the application, and the arena has room for one row


def build_input(builder: "Builder") -> None:
    params = builder.params
    builder.expect(0)
    shape = tuple(filter(None, map(params.integer, SHAPE_IDS)))
    role = params.integer(ROLE)
    blob = builder.output(shape[1:] if role == FRAME else shape, 1 if params.integer(SCALES) else 4)
    if role == STATE:
        _move_state(builder, blob, 0)
        return
    if role == IN_ROWS:
        builder.operation("rows", (), shape[0])
    if role == FRAME:
        import_part("ops.rows")  # which gives the port its row, so a deploy must bring it
        blob = type(blob)(shape, blob.item, blob.at, 1, blob.storage)
    builder.model.inputs.append(_port(builder, blob))


def build_output(builder: "Builder") -> None:
    """ncnn's Noop, which marks an output of a converted model."""
    role = builder.params.integer(ROLE)
    for blob in builder.expect(1) if role else builder.inputs:
        builder.view(blob, blob.shape)
        if role == STATE:
            _move_state(builder, blob, 1)
        elif role:
            builder.model.outputs.append(_port(builder, blob))


def build_split(builder: "Builder") -> None:
    blob = builder.expect(1)[0]
    for _ in builder.output_names:
        builder.view(blob, blob.shape)


def build_reshape(builder: "Builder") -> None:
    builder.view(builder.expect(1)[0], tuple(builder.params.integers(SHAPE)))


def _move_state(builder: "Builder", blob: "Blob", keep: int) -> None:
    at = builder.params.integer(STATE_AT)
    builder.model.state_size = max(builder.model.state_size, at + blob.size)
    builder.operation("state", (blob.at, at, blob.size, keep))


def _port(builder: "Builder", blob: "Blob") -> "Port":
    params = builder.params
    scales = params.integer(SCALES)
    require(len(builder.output_names) == 1 and blob.item == (1 if scales else 4))
    name = _unescaped(builder.output_names[0])
    layout, planes = params.integer(LAYOUT), params.integer(PLANES, 1)
    ring = blob.ring or (blob.shape[0] if params.integer(ROLE) == IN_ROWS else 0)
    return name, blob.at, ring, blob.shape, layout, planes, scales, builder.take(8 * scales)


def _unescaped(name: bytes) -> str:
    """Names are percent-encoded, as in a URL."""
    parts = name.split(b"%")
    try:
        for index in range(1, len(parts)):
            parts[index] = bytes([int(parts[index][:2].decode(), 16)]) + parts[index][2:]
        return b"".join(parts).decode()
    except ValueError:
        raise DamagedModelError("its blob's name is not percent-encoded UTF-8") from None
