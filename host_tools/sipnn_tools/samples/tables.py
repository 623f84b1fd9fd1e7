"""Samples as CSV: a row a sample, or all the rows as one sample."""

import csv
import io
import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from sipnn_tools.errors import SipnnError
from sipnn_tools.samples.classes import ANSWER_NAMES
from sipnn_tools.samples.model import Array, Samples, Slot

_NUMBER = re.compile(r"[+-]?((\d+[.,]?\d*|[.,]\d+)(e[+-]?\d+)?|nan|inf|infinity)", re.ASCII | re.IGNORECASE)
_GROUPED = re.compile(r"[+-]?[1-9]\d{0,2}[.,]\d{3}")  # where the mark could also set off thousands
_INDEX_NAMES = frozenset({"", "#", "index", "id", "unnamed: 0", "sample", "time", "timestamp"})


@dataclass
class _Row:
    line: int
    cells: list[str]


def read_table(path: Path, slots: Sequence[Slot]) -> Samples:
    """For several inputs, each has the column that is named after it."""
    # A byte that is not UTF-8 does no harm in a header, and is reported in a number or a label.
    text = path.read_text(encoding="utf-8-sig", errors="replace")
    if "\0" in text:
        raise SipnnError("it is not UTF-8 text. Save it as CSV UTF-8.")
    rows = _rows(text)
    header = _take_header(rows)
    width = max([len(header), *(len(row.cells) for row in rows[:1])])
    for row in rows:
        if len(row.cells) != width:
            other = "the header" if len(header) == width else f"line {rows[0].line}"
            raise SipnnError(f"line {row.line} has {len(row.cells)} values, but {other} has {width}.")
    header = [""] * (width - len(header)) + header if header else []  # R names no index column
    if len(slots) == 1:
        answer, columns = _columns(header, rows, slots[0])
        inputs = [_numbers(rows, columns)]
    else:
        columns = [_column_named(slot, header) for slot in slots]
        others = [column for column in range(len(header)) if column not in columns]
        answer = next((column for column in others if header[column] in ANSWER_NAMES), None)
        inputs = np.hsplit(_numbers(rows, columns), len(slots))
    return Samples(inputs, None if answer is None else np.array([row.cells[answer] for row in rows]))


def _column_named(slot: Slot, header: list[str]) -> int:
    """skl2onnx names an input after its column, with underscores for what is no letter or digit."""
    names = [re.sub(r"[\W_]+", "_", name).strip("_") for name in (slot.name.lower(), *header)]
    if slot.size > 1 or names[1:].count(names[0]) != 1:
        raise SipnnError(
            "one table serves several inputs only if each takes one value and has one column named after "
            f"it, unlike {slot.name!r}. Give a file for each input in turn, or one .npz."
        )
    return names[1:].index(names[0])


def _rows(text: str) -> list[_Row]:
    lines = [line for line in text.split("\n") if line.strip(" \t,;\x1a") and not line.startswith("#")]
    probe = lines[len(lines) // 2] if lines else ""  # clear of any title above and any note below
    unquoted = re.sub(r'"[^"]*"', "", probe).strip()
    delimiter = next((mark for mark in ";\t|," if mark in unquoted), " " if " " in unquoted else ",")
    reader = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True)
    rows: list[_Row] = []
    try:
        for cells in reader:
            cells = [cell.strip().strip("\x1a").replace("\N{MINUS SIGN}", "-") for cell in cells]
            while cells and not cells[-1]:
                cells.pop()
            if cells and not (cells[0] == "#" and delimiter == " ") and not cells[0].startswith("# "):
                rows.append(_Row(reader.line_num, cells))
    except csv.Error as error:
        raise SipnnError(f"line {reader.line_num} is not CSV: {error}.") from None
    return rows


def _is_number(cell: str) -> bool:
    return bool(_NUMBER.fullmatch(cell))


