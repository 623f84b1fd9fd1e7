"""What the benchmarks that use the reference models take on their command line."""

import argparse
from collections.abc import Callable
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
