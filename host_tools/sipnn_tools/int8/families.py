"""Sets of tensors that must be treated alike."""

from collections import defaultdict
from collections.abc import Iterable


class Families:
    def __init__(self, tensors: Iterable[str]) -> None:
        self._of = {tensor: [tensor] for tensor in tensors}

    def __getitem__(self, tensor: str) -> list[str]:
        return self._of[tensor]

    def join(self, first: str, second: str) -> None:
        smaller, larger = sorted((self._of[first], self._of[second]), key=len)
        if smaller is not larger:
            larger += smaller
            self._of.update(dict.fromkeys(smaller, larger))

    def all(self) -> list[list[str]]:
        """Families and their members, both in the order that the tensors were given in."""
        members = defaultdict(list)
        for tensor, family in self._of.items():
            members[id(family)].append(tensor)
        return list(members.values())
