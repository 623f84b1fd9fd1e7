"""Run converted pairs on any interpreter, under the heap lock."""

import io
import tempfile
from pathlib import Path

import sipnn
from sipnn_tools.board.connection import connect
from sipnn_tools.board.profiles import load_board
from sipnn_tools.compiler.jit import runtime
from sipnn_tools.host_runtime.net import load_here
from sipnn_tools.packaging.packs import own_modules, runtime_files
from sipnn_tools.packaging.variant import Variant
from sipnn_tools.param_lines import to_lines
from sipnn_tools.plan.planner import plan
from sipnn_tools.write.pair import write_pair


def make_pair(program, input_rows=False, **budget):
    lines = to_lines(program, input_rows)
    return write_pair(program, lines, plan(lines, **budget))


def save(pair, folder, stem="model"):
    Path(folder, f"{stem}.bin").write_bytes(pair.bin)
    Path(folder, f"{stem}.param").write_bytes(pair.param)
    return str(Path(folder, f"{stem}.param"))


def _variant(on, kind, cpu):
    circuitpython = on == "circuitpython"
    return Variant(cpu or load_board("unix" if circuitpython else on).cpu, circuitpython, chosen=kind)


def library(on, kind=None, cpu=None):
    """The built package as files for `connect`."""
    return {f"lib/{path}": data for path, data in _variant(on, kind, cpu).files().items()}


def deployed(on, pairs, kind=None, cpu=None, input_shape=None):
    """Pairs by their stems, and the runtime as a deploy of them leaves it, as files for `connect`."""
    files, modules, helpers = {}, {}, set()
    for stem, pair in pairs.items():
        files |= {f"{stem}.param": pair.param, f"{stem}.bin": pair.bin}
        with load_here(pair, input_shape) as net:
            modules[f"{stem}.param"] = own_modules(net.files)
            helpers |= net.files.helpers
    built = runtime_files(_variant(on, kind, cpu), modules, helpers)
    return files | {f"lib/{path}": data for path, data in built.items()}


def run_here(pair, inputs, compiled=True):
    """The outputs' bytes for the inputs' bytes, under CPython."""
    with (
        tempfile.TemporaryDirectory() as folder,
        (runtime() if compiled else sipnn).load(save(pair, folder)) as net,
    ):
        if net.inputs[0].data is None:
            net.run(io.BytesIO(bytes(inputs[0])).readinto)
        else:
            for tensor, data in zip(net.inputs, inputs, strict=True):
                tensor.data[:] = bytes(data)
            net.run()
        return [bytes(tensor.data) for tensor in net.outputs]


_RUN = """
import binascii, gc, micropython, sipnn, sipnn.loading

sipnn.loading.under_way.append(None)  # keeps the loader, as importing it for each case is slow

def run(stem, lock, buffered):
    weights = open(stem + ".bin", "rb").read() if buffered else None
    with sipnn.load(stem + ".param", weights) as net, open(stem + ".in", "rb") as file:
        read_rows = file.readinto if net.inputs[0].data is None else None
        for tensor in [] if read_rows else net.inputs:
            file.readinto(tensor.data)
        if lock:
            micropython.heap_lock()
        try:
            net.run(read_rows)
        finally:
            if lock:
                micropython.heap_unlock()
        print(net.kernels, end="")
        for tensor in net.outputs:
            for at in range(0, len(tensor.data), 1024):
                digits = binascii.hexlify(tensor.data[at : at + 1024]).decode()
                print("" if at else " ", digits, sep="", end="")
    del net, weights
    gc.collect()
"""


def run_there(on, cases, kind=None, cpu=None, lock=True, buffered=False, heap=None):
    """For each (pair, inputs), the outputs' bytes. With `lock`, the kernels must be of that kind."""
    files = library(on, kind, cpu)
    for index, (pair, inputs) in enumerate(cases):
        files |= {
            f"{index}.param": pair.param,
            f"{index}.bin": pair.bin,
            f"{index}.in": b"".join(map(bytes, inputs)),
        }
    results = []
    with connect(on, files, heap) as device:
        device.exec(_RUN)
        for index in range(len(cases)):
            kernels, *outputs = device.exec(f"run('{index}', {lock}, {buffered})").split()
            assert not lock or kernels == (kind or "compiled")
            results.append([bytes.fromhex(output) for output in outputs])
    return results
