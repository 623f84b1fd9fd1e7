"""Operators that ncnn lacks, as sipnn's own layers. Most take their inputs in any shape."""

import math

import numpy as np

from sipnn_tools.floats.emitter import Blob, Emitter, raw
from sipnn_tools.floats.forest import pack_forest
from sipnn_tools.floats.shapes import blob_shape
from sipnn_tools.graph import ops
from sipnn_tools.graph.model import Shape
from sipnn_tools.sensors.spectra import pack_spectrum

Own = ops.Lookup | ops.Take | ops.TopK | ops.Trees | ops.Couple | ops.Spectrum


def own_layer(out: Emitter, op: Own, inputs: list[Blob], source: Shape, result: Shape) -> Blob:
    """`source` is the shape of the first input. The ids are in the order that each layer's `needs` has."""
    rows = math.prod(result[:-1])
    match op:
        case ops.Lookup():
            halves = out.takes_halves(op.table)
            even = np.pad(op.table, [(0, 0), (0, result[-1] % 2)])
            weights = even.astype("<f2").tobytes() if halves else raw(op.table)
            return out.own("QLookup", inputs, result, weights, len(op.table), op.wraps, 0, halves)
        case ops.Take():
            return out.own("QTake", inputs, result, b"", source[1], op.wraps, *result)
        case ops.TopK():
            return out.own("QTopK", inputs, result, b"", rows, source[-1], result[-1], op.least)
        case ops.Couple():
            return out.own("QCouple", inputs, result, b"", rows, result[-1])
        case ops.Spectrum():
            packed, signals = pack_spectrum(op), out.shaped(inputs[0], blob_shape(source))
            spectra = out.own("QSpectrum", [signals], result, packed.weights, *packed.ids)
            out.layers[-1].work = result[0] * packed.work
            return spectra
        case ops.Trees():
            weights, ids, error = pack_forest(op)
            out.rounding += error
            return out.own("QTrees", inputs, result, weights, rows, source[-1], result[-1], *ids)
