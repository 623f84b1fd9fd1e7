"""From files to a Net in two steps, whose code takes turns in the heap: read the model, then bind it."""

import gc

from ..errors import ModelError, ModelTooBigError
from ..language import const
from ..parts import ON_A_BOARD, import_part, tidy
from .arena import NoRoomError
from .letting_go import make_room
from .packs import find_packs, located

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from ..net import Net

_TIGHT = const(48 << 10)


def load(param: str, weights: "Any", arena: bytearray | None, verify: str, input_shape: "Any") -> "Net":
    if verify not in ("load", "always", "never"):
        raise ValueError('verify must be "load", "always" or "never"')
    if not (arena is None or isinstance(arena, bytearray)):
        raise TypeError("arena must be a bytearray")
    param = located(param)
    find_packs(param)
    trusts_snapshot = True
    keeps = arena is None and verify != "always"  # the application may use its own arena between runs
    while True:
        model, source = (
            import_part("loading.loader").Loading(param, weights).read(verify, input_shape, trusts_snapshot)
        )
        make_room(True)
        size = 0
        try:
            import_part("kernels.proving")  # by itself, as an import within an import takes more heap
            taken = _early_arena(model.arena_size) if arena is None else arena
            net: Net = import_part("loading.binding").bind(param, model, source, taken, keeps)
            source = None
            return net
        except NoRoomError as error:
            size = error.args[0]
        except Exception as error:
            # Right checksum or not, a snapshot may hold anything. Parsing the .param finds any real fault.
            if not model.restored:
                raise naming(param, error) from None
            trusts_snapshot = False
        finally:
            if source:
                source.close()
        model = source = taken = None
        make_room(False)
        if size:
            arena = _arena_first(param, size)


def naming(param: str, error: BaseException) -> BaseException:
    """The error, or one that says which model it is about."""
    if isinstance(error, ModelError):
        return error if " %s: " % param in str(error) else type(error)("%s: %s" % (param, error))
    if isinstance(error, OSError):
        return ModelError("%s: reading the model failed: %s" % (param, error))
    return error


def _early_arena(size: int) -> bytearray | None:
    """In a tight heap, a small arena that came after the binding's code would split what that leaves free."""
    if not ON_A_BOARD or size > _TIGHT >> 1:
        return None
    tidy()
    try:
        return bytearray(size) if 0 < 2 * size < gc.mem_free() < _TIGHT else None
    except MemoryError:
        return None


def _arena_first(param: str, size: int) -> bytearray:
    try:
        return bytearray(size)
    except MemoryError:
        raise ModelTooBigError(
            "%s: its arena needs %d bytes in one piece, and the heap has %d in all: load it earlier, "
            "or convert it with a smaller --arena" % (param, size, gc.mem_free())
        ) from None
