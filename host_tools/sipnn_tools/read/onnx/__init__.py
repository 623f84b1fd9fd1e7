"""Reads ONNX files."""

from sipnn_tools.read.onnx.facts import OnnxFacts, ValueFacts, describe
from sipnn_tools.read.onnx.operators import supported_operators
from sipnn_tools.read.onnx.reader import read_onnx
from sipnn_tools.read.onnx.reference import float_reference

__all__ = ["OnnxFacts", "ValueFacts", "describe", "float_reference", "read_onnx", "supported_operators"]
