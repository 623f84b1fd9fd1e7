"""The int8 back end: a float graph becomes a program of sipnn's own integer layers."""

from sipnn_tools.int8.options import LayerError, Options, Quantised, WeightBudgetError
from sipnn_tools.int8.pipeline import quantise

__all__ = ["LayerError", "Options", "Quantised", "WeightBudgetError", "quantise"]
