"""The samples in and below a folder, whose subfolders are classes."""

from collections.abc import Collection, Sequence
from pathlib import Path


def files_in(folder: Path, suffixes: Collection[str]) -> list[Path]:
    """Relative to the folder, sorted, and without hidden ones."""
    files = (path for path in folder.rglob("*") if path.suffix.lower() in suffixes and path.is_file())
    names = (path.relative_to(folder) for path in files)
    return sorted(name for name in names if not any(x.startswith((".", "__MACOSX")) for x in name.parts))


def evenly_spread(names: list[Path], most: int | None) -> list[Path]:
    count = min(most or len(names), len(names))
    return [names[index * len(names) // count] for index in range(count)]


def classes_of(names: Sequence[Path]) -> list[str] | None:
    """None unless every file is in a subfolder."""
    return [name.parts[0] for name in names] if all(len(name.parts) > 1 for name in names) else None
