"""The two files of a converted model, with their checksums."""

import itertools
import json
import struct
import zlib
from dataclasses import replace

from sipnn.loading.header import BLOCK, FORMAT, HEADER, MAGIC
from sipnn.record import PLAN
from sipnn.settings import MARK
from sipnn_tools.errors import SipnnError
from sipnn_tools.host_runtime.model_files import SETTINGS
from sipnn_tools.pair import Pair
from sipnn_tools.param_lines import render
from sipnn_tools.plan.result import Plan
from sipnn_tools.program import Layer, Program

_BLANK_CHECKSUM = "crc32:00000000"
_MAX_LABEL = 4096


def write_pair(program: Program, lines: list[Layer], plan: Plan) -> Pair:
    contents = b"".join(line.weights for line in lines)
    labels_at = len(contents)
    contents += _labels(program.labels)
    if settings := program.metadata.get(SETTINGS, "").encode():
        contents += MARK + struct.pack("<H", len(settings)) + settings
    metadata_at = len(contents)
    metadata = zlib.compress(json.dumps(program.metadata).encode())
    contents += metadata + bytes(-(metadata_at + len(metadata)) % 4)

    identity = zlib.crc32(contents)
    header = [FORMAT, plan.arena_size, len(contents), identity & 0xFFFF, identity >> 16]
    header += [labels_at, len(program.labels), metadata_at, len(metadata)]
    planned = [
        replace(line, params=line.params | {PLAN: places}) if places else line
        for line, places in zip(lines, plan.lines, strict=True)
    ]
    planned[0] = replace(planned[0], name=_BLANK_CHECKSUM, params=planned[0].params | {HEADER: header})
    return Pair(seal_param(render(planned).encode()), seal_bin(contents, identity))


def seal_param(text: bytes) -> bytes:
    """Put the CRC into the first layer's name. The text has single spaces, and zeros where the CRC goes."""
    return text.replace(_BLANK_CHECKSUM.encode(), b"crc32:%08x" % zlib.crc32(text), 1)


def seal_bin(contents: bytes, identity: int) -> bytes:
    starts = range(0, len(contents), BLOCK)
    checksums = [zlib.crc32(contents[at : at + BLOCK], identity ^ at // BLOCK) for at in starts]
    return contents + struct.pack(f"<{len(checksums)}I4sI", *checksums, MAGIC, identity)


def _labels(labels: list[str]) -> bytes:
    if not labels:
        return b""
    texts = [label.encode(errors="replace") for label in labels]
    if max(map(len, texts)) > _MAX_LABEL:
        raise SipnnError(f"a label is longer than {_MAX_LABEL} bytes; give one short name a line")
    offsets = itertools.accumulate(map(len, texts), initial=4 * (len(texts) + 1))
    return struct.pack(f"<{len(texts) + 1}I", *offsets) + b"".join(texts)
