"""The rarer functions, with the same record as the common ones."""

from .function import check

__all__ = ["check"]
