"""Turn the layers of a `.param` into the records of a Model, line by line."""

from array import array

from ..errors import DamagedModelError, ModelError, ModelTooBigError, require
from ..kernels.compose import pack
from ..language import const
from ..loading.model import Model
from ..parts import import_part
from ..record import KERNEL, LENGTH, MAX_BYTES, RECORD_SIZE
from ..shapes import count_of
from .params import MAX_BLOBS, shown, too_many_blobs

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Any

    from ..sources import Source
    from .params import ParamDict

_PLAN_HEAD = const(7)
_RECORD_BYTES = const(46)  # on average, and a little more


class Blob:
    """`ring` rows of it lie at `at`, or all if that is 0. A view of another blob shares its `storage`."""

    def __init__(self, shape: "tuple[int, ...]", item: int, at: int, ring: int, storage: int) -> None:
        self.shape = shape
        self.item = item
        self.at = at
        self.ring = ring
        self.storage = storage
        self.size = count_of(shape) * item

    def hwc(self) -> tuple[int, int, int]:
        """Its height, width and channels."""
        axes = (1, 1) + self.shape
        return count_of(axes[:-2]), axes[-2], axes[-1]


class Builder:
    """What a layer's `build` works with. Call `read()`, then `add(plan, build)`, until `read()` says False.

    A plan is [scratch, window, window size, flags, band, lag, period], then a place and a ring for each
    new blob. Without one nothing is recorded, but a planner learns the layer's needs from `inputs`,
    `fresh`, `scratch_size` and `windows`.
    """

    def __init__(self, params: "ParamDict", source: "Source", arena_size: int) -> None:
        self.params = params
        self.source = source
        self._left = params.start()
        self.model = Model(arena_size, bytearray((min(self._left, 256) + 4) * _RECORD_BYTES))
        self._table = memoryview(self.model.table)
        self.blobs: dict[bytes, Blob] = {}  # made and not yet used
        self.weights_at = 0
        self._storages = 0
        self.record = memoryview(array("i", bytes(4 * RECORD_SIZE)))

    def read(self) -> bool:
        return self.next_line() and self.name_line()

    def next_line(self) -> bool:
        if not self._left:
            return False
        if not self.params.read():
            raise DamagedModelError("it ends %d layers early; copy it again" % self._left)
        self._left -= 1
        return True

    def name_line(self) -> bool:
        self.kind, self.name, self.input_names, self.output_names = self.params.names()
        return True

    def add(self, plan: "list[int] | None", build: "Callable[[Builder], None]") -> None:
        self.plan = plan
        self.weights_start = self.weights_at
        self.outputs: list[Blob] = []
        self.fresh: list[tuple[Blob, tuple[Blob, ...]]] = []  # each with the inputs that it may overwrite
        self.scratch_size = 0
        self.windows: list[tuple[int, int]] = []  # the size and the number of each operation's units
        try:
            self.inputs = [self._use(name) for name in self.input_names]
            build(self)
            if len(self.outputs) != len(self.output_names):
                raise DamagedModelError("it must have %d outputs" % len(self.outputs))
            for name, blob in zip(self.output_names, self.outputs):
                if name in self.blobs:
                    raise DamagedModelError("blob %s is made twice" % shown(name))
                self.blobs[name] = blob
            if len(self.blobs) > MAX_BLOBS:
                raise too_many_blobs()
        except ModelError as error:
            place = "line %d (%s %s)" % (self.params.lines.number, shown(self.kind), shown(self.name))
            raise type(error)("%s: %s" % (place, error)) from None

    def expect(self, inputs: int) -> "list[Blob]":
        if len(self.inputs) != inputs:
            raise DamagedModelError("it must have %d inputs" % inputs)
        return self.inputs

    def output(self, shape: "tuple[int, ...]", item: int = 4, over: "tuple[Blob, ...]" = ()) -> Blob:
        """The next output, in memory of its own, or in that of one of `over` if the plan sees fit."""
        require(shape and min(shape) > 0)
        place = _PLAN_HEAD + 2 * len(self.fresh)
        self._storages += 1
        blob = Blob(shape, item, self.planned(place), self.planned(place + 1), self._storages)
        if blob.size > MAX_BYTES:
            raise ModelTooBigError("a tensor of %d bytes is above the limit of %d" % (blob.size, MAX_BYTES))
        self.fresh.append((blob, over))
        self.outputs.append(blob)
        return blob

    def view(self, blob: Blob, shape: "tuple[int, ...]") -> Blob:
        """The next output, as another name or shape for a blob."""
        require(shape and min(shape) > 0 and count_of(shape) * blob.item == blob.size)
        self.outputs.append(Blob(shape, blob.item, blob.at, blob.ring, blob.storage))
        return self.outputs[-1]

    def scratch(self, size: int) -> int:
        """Aligned memory that lasts while this layer's operations run."""
        at = self.planned(0) + self.scratch_size
        self.scratch_size += (size + 3) & -4
        return at

    def take(self, size: int) -> int:
        """The place of the next weights in the .bin."""
        at = self.weights_at
        self.weights_at += (size + 3) & -4
        require(self.weights_at < 1 << 30)
        return at

    def operation(self, *arguments: "Any", **named: "Any") -> None:
        """See `record_operation`, which most int8 models never import."""
        import_part("layers.operation_record").record_operation(self, *arguments, **named)

    def keep_record(self) -> None:
        model = self.model
        most = 5 * (self.record[LENGTH] - KERNEL) + 1
        if model.table_size + most > len(model.table):
            model.table = model.table + bytes(most + self._left * _RECORD_BYTES // 4)
            self._table = memoryview(model.table)
        model.table_size = pack(self.record, self._table, model.table_size)

    def _use(self, name: bytes) -> Blob:
        if name not in self.blobs:
            raise DamagedModelError("blob %s is not made yet, or is used twice with no Split" % shown(name))
        return self.blobs.pop(name)

    def planned(self, index: int) -> int:
        if self.plan is None:
            return 0
        require(index < len(self.plan))
        return self.plan[index]

    def index_of(self, kernel: str) -> int:
        kernels = self.model.kernels
        if kernel not in kernels:
            kernels.append(kernel)
        return kernels.index(kernel)
