"""A table's numbers: a row a sample, or all the rows as one sample."""

import re
from collections import defaultdict
from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np

from sipnn_tools.errors import SipnnError
from sipnn_tools.samples.model import Array, Samples, Slot
from sipnn_tools.samples.tables.cells import Row, is_missing, is_number, split_rows, value
from sipnn_tools.samples.tables.columns import TIME_STEP, choose_columns, value_columns
from sipnn_tools.samples.tables.header import Fits, find_table
from sipnn_tools.samples.tables.layout import Table, TableLayout

_GROUPED = re.compile(r"[+-]?[1-9]\d{0,2}[.,]\d{3}")  # where the mark could also set off thousands


def read_table(path: Path, slots: Sequence[Slot], layout: TableLayout) -> Samples:
    """For several inputs, each has one column."""
    size = sum(slot.size for slot in slots)
    notes: list[str] = []
    table = _table_in(path, layout, lambda rows, n: size in (n, rows * n), notes)
    choice = choose_columns(table, slots, layout, notes)
    values = _numbers(table.rows, choice.values, notes)
    if len(choice.values) != size:
        notes.append(f"its {len(values)} rows, one after another, make one sample.")
    answers = None if choice.answer is None else np.array(table.cells(choice.answer))
    return Samples(np.hsplit(values, len(slots)), answers, notes=notes)


def read_rows(path: Path, layout: TableLayout, width_for: Callable[[int], int], remedy: str) -> Samples:
    """`width_for` is told how many values a row seems to have, and returns how many it must have."""
    notes: list[str] = []
    table = _table_in(path, layout, lambda _, count: width_for(count) == count, notes)
    found = value_columns(table, layout)
    width = width_for(len(found))
    # `choose_columns` may yet leave out a target or the rows' numbers.
    if not found or not width <= len(found) <= width + (not layout.columns):
        raise SipnnError(
            f"its rows have {len(found)} values ({table.shown(found)}), but a time step has {width}. Say "
            f"which columns hold them with --columns, by name or by number, as in x,y,z or 2-4.{remedy}"
        )
    choice = choose_columns(table, [Slot(TIME_STEP, (width,))], layout, notes)
    if not layout.columns and _axes_are_mixed([table.name(column) or "" for column in choice.values]):
        notes.append(
            f"{table.shown(choice.values)} are taken in that order. If the model's is another, such as "
            "x,y,z, give it with --columns."
        )
    cells = [] if choice.answer is None else table.cells(choice.answer)
    return Samples(
        [_numbers(table.rows, choice.values, notes)], np.array(cells) if any(cells) else None, notes=notes
    )


def _axes_are_mixed(names: list[str]) -> bool:
    """Whether some that differ only in an x, y or z are out of that order."""
    sensors = defaultdict(list)
    for name in names:
        sensors[re.sub("[xyz]", "x", name)].append(name)
    return any(axes != sorted(axes) for axes in sensors.values())


def _table_in(path: Path, layout: TableLayout, fits: Fits, notes: list[str]) -> Table:
    # A byte that is not UTF-8 does no harm in a header, and is reported in a number or a label.
    text = path.read_text(encoding="utf-8-sig", errors="replace")
    if "\0" in text:
        raise SipnnError("it is not UTF-8 text. Save it as CSV UTF-8.")
    return find_table(split_rows(text), layout.header, fits, notes)


def _numbers(rows: list[Row], columns: list[int], notes: list[str]) -> Array:
    marked: dict[str, tuple[int, str]] = {}  # a cell with each decimal mark
    certain = False
    for row in rows:
        for column in columns:
            cell = row.cells[column]
            if not is_number(cell):
                problem = f"holds {cell[:40]!r}, which is not a number" if cell else "is empty"
                may_name = row is rows[0] and not any(
                    re.search(r"^\d", x) or is_number(x) or is_missing(x) for x in row.cells
                )
                names = f" If it is the header, give --header {row.line}." * may_name
                raise SipnnError(
                    f"line {row.line}, column {column + 1} {problem}. Mend or remove that line.{names}"
                )
            if "." in cell:
                marked.setdefault(".", (row.line, cell))
            elif "," in cell:
                marked.setdefault(",", (row.line, cell))
                certain = certain or not _GROUPED.fullmatch(cell)
    if "," in marked:
        line, cell = marked[","]
        if "." in marked or not certain:
            raise SipnnError(
                f"in {cell!r} on line {line}, the comma could be a decimal mark or set off thousands. "
                "Save the numbers with decimal points, and without separators."
            )
        notes.append(f"commas are decimal marks: {cell!r} on line {line} is {value(cell):g}.")
    return np.array([[value(row.cells[column]) for column in columns] for row in rows])
