"""What commands print. Names from users' files are shown as text, never obeyed as markup or escapes."""

import sys
import time
import unicodedata
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from rich.cells import cell_len

from sipnn_tools.progress import Progress

_LOG_INTERVAL = 10.0  # seconds between lines of progress, where there is no terminal to draw a bar on
_UNPRINTABLE = ("Cc", "Cf", "Cs", "Zl", "Zp")
_JOINERS = "\u200c\u200d"  # Persian and emoji need them


def plain(text: object) -> str:
    """On one line, with control characters spelled out."""
    return "".join(
        ascii(each)[1:-1] if unicodedata.category(each) in _UNPRINTABLE and each not in _JOINERS else each
        for each in str(text)
    )


def say(line: str = "") -> None:
    encoding = sys.stdout.encoding
    print(plain(line).encode(encoding, "backslashreplace").decode(encoding))


def complain(message: str) -> None:
    print("\n".join(map(plain, message.split("\n"))), file=sys.stderr)


def table(rows: Sequence[Sequence[object]], align: str = "") -> None:
    """Columns that never wrap or lose text. `align` has ">" for each one that is set flush right."""
    cells = [[plain(cell) for cell in row] for row in rows]
    widths = [max(map(cell_len, column)) for column in zip(*cells, strict=True)]
    for row in cells:
        line = ""
        for cell, width, side in zip(row, widths, align.ljust(len(widths)), strict=False):
            padding = " " * (width - cell_len(cell))
            line += "  " + (padding + cell if side == ">" else cell + padding)
        say(line.rstrip())


@contextmanager
def showing_progress() -> Iterator[Progress]:
    """A bar on stderr, which is gone when the work is done."""
    if not sys.stderr.isatty():
        yield _logger()
        return
    from rich import progress as bars
    from rich.console import Console

    columns = (
        bars.TextColumn("{task.description}", markup=False),
        bars.BarColumn(),
        bars.TimeElapsedColumn(),
    )
    with bars.Progress(*columns, console=Console(stderr=True), transient=True) as bar:
        only = bar.add_task("Starting", total=None)
        yield lambda task, done, total: bar.update(only, description=plain(task), completed=done, total=total)


def _logger() -> Progress:
    last = time.monotonic()

    def log(task: str, done: int, total: int) -> None:
        nonlocal last
        if time.monotonic() - last > _LOG_INTERVAL:
            last = time.monotonic()
            complain(f"{task}: {done} of {total}")

    return log
