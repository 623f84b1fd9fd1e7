"""A stock model's arena: the largest buffer first, each in the lowest gap that is free while it lives."""

from ..language import const
from ..proof import SLACK

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ..builder import Blob, Builder

_WINDOW = const(4096)

# A buffer is a list of these.
_SIZE = const(0)
_FIRST = const(1)  # the layers between which it lives
_LAST = const(2)
_AT = const(3)


class Planner:
    def __init__(self) -> None:
        self._buffers: dict[int, list[int]] = {}  # by a blob's storage
        # For each layer: its workspace, the scratch that leads that, and its new storages with their hosts.
        self._layers: list[tuple[list[int], int, list[tuple[int, list[int]]]]] = []

    def add(self, builder: "Builder") -> None:
        """Note the needs of the layer that was just built."""
        index = len(self._layers)
        for blob in builder.inputs:
            self._buffers[blob.storage][_LAST] = index
        for blob, _ in builder.fresh:
            self._buffers[blob.storage] = [blob.size, 0 if builder.kind == b"Input" else index, index, 0]
        window = max([0] + [unit * max(1, min(units, _WINDOW // unit)) for unit, units in builder.windows])
        fresh = [(blob.storage, [each.storage for each in over]) for blob, over in builder.fresh]
        self._layers.append(([builder.scratch_size + window, index, index, 0], builder.scratch_size, fresh))

    def place(self, outputs: "list[Blob]") -> int:
        """Return the arena's size."""
        for blob in outputs:
            self._buffers[blob.storage][_LAST] = len(self._layers)
        placed: list[list[int]] = []  # lowest first
        for buffer in sorted(self._distinct(), reverse=True):
            size, first, last, at = buffer
            index = 0
            for other in placed:
                if other[_AT] >= at + size:
                    break
                if other[_FIRST] <= last and first <= other[_LAST]:
                    at = max(at, other[_AT] + other[_SIZE])
            while index < len(placed) and placed[index][_AT] < at:
                index += 1
            buffer[_AT] = at
            placed.insert(index, buffer)
        end = max([0] + [buffer[_AT] + buffer[_SIZE] for buffer in placed])
        # A larger window is faster, so each takes whatever is free above it.
        for index, (workspace, _, _) in enumerate(self._layers):
            at = workspace[_AT]
            above = [each[_AT] for each in placed if each[_AT] > at and each[_FIRST] <= index <= each[_LAST]]
            workspace[_SIZE] = min(above + [end]) - at
        return end + SLACK

    def plan(self, index: int) -> list[int]:
        workspace, scratch, fresh = self._layers[index]
        plan = [workspace[_AT], workspace[_AT] + scratch, workspace[_SIZE] - scratch, 0, 0, 0, 1]
        for storage, _ in fresh:
            plan += (self._buffers[storage][_AT], 0)
        return plan

    def _distinct(self) -> list[list[int]]:
        """Let outputs take over inputs that nothing reads again, and return the buffers that are left."""
        buffers = self._buffers
        distinct = []
        for index, (workspace, _, fresh) in enumerate(self._layers):
            if workspace[_SIZE]:
                distinct.append(workspace)
            for storage, hosts in fresh:
                dying = [buffers[host] for host in hosts if buffers[host][_LAST] == index]
                if dying:
                    dying[0][_LAST] = buffers[storage][_LAST]
                    buffers[storage] = dying[0]
                else:
                    distinct.append(buffers[storage])
        return distinct
