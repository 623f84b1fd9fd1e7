"""Phrases that several messages share."""

from collections.abc import Iterable


def listed(items: Iterable[str], most: int) -> str:
    """As in "a, b and 3 more"."""
    texts = list(items)
    more = f" and {len(texts) - most} more" if len(texts) > most else ""
    return ", ".join(texts[:most]) + more
