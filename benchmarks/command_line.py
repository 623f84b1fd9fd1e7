"""What the benchmarks that use the reference models take on their command line, and how they print."""

import argparse
from collections.abc import Callable, Iterable
from pathlib import Path

from sipnn_tools.board.interpreters import EMULATED

_BESIDE_THE_CHECKOUT = Path(__file__).resolve().parents[2] / "shared" / "models"


def models_parser(description: str | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument(
        "models", nargs="?", type=Path, default=_BESIDE_THE_CHECKOUT, help="the folder of reference models"
    )
    return parser


def run_parts(description: str | None, *each: Callable[[Path, list[str]], None]) -> None:
    """All of them, or the one that `--only` names, on the boards of `--on`."""
    parts = {part.__name__: part for part in each}
    parser = models_parser(description)
    parser.add_argument("--only", choices=parts)
    parser.add_argument("--on", nargs="+", default=list(EMULATED))
    options = parser.parse_args()
    for part in [parts[options.only]] if options.only else each:
        part(options.models, options.on)


def print_table(rows: Iterable[list[str]]) -> None:
    """In Markdown, each row as it comes. The first is the heading."""
    for index, row in enumerate(rows):
        print("|", " | ".join(row), "|" + f"\n{'|---' * len(row)}|" * (index == 0), flush=True)
    print()


def print_tables(description: str | None, **tables: Callable[[Path], Iterable[list[str]]]) -> None:
    """All of them, or the one that `--only` names."""
    parser = models_parser(description)
    parser.add_argument("--only", choices=tables)
    options = parser.parse_args()
    if not options.models.is_dir():
        parser.error(f"there is no folder {options.models}")
    for name in [options.only] if options.only else tables:
        print_table(tables[name](options.models))
