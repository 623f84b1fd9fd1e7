"""Samples as CSV. Whatever is left out or decided is noted, and what is in doubt is refused."""

from sipnn_tools.samples.tables.layout import TableLayout
from sipnn_tools.samples.tables.reading import read_rows, read_table

__all__ = ["TableLayout", "read_rows", "read_table"]
