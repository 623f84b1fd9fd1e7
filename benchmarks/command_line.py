"""What the benchmarks that use the reference models take on their command line."""

import argparse
from pathlib import Path

_BESIDE_THE_CHECKOUT = Path(__file__).resolve().parents[2] / "shared" / "models"


def models_parser(description: str | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument(
        "models", nargs="?", type=Path, default=_BESIDE_THE_CHECKOUT, help="the folder of reference models"
    )
    return parser
