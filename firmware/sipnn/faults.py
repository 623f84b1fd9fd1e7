"""Say where a run failed. Layers' names take no heap, so the `.param` is read again for this one."""

from .errors import DamagedModelError


def read_failure(path: str, line: int, offset: int, error: Exception) -> DamagedModelError:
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
    return DamagedModelError(
        "%s: %s in line %d, reading from offset %d: %s" % (path, layer, line, offset, error)
    )
