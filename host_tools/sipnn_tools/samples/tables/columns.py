"""Which of a table's columns hold the model's values, which the class, and which neither."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

from sipnn_tools.errors import SipnnError
from sipnn_tools.samples.classes import ANSWER_NAMES
from sipnn_tools.samples.model import Slot
from sipnn_tools.samples.tables.cells import is_missing, is_moment, is_number, is_whole, value
from sipnn_tools.samples.tables.layout import Table, TableLayout

TIME_STEP = "a time step"  # the name of the slot that a recording's row fills
_UNIT = r"([ _/]*[(\[]?([mnuµμ]?s|secs?|seconds|min|utc|unix)[)\]]?)?"
_INDEX = re.compile(r"|index|idx|id|unnamed: 0(\.\d)?|sample|(row|sample)[ _]?(id|idx|index|no\.?|number)")
_TIME = re.compile(r"((elapsed|unix|date)[ _]?)?time([ _]?stamp)?" + _UNIT + "|date")
# Names that a measurement may have too, so the values must rise as well.
_MAYBE_PLACE = re.compile(
    r"(t|ts|ms|us|secs?|seconds([ _]elapsed)?|millis|micros|elapsed|epoch|ticks?|uptime|zeit)"
    + _UNIT
    + r"|i|n|no\.?|nr\.?|row|step|frame|seq|counter"
)
_MEASURE = re.compile(r"\W*\d[\d.,' \xa0]*\D{0,5}")  # a number with a unit or separators, which is no word
_TOTAL = re.compile(r"((grand|sub) ?)?totals?:?|sum|mean|average|avg", re.IGNORECASE)
_NOTES = {"note", "notes", "comment", "comments", "remark", "remarks", "description", "file", "filename"}
_ADVICE = (
    "Say which columns hold the values with --columns, by name or by number, as in x,y,z or 2-4, and which "
    "the class with --class-column."
)
_SURELY_COUNTS = 8  # rows


@dataclass
class Choice:
    values: list[int]
    answer: int | None


def is_place_name(name: str) -> bool:
    """Whether it heads the rows' numbers or times."""
    return bool(_INDEX.fullmatch(name) or _TIME.fullmatch(name))


def counts_rows(cells: list[str]) -> bool:
    counts = ([str(index + start) for index in range(len(cells))] for start in (0, 1))
    return len(cells) > 2 and cells in counts


def value_columns(table: Table, layout: TableLayout) -> list[int]:
    """Those that look like measurements, whatever a model takes."""
    if layout.columns:
        return [column for each in layout.columns for column in table.find("--columns", each)]
    classes = [] if layout.class_column is None else table.find("--class-column", layout.class_column)
    rest = (c for c in range(table.width) if c not in classes and table.name(c) not in ANSWER_NAMES - {"y"})
    return [c for c in rest if not (_is_place(table, c) or _is_words(table, c))]


def choose_columns(table: Table, slots: Sequence[Slot], layout: TableLayout, notes: list[str]) -> Choice:
    everything = range(table.width)
    given = [column for each in layout.columns for column in table.find("--columns", each)]
    if len(slots) > 1:
        given = given or [_named_after(slot, table) for slot in slots]
    answers = [c for c in everything if table.name(c) in ANSWER_NAMES - {"y"} and c not in given]
    if layout.class_column is not None:
        answers = table.find("--class-column", layout.class_column)
        if len(answers) > 1 or answers[0] in given:
            raise SipnnError("--class-column takes one column, which is not among those of the values.")
    if given:
        wanted = sum(slot.size for slot in slots)
        if wanted not in (len(given), len(given) * len(table.rows) * (len(slots) == 1)):
            raise SipnnError(f"--columns names {len(given)} columns, but the model takes {wanted} values.")
        answers = answers or [c for c in everything if c not in given and _is_target(table, c)]
        choice = Choice(given, answers[0] if answers else None)
    else:
        choice = _recognise(table, slots[0], answers, notes)
    rest = [c for c in everything if c not in choice.values and c != choice.answer]
    _refuse_totals(table, [c for c in everything if c not in choice.values])
    if rest or choice.answer is not None:
        parts = [f"the values are {table.shown(choice.values)}"]
        if choice.answer is not None:
            parts.append(f"the class or target is {table.shown([choice.answer])}")
        parts += [f"left out: {table.shown(rest)}"] * bool(rest)
        notes.append("; ".join(parts) + ".")
    return choice


