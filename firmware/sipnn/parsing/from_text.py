"""The steps of a load that has no snapshot."""

import gc

from ..loading.model import Model
from ..loading.opening import open_file
from ..parts import ON_A_BOARD, import_part
from .converted import import_early, parse_converted
from .lines import Lines
from .param_checksum import read_header
from .params import ParamDict, check_blobs

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from ..loading.loader import Loading
    from ..loading.model import Port


def model_from_text(loading: "Loading", verify: str, input_shape: "Any") -> Model:
    check_param(loading)
    loading.open_weights(verify, input_shape)
    del loading.block  # to make room for the parser's buffers
    model = loading.parse(input_shape)
    loading.params = None
    return _compacted(model) if ON_A_BOARD else model


def check_param(loading: "Loading") -> None:
    file = loading.file = loading.file or open_file(loading.path)
    import_early(file)
    file.seek(0)
    binary = file.read(4) == b"\xdd\x85\x76\x00"  # 7767517
    loading.params = import_part("stock.binary").BinaryParamDict(file) if binary else ParamDict(Lines(file))
    check_blobs(loading.params)
    loading.header = None if binary else read_header(loading.params)


def parse(loading: "Loading", input_shape: "Any") -> Model:
    if loading.header:
        return parse_converted(loading.params, loading.source, loading.header.arena_size)
    return import_part("stock.reader").parse(loading.params, loading.source, input_shape)


def _compacted(strewn: Model) -> Model:
    """Parsing leaves a model strewn over the heap. After a collection, a copy fills the lowest holes."""
    gc.collect()
    model = Model(strewn.arena_size, bytearray(memoryview(strewn.table)[: strewn.table_size]))
    model.state_size, model.table_size = strewn.state_size, strewn.table_size
    model.needs_checked = strewn.needs_checked
    model.kernels = ["%s" % name for name in strewn.kernels]
    model.inputs, model.outputs = _copied(strewn.inputs), _copied(strewn.outputs)
    del strewn.table  # in case a stale pointer keeps it
    return model


def _copied(ports: "list[Port]") -> "list[Port]":
    return [("%s" % port[0], port[1], port[2], tuple(iter(port[3]))) + port[4:] for port in ports]
