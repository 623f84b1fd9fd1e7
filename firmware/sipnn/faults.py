"""The error of a run that cannot read its weights. It is imported only when one occurs."""

from .errors import DamagedModelError
from .record import BETWEEN_STEPS, DECODE, LINE, READ_AT, STAGE


def explain(error: object, path: str, op: memoryview) -> None:
    """Raise a better error if this one came from reading. Layers' names take no heap, so read its name."""
    if op[STAGE] < DECODE:
        return
    op[STAGE] = BETWEEN_STEPS
    line = op[LINE]
    layer = "the layer"
    try:
        with open(path, "rb") as file:
            if file.read(1) != b"\xdd":  # a binary .param has no names
                for _ in range(line - 1):
                    file.readline()
                kind, name = file.readline().split(None, 2)[:2]
                layer = "layer %s (%s)" % (name.decode(), kind.decode())
    except (OSError, ValueError):
        pass
    raise DamagedModelError(
        "%s: %s in line %d, reading from offset %d: %s" % (path, layer, line, op[READ_AT], error)
    ) from None