def _recognise(table: Table, slot: Slot, answers: list[int], notes: list[str]) -> Choice:
    def fits(columns: list[int]) -> bool:
        return slot.size in (len(columns), len(columns) * len(table.rows))

    def without(columns: Sequence[int], *others: list[int]) -> list[int]:
        gone = set().union(*others)
        return [c for c in columns if c not in gone]

    columns = without(range(table.width), answers)
    places = [c for c in columns if _is_place(table, c)]
    words = [c for c in without(columns, places) if _is_words(table, c)]
    values = without(columns, places, words)
    ends = [
        c for c in (table.width - 1, 0) if c in words and all(table.cells(c)) and table.name(c) not in _NOTES
    ]
    answers = answers or ends[:1]
    targets = [] if answers else [c for c in values if _is_target(table, c)]
    # A model may have been trained on the time, but hardly on the rows' numbers.
    times = [c for c in places if is_number(table.rows[0].cells[c]) and not _is_index(table, c)]
    timed = sorted(values + times)

    if fits(values):
        last = values[-1]
        if times and not answers and fits(timed[:-1]) and (targets or _may_be_class(table, last, values)):
            raise SipnnError(
                f"the values could be {table.shown(values)}, or {table.shown(timed[:-1])} with the class in "
                f"{table.shown([last])}. {_ADVICE}"
            )
        if targets:
            notes.append(
                f"{table.shown(targets)} is taken for a value, as the model needs all {len(values)}."
            )
        if len(values) > 1 and len(table.rows) >= _SURELY_COUNTS and _ticks(table, values[0]):
            notes.append(_taken_for_a_value(table, values[:1], len(values)))
        return Choice(values, answers[0] if answers else None)
    if targets and fits(without(values, targets)):
        if values[0] not in targets and _ticks(table, values[0]) and not all(map(is_whole, table.cells(-1))):
            raise SipnnError(
                f"{table.shown(values[:1])} could be a time and {table.shown(targets)} a value, or the one a "
                f"value and the other the target. {_ADVICE}"
            )
        return Choice(without(values, targets), targets[0])
    if times and fits(timed):
        notes.append(_taken_for_a_value(table, times, len(timed)))
        return Choice(timed, answers[0] if answers else None)
    if not table.names and values[:1] == [0] and fits(values[1:]) and _is_bare_index(table, bool(answers)):
        return Choice(values[1:], answers[0] if answers else None)
    found = f" ({table.shown(values)})" if values else ""
    commas = " For one column with decimal commas, write its name above it." * (
        table.width == 2 and not table.names
    )
    takes = f"input {slot.name!r} takes {slot.size}, in the shape {list(slot.shape)}"
    takes = f"{TIME_STEP} has {slot.size}" if slot.name == TIME_STEP else takes
    raise SipnnError(f"its rows have {len(values)} values{found}, but {takes}. {_ADVICE}{commas}")


def _taken_for_a_value(table: Table, columns: list[int], needed: int) -> str:
    return (
        f"{table.shown(columns)} looks like a time or a count, but is taken for a value, as the model "
        f"needs all {needed}. If it is none, a column is missing."
    )


def _ticks(table: Table, column: int) -> bool:
    """Whether it rises in nearly even steps, as a clock does under any name."""
    cells = table.cells(column)
    steps = [value(b) - value(a) for a, b in pairwise(cells)] if all(map(is_number, cells)) else []
    return len(steps) > 1 and 0 < max(steps) < 2 * min(steps)


def _is_index(table: Table, column: int) -> bool:
    name = table.name(column)
    return name is not None and bool(_INDEX.fullmatch(name)) and (bool(name) or column == 0)


def _is_place(table: Table, column: int) -> bool:
    name, cells = table.name(column) or "", table.cells(column)
    if _is_index(table, column) or _TIME.fullmatch(name) or all(map(is_moment, cells)):
        return True
    if not _MAYBE_PLACE.fullmatch(name):
        return False
    numbers = [value(cell) for cell in cells if is_number(cell) and not cell.isalpha()]
    steps = [after - before for before, after in pairwise(numbers)]
    return 2 * len(numbers) > len(cells) and (not steps or min(steps) >= 0 < max(steps))


def _is_words(table: Table, column: int) -> bool:
    """A column of nothing but gaps is a measurement that failed, unless it has no name either."""
    cells = table.cells(column)
    if not any(cells):
        return table.name(column) in (None, "", *_NOTES)
    if any(map(is_number, cells)):
        return False
    return not all(is_missing(cell) or _MEASURE.fullmatch(cell) for cell in cells)


def _is_target(table: Table, column: int) -> bool:
    """Beside an x or a z, a y is a sensor's axis."""
    at_an_end = column in (0, table.width - 1)
    return table.name(column) == "y" and at_an_end and not {"x", "z"} & {*map(str.lower, table.names)}


def _may_be_class(table: Table, column: int, values: list[int]) -> bool:
    if (table.name(column) or "").endswith(("x", "y", "z")) or not all(map(is_whole, table.cells(column))):
        return False
    return any(is_number(cell) and value(cell) % 1 for c in values for cell in table.cells(c))


def _is_bare_index(table: Table, classed: bool) -> bool:
    """In a short table, the last column could as well be the class, and the first a value."""
    if table.width == 2 and all("," in row.text and "." not in row.text for row in table.rows):
        return False  # or one number with a decimal comma
    sure = classed or len(table.rows) >= _SURELY_COUNTS or not all(map(is_whole, table.cells(-1)))
    return sure and counts_rows(table.cells(0))


def _refuse_totals(table: Table, others: list[int]) -> None:
    """Only a column that holds no values shows that a row of sums is no sample."""
    last = table.rows[-1]
    for column in others:
        *above, cell = table.cells(column)
        blank = not cell and above and all(above) and _is_place(Table(table.names, table.rows[:-1]), column)
        if blank or (_TOTAL.fullmatch(cell) and cell not in above):
            raise SipnnError(f"line {last.line} looks like a row of totals, and not a sample. Remove it.")


def _named_after(slot: Slot, table: Table) -> int:
    """skl2onnx names an input after its column, with underscores for what is no letter or digit."""
    wanted, *names = (re.sub(r"[\W_]+", "_", name.lower()).strip("_") for name in (slot.name, *table.names))
    if slot.size > 1 or names.count(wanted) != 1:
        raise SipnnError(
            "one table serves several inputs only if each takes one value and has one column named after "
            f"it, unlike {slot.name!r}. Name a column for each with --columns, or give a file for each "
            "input in turn, or one .npz."
        )
    return names.index(wanted)