def _take_header(rows: list[_Row]) -> list[str]:
    """Removes the titles and the header from the top, and returns the names of the columns, if any."""
    above = []
    while rows and (not any(map(_is_number, rows[0].cells)) or _is_numbered_header(rows)):
        above.append([cell.lower().lstrip("#").strip() for cell in rows.pop(0).cells])
    if not rows:
        raise SipnnError("it holds no rows of numbers.")
    width = len(rows[0].cells)
    headers = [names for names in above if len(names) >= max(width - 1, min(2, width))]
    # A row of units may follow the names.
    return max(reversed(headers), key=lambda n: (len(n) == width, bool(ANSWER_NAMES & {*n})), default=[])


def _is_numbered_header(rows: list[_Row]) -> bool:
    """pandas names unnamed columns 0, 1, 2 and so on."""
    first = rows[0]
    numbers = [cell for cell in first.cells if _is_number(cell)]
    if len(rows) < 2 or numbers != [str(index) for index in range(len(numbers))]:
        return False
    if len(numbers) > 3 or not first.cells[0] or ANSWER_NAMES.intersection(map(str.lower, first.cells)):
        return True
    fractions = any(_is_number(cell) and not cell.lstrip("-").isdigit() for row in rows for cell in row.cells)
    if fractions and len(numbers) == len(first.cells) > 1:
        raise SipnnError(
            f"line {first.line} could be a sample, or the columns' numbers as pandas writes them. "
            "Put a header of names in its place, or above it."
        )
    return False


def _columns(header: list[str], rows: list[_Row], slot: Slot) -> tuple[int | None, list[int]]:
    """The column of classes, if any, and those of values. Others go only where there are too many."""
    columns = list(range(len(rows[0].cells)))
    answers = [column for column in columns if header and header[column] in ANSWER_NAMES - {"y"}]
    named_index = bool(header) and header[0] in _INDEX_NAMES
    ends = {columns[-1]} if named_index else {columns[-1], 0}
    answers = answers or [
        c for c in sorted(ends, reverse=True) if not any(_is_number(r.cells[c]) for r in rows)
    ]
    columns = [column for column in columns if column not in answers]

    def fits() -> bool:
        return slot.size in (len(columns), len(columns) * len(rows))

    if columns and (not fits() or (named_index and not header[0])):
        counted = [row.cells[columns[0]] for row in rows]
        runs = ([str(index + start) for index in range(len(rows))] for start in (0, 1))
        if named_index or (not header and len(rows) > 2 and len(columns) > slot.size and counted in runs):
            columns.pop(0)
    if header and not fits():  # without columns of words, such as notes
        columns = [c for c in columns if any(re.match(r"\W*\d", row.cells[c]) for row in rows)]
    if not fits() and not answers and "y" in header:  # which may also name an axis of a sensor
        answers = [header.index("y")]
        columns = [column for column in columns if column not in answers]
    if not fits():
        raise SipnnError(
            f"its rows have {len(columns)} values, but input {slot.name!r} takes {slot.size}, in the shape "
            f"{list(slot.shape)}. Give a sample a row, and head any other column label or index."
        )
    return answers[0] if answers else None, columns


def _numbers(rows: list[_Row], columns: list[int]) -> Array:
    marked: dict[str, tuple[int, str]] = {}  # a cell with each decimal mark
    certain = False
    for row in rows:
        for column in columns:
            cell = row.cells[column]
            if not _is_number(cell):
                problem = f"holds {cell[:40]!r}, which is not a number" if cell else "is empty"
                raise SipnnError(f"line {row.line}, column {column + 1} {problem}.")
            if "." in cell:
                marked.setdefault(".", (row.line, cell))
            elif "," in cell:
                marked.setdefault(",", (row.line, cell))
                certain = certain or not _GROUPED.fullmatch(cell)
    if "," in marked and ("." in marked or not certain):
        line, cell = marked[","]
        raise SipnnError(
            f"in {cell!r} on line {line}, the comma could be a decimal mark or set off thousands. "
            "Save the numbers with decimal points, and without separators."
        )
    return np.array([[row.cells[column].replace(",", ".") for column in columns] for row in rows], np.float64)
