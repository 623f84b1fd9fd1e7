"""What the runtime costs on the emulated boards after a real deploy: heap, flash and instructions to load.

python benchmarks/cold_start.py [MODELS]
"""

import ast
import tempfile
from pathlib import Path

from command_line import models_parser

from sipnn_tools import convert
from sipnn_tools.board.connection import Device, DeviceError, Emulator
from sipnn_tools.board.emulators.flash_image import used_bytes
from sipnn_tools.board.interpreters import EMULATED
from sipnn_tools.cli.terminal import table
from sipnn_tools.deploy.install import deploy

RECURRENT = Path(__file__).resolve().parents[1] / "tests/exports/torch_dynamo_sequence.onnx"

HEAP = """
import gc
def taken():
    gc.collect()
    before = gc.mem_alloc()
    import sipnn
    net = sipnn.load("model.param")
    gc.collect()
    return gc.mem_alloc() - before - net.arena_size
print(taken())
"""

SQUEEZED = """
import gc
gc.collect()
ballast = bytearray(gc.mem_free() - %d)
import sipnn
sipnn.load("model.param")
"""

FIRST_ANSWER = """
import emulator, gc
counts = []
def lap():
    counts.append(emulator.stop())
    emulator.start()
emulator.start()
import sipnn
lap()
net = sipnn.load("model.param")
lap()
net.run()
net.outputs[0].argmax()
lap()
del net
sipnn.load("model.param")
lap()
print(counts)
"""

WARM = """
import emulator, gc, sipnn, sipnn.loading
sipnn.loading.under_way.append(None)  # so that nothing is let go
def count():
    gc.collect()
    emulator.start()
    net = sipnn.load("model.param", verify="never")
    instructions = emulator.stop()
    net.close()
    return instructions
count()
print(count())
"""

TOKENISE = """
import emulator, micropython
from sipnn.loading_files import Loading
def count(params):
    emulator.start()
    params.start()
    micropython.heap_lock()
    while params.read():
        pass
    micropython.heap_unlock()
    return emulator.stop()
with Loading("graph.param", None) as loading:
    loading.check_param()
    print(count(loading.params))
"""


def after_reset(device: Device, code: str) -> str:
    device.reset()
    return device.exec(code)


def least_heap(device: Device, arena: int, most: int = 48 << 10) -> int:
    """Beside the arena, to within 256 bytes."""
    low, high = 16 << 10, most
    while high - low > 256:
        middle = (low + high) // 2
        try:
            after_reset(device, SQUEEZED % (arena + middle))
            high = middle
        except DeviceError as error:
            if not error.cause.startswith(("ModelTooBigError", "MemoryError")):
                raise
            low = middle
    return high


def measure(on: str, param: Path, arena: int | None, graph: bytes | None = None) -> dict[str, int]:
    found = {}
    with Emulator(on) as board:
        deploy(param, port=board.port)
        with board.connect() as device:
            if arena:
                found["peak heap while loading a snapshot"] = least_heap(device, arena)
            for source in ("a snapshot", "text"):
                if source == "text":
                    device.exec("import os; os.remove('model.snap')")
                found[f"heap once loaded from {source}"] = int(after_reset(device, HEAP))
                if graph:
                    steps = ("import sipnn", "load()", "first run()", "a second load()")
                    counts = ast.literal_eval(after_reset(device, FIRST_ANSWER))
                    found |= {
                        f"instructions, from {source}: {s}": n for s, n in zip(steps, counts, strict=True)
                    }
                    found[f"instructions, from {source}: load() less its imports and CRCs"] = int(
                        after_reset(device, WARM)
                    )
            if graph:
                device.put("graph.param", graph)
                found["instructions to tokenise ncnn's mobilenet_v2.param"] = int(
                    after_reset(device, TOKENISE)
                )
                device.exec("import os; os.remove('graph.param')")
            device.exec("import os; os.remove('model.param'); os.remove('model.bin')")
        found["littlefs blocks of the runtime"] = used_bytes(board.flash())
    return found


def show(title: str, columns: dict[str, dict[str, int]]) -> None:
    print(f"\n{title}")
    names = dict.fromkeys(name for column in columns.values() for name in column)
    rows = [
        [name, *(f"{each[name]:,}" if name in each else "" for each in columns.values())] for name in names
    ]
    table([["", *columns], *rows], "<" + ">" * len(columns))


def main() -> None:
    models = models_parser(__doc__).parse_args().models
    graph = (models / "ncnn_stock/params/mobilenet_v2.param").read_bytes()
    with tempfile.TemporaryDirectory() as folder:
        stem, param = Path(folder, "model"), Path(folder, "model.param")
        arena = convert(
            models / "vww/model.onnx", stem, calibration=models / "vww/calibration.npy"
        ).arena_size
        show(
            "vww: bytes beside the arena, and emulated instructions from reset",
            {on: measure(on, param, arena, graph if on == "qemu-m4" else None) for on in EMULATED},
        )
        others = {}
        for name, model in {"kws": models / "kws/model.onnx", "recurrent": RECURRENT}.items():
            convert(model, stem, dtype="fp32")
            others[name] = measure("qemu-m4", param, None)
        show("Models in fp32, on qemu-m4", others)


if __name__ == "__main__":
    main()
