"""Ways to damage a model's files. Each takes the files by their suffix and returns those that it changed."""

import json
import re
import struct
import zlib
from copy import deepcopy

from campaigns.device_models import converted_models, stock_models
from sipnn.kernels._table import unpack
from sipnn.kernels.compose import pack
from sipnn.loading.arena import SLACK
from sipnn.loading.header import BLOCK
from sipnn.parts import import_part
from sipnn.record import (
    ARGUMENTS,
    CHANNELS,
    KERNEL,
    LENGTH,
    RECORD_SIZE,
    RING,
    SCRATCH,
    SCRATCH_SIZE,
    SLICE,
    TABLE_SIZE,
    UNIT_SIZE,
    WIDTH,
    WINDOW,
    Y,
)
from sipnn_tools.write.pair import seal_bin, seal_param

_SMALL = (0, 0, 1, 1, 2, 3, 4, 5, 7, 8, 16, 31, 32, 64, -1, -1, -2, -4, -8, -233, -234)
_EDGES = [
    sign * (1 << bits) + by for bits in (8, 15, 16, 28, 29, 30, 31) for sign in (1, -1) for by in (-4, -1, 0)
]
_EDGES = [value for value in _EDGES if -(1 << 31) <= value < 1 << 31]
_FLOAT_BITS = (
    0x7F800000,
    0xFF800000,
    0x7FC00000,
    0x7F7FFFFF,
    0xFF7FFFFF,
    1,
    0x80000000,
    0x7C00FC00,
    0x7E007BFF,
)
_TAGS = (0, 0x01306B47, 0x000D4B38, 0x0002C056, 0x01020304)
_ODD_TEXT = (
    b"0.5",
    b"-1.5",
    b"1e38",
    b"-1e39",
    b"1e-45",
    b"0.0",
    b"4294967296",
    b"1,2",
    b'""',
    b"nan",
    b"0w",
    b"",
)
_ODD_JSON = (None, True, 1.0, 0.5, "", "1", [], [1], [[]], {}, 1 << 32, (1 << 32) + 4, -(1 << 63), 1e300)
_SETTINGS = re.compile(rb'(?s)sets..{"')
_NUMBER = re.compile(rb"(?<=[=,])-?[\d.]+(?:e[-+]?\d+)?")


def _param_suffix(files):
    return ".param" if ".param" in files else ".param.bin"


