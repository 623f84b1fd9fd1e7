"""How long work tells of its way."""

from collections.abc import Callable

Progress = Callable[[str, int, int], None]  # what is being done, how much of it is done, and of how much


def quiet(_task: str, _done: int, _total: int) -> None:
    pass
