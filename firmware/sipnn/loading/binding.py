"""From a parsed model to a Net: prove its records, then give it its kernels, its arena and its tensors."""

import struct
from array import array

from ..errors import require
from ..net import Net, enter
from ..parts import import_part, pack_of, tidy
from ..record import (
    BUDGET,
    IN_PLACE,
    KEPT,
    KERNEL_FACTS,
    RAW_SHIFT,
    READ_EARLIER,
    RUN_CYCLES,
    TABLE_SIZE,
    UNREAD,
)
from ..tensor import Tensor
from .arena import Bounds, lock_of, place, take_arena
from .kinds import KINDS, add_calls, facts_of, kind_of
from .letting_go import still_used
from .model import LAYOUTS
from .packs import prefer_packs
from .proof import prove

TYPE_CHECKING = False
if TYPE_CHECKING:
    from ..sources import Source
    from .model import Model, Port


def bind(path: str, model: "Model", source: "Source", given: bytearray | None, keeps: bool) -> Net:
    """With `keeps`, weights stay in the arena where the plan has room for that."""
    operations = [import_part("ops." + name) for name in model.kernels]
    prefer_packs(path, model.kernels)
    schedule = import_part("kernels.schedule")
    kernels = [
        None if hasattr(operation, "bind") else import_part("kernels." + name)
        for name, operation in zip(model.kernels, operations)
    ]
    op = memoryview(array("i", bytes(4 * (KERNEL_FACTS + len(kernels)))))
    op[TABLE_SIZE] = model.table_size
    op[IN_PLACE] = source.buffer is not None
    op[BUDGET] = RUN_CYCLES >> 1
    op[UNREAD] = READ_EARLIER | KEPT * keeps
    bounds = Bounds(model)
    windows = prove(model, bounds, operations, op, source.size)
    require(model.inputs and model.outputs and 0 <= model.state_size <= model.arena_size)
    for index, name in enumerate(model.kernels):
        op[KERNEL_FACTS + index] = facts_of(name, operations[index], kernels[index], schedule)
    slowest = min([kind_of(module) for module in kernels + [schedule] if module])
    if not slowest:
        import_part("views")

    # What stays must lie low and together, and the arena last: then what is free is one piece.
    tidy()
    net = Net()
    net._op, net._lock = op, lock_of(given)
    net._windows = windows = dict(windows)  # a copy fills the lowest hole
    net.arena_size, net.kernels = model.arena_size, KINDS[slowest]
    net._path, net._source, net._table = path, source, memoryview(model.table)
    net._state = memoryview(bytearray(model.state_size))
    net._proceed = schedule.proceed
    net._read, net._read_rows = source.read, net
    net._closed = False
    net._labels, net.verified = model.labels, model.verified
    net.inputs = [_tensor(net, port) for port in model.inputs]
    net.outputs = [_tensor(net, port) for port in model.outputs]
    net._arena = arena = take_arena(model.arena_size, given)
    net._weights = arena if source.buffer is None else source.buffer
    for at, kept in windows.items():
        windows[at] = arena[at:]
        if kept and keeps:
            source.read(kept[0], windows[at], kept[1])
    for tensor, port in zip(net.inputs + net.outputs, model.inputs + model.outputs):
        place(tensor, port, bounds)
        if port[4] >> RAW_SHIFT:
            import_part("ops.raw_port").retype(tensor, port[4] >> RAW_SHIFT)
    net._calls = {}
    for index, kernel in enumerate(kernels):
        if kernel is not schedule:
            add_calls(net, index, operations[index], kernel)
        if not (kernel or pack_of("ops." + model.kernels[index])):
            still_used.append("ops")
    if not net._lock.nets:
        enter(net, None, 0)
    net._lock.nets += 1
    return net


def _tensor(net: Net, port: "Port") -> Tensor:
    tensor = Tensor()
    tensor.name, _, ring, shape, layout, tensor._planes, scales, scales_at = port
    layout &= (1 << RAW_SHIFT) - 1
    require(shape and min(shape) > 0 and 0 <= ring <= shape[0] and layout < len(LAYOUTS))
    require(tensor._planes in (1, shape[-1]) and scales in (0, 1, shape[-1]))
    tensor._net, tensor.shape, tensor.layout = net, tuple(shape), LAYOUTS[layout]
    tensor.dtype = "uint8" if scales else "float32"
    tensor.data = tensor._rows = None
    if scales:
        pairs = [struct.unpack("<fi", net._source.fetch(scales_at + 8 * index, 8)) for index in range(scales)]
        require(all([1e-37 < scale < 1e37 for scale, _ in pairs]))
        tensor.scale, tensor.zero_point = zip(*pairs) if scales > 1 else pairs[0]
    else:
        tensor.scale, tensor.zero_point = 1.0, 0
        tensor._float_argmax = import_part("real_values").float_argmax
    return tensor