def _integer(rng, old, others=(0,)):
    """Most edits are slight, as those get past the first checks."""
    slight = old + rng.choice((1, -1, 2, -2, 4, -4, 4, -4, 8, -8, 16, 64, -64))
    scaled = rng.choice((old * 2, old // 2, -old, old * 4, old ^ 1 << rng.randrange(31)))
    chosen = rng.choice((slight, slight, scaled, rng.choice(others), rng.choice(_SMALL), rng.choice(_EDGES)))
    return (chosen + (1 << 31)) % (1 << 32) - (1 << 31)


def _times(rng):
    return range(rng.choice((1, 1, 1, 1, 2, 2, 3, 5)))


def _bytes(rng, data):
    at = rng.randrange(len(data) + 1)
    how = rng.randrange(8)
    if how == 0 or not data:
        return data[:at] + rng.choice((b"", b"", bytes(len(data) - at), b"\xff" * (len(data) - at + 1)))
    if how == 1:
        return data[:at] + rng.randbytes(rng.randrange(5)) + data[at + rng.randrange(5) :]
    flipped = bytearray(data)
    for _ in _times(rng):
        flipped[rng.randrange(len(data))] ^= 1 << rng.randrange(8)
    return bytes(flipped)


def _lines(rng, text):
    lines = text.split(b"\n")[:-1]
    first, second = (rng.randrange(2, len(lines)) for _ in range(2))
    how = rng.randrange(4)
    if how == 0:
        del lines[first]
    elif how == 1:
        lines.insert(first, lines[second])
    else:
        lines[first], lines[second] = lines[second], lines[first]
    if rng.randrange(4):
        lines[1] = b"%d %s" % (len(lines) - 2, lines[1].split()[1])
    return b"\n".join([*lines, b""])


def _values(rng, text):
    for _ in _times(rng):
        found = list(_NUMBER.finditer(text))
        if not found:
            break
        others = [int(each[0]) for each in found if each[0].isdigit()] or [0]
        old = rng.choice(found)
        if old[0].lstrip(b"-").isdigit() and rng.randrange(20):
            new = b"%d" % _integer(rng, int(old[0]), others)
        else:
            new = rng.choice(_ODD_TEXT)
        # A size often has to agree with its like nearby, so those may change with it.
        reach = rng.choice((0, 0, 0, 0, 3, 8, 40, 400))
        for each in reversed(found):
            if each[0] == old[0] and abs(each.start() - old.start()) <= reach:
                text = text[: each.start()] + new + text[each.end() :]
    return text


def _words(rng, text):
    """Another type, blob or count, or an id more or less."""
    lines = [line.split() for line in text.split(b"\n")]
    line, other = rng.choice(lines[2:-1]), rng.choice(lines[2:-1])
    at = rng.randrange(len(line))
    how = rng.randrange(6)
    if how == 0:
        models = converted_models() if b"crc32:" in text else stock_models()
        donor = rng.choice([files[".param"] for files in models.values() if ".param" in files])
        line[0] = rng.choice(donor.splitlines()[2:]).split()[0]
    elif how == 1:
        del line[at]
    elif how == 2:
        line[at] = other[min(at, len(other) - 1)]
    elif how == 3:
        side, names = rng.choice(((2, 4), (3, 4 + int(line[2]))))
        grows = line[side] == b"0" or rng.randrange(2)
        line[side] = b"%d" % (int(line[side]) + (1 if grows else -1))
        line[names : names + (not grows)] = [rng.choice((other[4], b"more"))] * grows
    else:
        line.append(b"%d=%d" % (rng.randrange(32), _integer(rng, 1)))
    return b"\n".join(map(b" ".join, lines))


def _binary_words(rng, data, start=0, special=_FLOAT_BITS):
    data = bytearray(data)
    count = len(data) // 4
    for _ in _times(rng) if count > start else ():
        # Scales lie at both ends of the weights, and labels near the end.
        at = rng.choice((rng.randrange(start, count),) * 3 + (rng.randrange(start, min(count, start + 12)),))
        (old,) = struct.unpack_from("<i", data, 4 * at)
        new = rng.choice(special) if rng.randrange(3) == 0 else _integer(rng, old) & 0xFFFFFFFF
        run = min(rng.choice((1, 1, 1, 1, 4, 64)), count - at)
        data[4 * at : 4 * (at + run)] = struct.pack("<I", new) * run
    return bytes(data)


def resealed(text):
    return seal_param(re.sub(rb"crc32:\w{8}", b"crc32:00000000", text, count=1))


def contents_of(files):
    """Of a converted .bin, with its id."""
    weights = files[".bin"]
    blocks = -(-(len(weights) - 8) // (BLOCK + 4))
    return weights[: -8 - 4 * blocks], int.from_bytes(weights[-4:], "little")


def read_snapshot(data):
    """Its facts, and its records as a kernel sees them."""
    _, facts_size, _ = struct.unpack_from("<8sII", data)
    table, op, records = data[16 + facts_size :], [0] * RECORD_SIZE, []
    op[TABLE_SIZE] = len(table)
    while unpack(op, table):
        records.append(op[: op[LENGTH]])
    return json.loads(data[16 : 16 + facts_size]), records


def write_snapshot(facts, records, damage=bytes):
    table, size = bytearray(5 * RECORD_SIZE * len(records)), 0
    for record in records:
        size = pack([*record[:LENGTH], len(record), *record[LENGTH + 1 :]], table, size)
    text, table = json.dumps(facts).encode(), damage(table[:size])
    return struct.pack("<8sII", b"%08x" % zlib.crc32(text + table), len(text), len(table)) + text + table


# With checksums left as they were.


def bytes_of_param(rng, files):
    return {_param_suffix(files): _bytes(rng, files[_param_suffix(files)])}


def bytes_of_bin(rng, files):
    return {".bin": _bytes(rng, files[".bin"])}


def bytes_of_snapshot(rng, files):
    return {".snap": _bytes(rng, files[".snap"])}


def edited_param(rng, files):
    if ".param.bin" in files:
        return {".param.bin": _binary_words(rng, files[".param.bin"], 1)}
    return {".param": rng.choice((_values,) * 6 + (_words, _words, _lines))(rng, files[".param"])}


def moved_lines(rng, files):
    return {".param": _lines(rng, files[".param"])}


def edited_bin(rng, files):
    return {".bin": _binary_words(rng, files[".bin"], special=_FLOAT_BITS + _TAGS)}


def another_models_file(rng, files):
    suffix = rng.choice((".bin", ".snap"))
    models = converted_models() if b"crc32:" in files.get(".param", b"") else stock_models()
    return {suffix: rng.choice(list(models.values()))[suffix]}


def retrained_bin(rng, files):
    """The same model with other weights: all of its .bin, or a part, as after a copy that was cut short."""
    contents = _binary_words(rng, contents_of(files)[0])
    other = seal_bin(contents, zlib.crc32(contents))
    cut = rng.choice((0, rng.randrange(len(other))))
    return {".bin": rng.choice((files[".bin"][:cut] + other[cut:], other[:cut] + files[".bin"][cut:]))}


# With checksums made right again.


def forged_param(rng, files):
    return {".param": resealed((edited_param if rng.randrange(12) else bytes_of_param)(rng, files)[".param"])}


def forged_bin(rng, files):
    contents, identity = contents_of(files)
    start = rng.choice((0, 0, max(len(contents) // 4 - 60, 0)))  # the outputs' scales and the labels
    return {".bin": seal_bin(_binary_words(rng, contents, start, _FLOAT_BITS + _TAGS), identity)}


def forged_settings(rng, _):
    """Those of a Trigger or a Detector, whichever model was drawn."""
    files = rng.choice([files for files in converted_models().values() if _SETTINGS.search(files[".bin"])])
    contents, identity = contents_of(files)
    start = _SETTINGS.search(contents).end() - 2
    size = int.from_bytes(contents[start - 2 : start], "little")
    settings = json.loads(contents[start : start + size])
    for _ in _times(rng):
        holder = rng.choice(list(settings.values()))
        key = rng.choice(list(holder))
        if isinstance(holder[key], list) and holder[key] and rng.randrange(4):
            holder, key = holder[key], rng.randrange(len(holder[key]))
        old = holder[key]
        holder[key] = (
            _integer(rng, old)
            if isinstance(old, int) and rng.randrange(4)
            else deepcopy(rng.choice(_ODD_JSON))
        )
    # What grows takes the place of the metadata, which a board does not read.
    text = json.dumps(settings, separators=(",", ":")).encode()
    forged = contents[: start - 2] + struct.pack("<H", len(text)) + text
    return files | {".bin": seal_bin((forged + contents[len(forged) :])[: len(contents)], identity)}


def forged_records(rng, files):
    facts, records = read_snapshot(files[".snap"])
    if not records or rng.randrange(20) == 0:
        return {".snap": write_snapshot(facts, records, lambda table: _bytes(rng, bytes(table)))}
    record = rng.choice(records)
    for _ in _times(rng):
        how, at = rng.randrange(24), rng.randrange(len(records))
        if how == 0:
            records.insert(at, list(record))
        elif how == 1:
            records[at : at + 2] = rng.choice((records[at : at + 2][::-1], records[at : at + 1]))
        elif how == 2:
            record[-1:] = rng.choice(([], [record[-1], 1]))
        else:
            field = rng.randrange(rng.choice((KERNEL, min(ARGUMENTS, len(record) - 1))), len(record))
            old, new = record[field], _integer(rng, record[field], record[KERNEL:])
            for index in range(KERNEL, len(record)):
                if index == field or (how < 8 and record[index] == old and rng.randrange(4)):
                    record[index] = new
    return {".snap": write_snapshot(facts, records)}


def at_the_arenas_end(rng, files):
    """One buffer ends exactly where the proof allows, or just beyond, where only the proof can stop it."""
    facts, records = read_snapshot(files[".snap"])
    beyond = rng.choice((0, 0, 0, 4, 8, 16))
    if records and rng.randrange(4):
        record = rng.choice(records)
        sizes = {WINDOW: record[SLICE] * record[UNIT_SIZE]}
        for index, item in enumerate(getattr(import_part("ops." + facts[3][record[KERNEL]]), "ITEMS", ())):
            image = Y + 5 * index
            sizes[image] = item * record[image + RING] * record[image + WIDTH] * record[image + CHANNELS]
            sizes[SCRATCH] = record[SCRATCH_SIZE]
        field, size = rng.choice(list(sizes.items()))
        record[field] = facts[1] - SLACK
        facts[1] += size + 3 & -4
    facts[1] -= beyond
    return {".snap": write_snapshot(facts, records)}


def _places(value):
    for index, each in enumerate(value):
        yield value, index
        if isinstance(each, list):
            yield from _places(each)


def forged_facts(rng, files):
    facts, records = read_snapshot(files[".snap"])
    for _ in _times(rng):
        places = list(_places(facts))
        holder, index = rng.choice(places)
        old = holder[index]
        if rng.randrange(6) == 0:
            holder[index] = deepcopy(rng.choice(_ODD_JSON))
        elif isinstance(old, int):
            holder[index] = _integer(rng, old) if rng.randrange(6) else float(old)
        elif isinstance(old, list):
            holder[index] = rng.choice((old[1:], old[::-1], old + json.loads(json.dumps(old[-1:]))))
        else:
            holder[index] = rng.choice(
                ("rows", "state", "expand", "unpack4", "qconv", "qadd", "_floats", "é.")
            )
    return {".snap": write_snapshot(facts, records)}
