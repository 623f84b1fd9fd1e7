"""What `convert` knew that decisions need. It follows the labels in the `.bin`: a mark, a length and JSON."""

import json
import struct

from .errors import DamagedModelError, UnsupportedModelError
from .parts import import_part

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from .net import Net

MARK = b"sets"  # where there are none, the metadata comes next, and zlib never starts so
DETECTOR = "detector"  # by a name, so that the packaging does not send it with every model


def stored_settings(net: "Net", name: str) -> "dict[str, Any]":
    """Those under that name, or else none."""
    net._check_open()
    source, (at, labels) = net._source, net._labels
    with net._lock:  # a run reads its weights through the same file position and buffers
        if labels:
            at += struct.unpack("<I", source.fetch(at + 4 * labels, 4))[0]
        if at + 6 > source.size or source.fetch(at, 4) != MARK:
            return {}
        text = source.fetch(at + 6, struct.unpack("<H", source.fetch(at + 4, 2))[0])
    try:
        return dict(json.loads(bytes(text)).get(name, {}))
    except (ValueError, TypeError, AttributeError):
        raise DamagedModelError("the model's settings are damaged; copy the .bin again") from None


def detector_class() -> object:
    try:
        return import_part(DETECTOR).Detector
    except UnsupportedModelError:
        raise UnsupportedModelError("for a Detector, convert with --detector and deploy again") from None
