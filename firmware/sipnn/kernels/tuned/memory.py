from ...language import ptr8
from ._bytes import move
from ._intrinsics import skip


def copy(target: ptr8, target_at: int, source: ptr8, source_at: int, size: int) -> None:
    move(skip(target, target_at), skip(source, source_at), size)
