"""Byte counts as people type and read them."""

import re
from fractions import Fraction

from sipnn_tools.errors import SipnnError

_UNITS = {"": 1, "K": 1 << 10, "M": 1 << 20}
# A point before exactly three digits is left out: 49.152 is how much of the world writes 49152.
_SIZE = re.compile(r"(\d+(?:\.\d{1,2})?)\s*(?:([KM])I?)?B?", re.IGNORECASE | re.ASCII)


def parse_size(text: str) -> int:
    """Read "49152", "48K", "48 KiB" or "1.5M" as bytes. K is 1024, however it is spelled."""
    match = _SIZE.fullmatch(" ".join(text.split()))
    if not match or ("." in match[1] and not match[2]):
        raise SipnnError(f"{text!r} is not a size: write bytes, K or M, such as 49152, 48K or 2M")
    return int(Fraction(match[1]) * _UNITS[(match[2] or "").upper()])


def format_size(size: int) -> str:
    """Give "512 B", "48 KiB" or "1.4 MiB": rounded, so state exact needs in bytes."""
    if size < _UNITS["K"]:
        return f"{size} B"
    unit = "K" if size < _UNITS["M"] else "M"
    return f"{size / _UNITS[unit]:.1f}".removesuffix(".0") + f" {unit}iB"
