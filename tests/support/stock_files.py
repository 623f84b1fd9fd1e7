"""Writes stock ncnn pairs. Ids are given as numbers, so that nothing here depends on the product's table."""

import struct

import ncnn
import numpy as np

_MAGIC = 7767517
_SHAPE_IDS = {1: (0,), 2: (1, 0), 3: (2, 1, 0), 4: (2, 11, 1, 0)}


def shape_ids(shape):
    return dict(zip(_SHAPE_IDS[len(shape)], shape, strict=True))


def raw(values):
    return np.asarray(values, "<f4").tobytes()


def tagged(values, form="fp32"):
    """`form` is "fp32", "fp32_marked", "fp16", "int8" or "table"."""
    values = np.ravel(values)
    if form == "table":
        table = np.linspace(values.min(), values.max(), 256)
        tag, data = (
            0x01020304,
            raw(table) + np.searchsorted(table, values).clip(0, 255).astype("u1").tobytes(),
        )
    else:
        tag, dtype = {
            "fp32": (0, "<f4"),
            "fp32_marked": (0x0002C056, "<f4"),
            "fp16": (0x01306B47, "<f2"),
            "int8": (0x000D4B38, "i1"),
        }[form]
        data = values.astype(dtype).tobytes()
    return struct.pack("<I", tag) + data + bytes(-len(data) % 4)


class StockModel:
    def __init__(self):
        self.lines, self.weights = [], b""

    def add(self, kind, inputs, outputs, ids=None, weights=b""):
        self.lines.append((kind, list(inputs), list(outputs), ids or {}))
        self.weights += weights
        return self

    def input(self, name, shape=None):
        return self.add("Input", [], [name], shape_ids(shape) if shape else {})

    @property
    def blobs(self):
        return [name for _, _, outputs, _ in self.lines for name in outputs]

    def text(self, new_arrays=False):
        def number(value):
            return f"{value:.8e}" if isinstance(value, float) else str(int(value))

        def pair(key, value):
            if isinstance(value, str):
                return f'{key}="{value}"'
            if not isinstance(value, list):
                return f"{key}={number(value)}"
            if new_arrays and value:
                return f"{key}=" + ",".join(map(number, value)) + "," * (len(value) == 1)
            return f"{-23300 - key}=" + ",".join(map(number, [len(value), *value]))

        lines = [
            f"{kind:24} {f'layer{at}':12} {len(inputs)} {len(outputs)} "
            + " ".join([*inputs, *outputs, *(pair(*each) for each in ids.items())])
            for at, (kind, inputs, outputs, ids) in enumerate(self.lines)
        ]
        return "\n".join([str(_MAGIC), f"{len(lines)} {len(self.blobs)}", *lines, ""])

    def binary(self):
        """As ncnn2mem writes it."""
        words = [_MAGIC, len(self.lines), len(self.blobs)]
        for kind, inputs, outputs, ids in self.lines:
            words += [ncnn.layer_to_index(kind), len(inputs), len(outputs)]
            words += map(self.blobs.index, inputs + outputs)
            for key, value in ids.items():
                words += [-23300 - key, len(value), *value] if isinstance(value, list) else [key, value]
            words.append(-233)
        return b"".join(struct.pack("<f" if isinstance(word, float) else "<i", word) for word in words)

    def save(self, folder, binary=False, new_arrays=False):
        """The path of the .param, or of the .param.bin."""
        path = folder / ("stock.param.bin" if binary else "stock.param")
        path.write_bytes(self.binary() if binary else self.text(new_arrays).encode())
        (folder / "stock.bin").write_bytes(self.weights)
        return path
