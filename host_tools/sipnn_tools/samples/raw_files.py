"""A `.raw` file: the bytes that a board gave its model, one run after another."""

import os
from pathlib import Path

from sipnn_tools.errors import SipnnError
from sipnn_tools.samples.loading import Source


def is_raw_file(source: Source) -> bool:
    return isinstance(source, str | os.PathLike) and Path(source).suffix.lower() == ".raw"


def read_runs(path: Path, size: int) -> list[bytes]:
    try:
        data = path.read_bytes()
    except OSError as error:
        raise SipnnError(f"{path}: {error.strerror}.") from None
    count, spare = divmod(len(data), size)
    if spare or not count:
        remedy = "Was it saved for this model, and closed before the board was reset?"
        if count:
            remedy += f" If it was only cut short, keep its first {count * size} bytes."
        raise SipnnError(f"{path} has {len(data)} bytes, but each run of this model takes {size}. {remedy}")
    return [data[at : at + size] for at in range(0, len(data), size)]
