"""`convert`: every stage from a model's file to a checked pair."""

from sipnn_tools.conversion.pipeline import convert
from sipnn_tools.conversion.result import Conversion

__all__ = ["Conversion", "convert"]
