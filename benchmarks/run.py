"""The speed of int8 models: beside CMSIS-NN on the emulated cores, and beside TFLite Micro on this computer.

python benchmarks/run.py [MODELS] [--only models|cycles|executable|shapes|unix]
"""

import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache, partial
from importlib.util import find_spec
from pathlib import Path

import numpy as np
from command_line import models_parser

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))

from cycles import tracing

from sipnn_tools import SipnnError, convert
from sipnn_tools.board.bench import bench
from sipnn_tools.board.connection import Device
from sipnn_tools.board.device import board_source
from sipnn_tools.board.staging import PARAM, staged
from sipnn_tools.cli.terminal import table
from sipnn_tools.conversion import Conversion
from sipnn_tools.host_runtime.net import HostNet, load_here
from sipnn_tools.packaging.variant import Kind
from support.onnx_models import Model

BUILDS: dict[str, tuple[str, Kind]] = {
    "M4": ("qemu-m4", "compiled"),
    "M0+": ("qemu-m0", "compiled"),
    "RV32": ("qemu-rv32", "compiled"),
    "Xtensa": ("qemu-xtensa", "compiled"),
    "viper on Xtensa": ("qemu-xtensa", "viper"),
}

# Instructions on the first three builds' cores. docs/performance.md says how they were counted.
CMSIS_NN = {
    "kws": (7_207_479, 24_925_142, 15_875_812),
    "ic": (28_374_890, 97_550_260, 63_710_353),
    "vww": (22_569_543, 74_629_847, 47_342_569),
    "ad": (570_195, 1_759_344, 1_464_641),
}
# On the M4, by the rules in cycles.py.
CMSIS_NN_CYCLES = {
    "kws": 8_890_000,
    "ic": 34_950_000,
    "vww": 28_140_000,
    "ad": 705_000,
}

# A row's label, its model, whether that is pruned, and whether its weights lie in a buffer.
RUNS = [
    ("kws", "kws", True, False),
    ("ic", "ic", True, False),
    ("vww", "vww", True, False),
    ("vww --no-prune", "vww", False, False),
    ("ad, from a buffer", "ad", True, True),
    ("ad, streamed", "ad", True, False),
]

# A convolution's input (channels first), its weights' shape, and its other attributes.
SHAPES = {
    "1x1, 64 to 64": ((64, 16, 16), (64, 64, 1, 1), {}),
    "1x1, 13 to 27": ((13, 23, 23), (27, 13, 1, 1), {}),
    "1x1, 96 to 96 in 3 groups": ((96, 14, 14), (96, 32, 1, 1), {"group": 3}),
    "3x3, 16 to 16": ((16, 24, 24), (16, 16, 3, 3), {}),
    "3x3, 7 to 11, stride 2": ((7, 45, 45), (11, 7, 3, 3), {"strides": [2, 2]}),
    "3x3, 3 to 16": ((3, 32, 32), (16, 3, 3, 3), {}),
    "3x3, 1 to 8": ((1, 48, 48), (8, 1, 3, 3), {}),
    "5x5, 1 to 8": ((1, 28, 28), (8, 1, 5, 5), {}),
    "5x5, 6 to 16": ((6, 14, 14), (16, 6, 5, 5), {}),
    "3x3, 16 to 16, dilation 2": ((16, 24, 24), (16, 16, 3, 3), {"dilations": [2, 2]}),
    "3x3, 32 to 32 in 4 groups": ((32, 20, 20), (32, 8, 3, 3), {"group": 4}),
    "3x3, 16 to 1": ((16, 32, 32), (1, 16, 3, 3), {}),
    "1-D 9, 3 to 16": ((3, 500), (16, 3, 9), {}),
    "1-D 5, 24 to 30, stride 2": ((24, 256), (30, 24, 5), {"strides": [2]}),
    "depthwise 3x3, 32": ((32, 24, 24), (32, 1, 3, 3), {"group": 32}),
    "depthwise 3x3, 19, stride 2": ((19, 45, 45), (19, 1, 3, 3), {"group": 19, "strides": [2, 2]}),
    "depthwise 5x5, 40": ((40, 14, 14), (40, 1, 5, 5), {"group": 40}),
    "depthwise 1-D 7, 48": ((48, 200), (48, 1, 7), {"group": 48}),
}

BUFFER = """
weights = emulator.spare_ram()
with open("model.bin", "rb") as file:
    weights = weights[: file.readinto(weights)]
"""
LOAD = f"""
net = sipnn.load({PARAM!r}, weights)
count = 0
with open("input", "rb") as file:
    file.readinto(net.inputs[0].data)
"""
LOCKED_RUN = """
micropython.heap_lock()
clock.start()
net.run()
count = clock.stop()
micropython.heap_unlock()
print(count, bytes(net.outputs[0].data).hex())
"""
EXECUTABLE_RAM = f"""
import esp32, sipnn
sipnn.load({PARAM!r})
total, free, _, _ = esp32.idf_heap_info(esp32.HEAP_EXEC)[0]
print(total - free)
"""
TIMED_RUNS = 30


@cache
def converted(folder: Path, prune: bool) -> Conversion:
    return convert(folder / "model.onnx", calibration=folder / "calibration.npy", prune=prune)


def first_sample(folder: Path, net: HostNet) -> bytes:
    test = np.load(folder / "test.npz")
    return net.encode([(test["x"][0].astype(np.float32) - test["zero_point"]) * test["scale"]])[0]


@contextmanager
def prepared(net: HostNet, data: bytes, on: str, kind: Kind, buffered: bool) -> Iterator[Device]:
    with staged(on, net.files, kind, {"input": data}) as device:
        device.exec(f"{board_source('_bench')}\nimport micropython, sipnn\nweights = None")
        device.exec("clock = Stopwatch()" if on == "unix" else "import emulator\nclock = emulator")
        device.exec(BUFFER if buffered else "")
        yield device


def locked_run(device: Device, expected: bytes) -> int:
    """Its cost under the heap lock. An output that is not this computer's ends the benchmark."""
    count, output = device.exec(LOCKED_RUN).split()
    if bytes.fromhex(output) != expected:
        raise SipnnError(f"{device.name} gives {output}, not {expected.hex()}")
    return int(count)


def locked_runs(net: HostNet, data: bytes, on: str, kind: Kind, buffered: bool = False) -> Iterator[int]:
    (expected,) = net.run([data])
    with prepared(net, data, on, kind, buffered) as device:
        for _ in range(TIMED_RUNS if on == "unix" else 1):
            device.exec(LOAD)
            yield locked_run(device, expected)


def model_rows(models: Path) -> Iterator[list[str]]:
    """Instructions for run(), and as a share of CMSIS-NN's; on Xtensa, per MAC"""
    yield ["model", "arena", "MACs", *BUILDS]
    for label, name, prune, buffered in RUNS:
        result = converted(models / name, prune)
        with load_here(result.pair) as net:
            data = first_sample(models / name, net)
            costs = [min(locked_runs(net, data, *build, buffered)) for build in BUILDS.values()]
        yield [
            label,
            f"{result.arena_size:,}",
            f"{result.macs:,}",
            *(f"{ours:,} ({ours / theirs:.3f})" for ours, theirs in zip(costs, CMSIS_NN[name], strict=False)),
            *(f"{ours:,} ({ours / result.macs:.2f})" for ours in costs[len(CMSIS_NN[name]) :]),
        ]


def cycle_rows(models: Path) -> Iterator[list[str]]:
    """Estimated Cortex-M4 cycles for run(), from a trace of its instructions"""
    yield ["model", "cycles", "share of CMSIS-NN's", "per MAC"]
    for label, name, prune, buffered in RUNS:
        result = converted(models / name, prune)
        with load_here(result.pair) as net, tracing() as traced:
            data = first_sample(models / name, net)
            with prepared(net, data, *BUILDS["M4"], buffered) as device:
                device.exec(LOAD)
                cycles = traced(partial(locked_run, device, *net.run([data]))).cycles()
        yield [label, f"{cycles:,}", f"{cycles / CMSIS_NN_CYCLES[name]:.3f}", f"{cycles / result.macs:.2f}"]


def executable_rows(models: Path) -> Iterator[list[str]]:
    """Bytes of executable RAM that loading takes on Xtensa, from the text of the .param"""
    yield ["model", "compiled", "viper"]
    for name in CMSIS_NN:
        with load_here(converted(models / name, True).pair) as net:
            yield [name, *(f"{executable_bytes(net, kind):,}" for kind in ("compiled", "viper"))]


def executable_bytes(net: HostNet, kind: Kind) -> int:
    with staged("qemu-xtensa", net.files, kind) as device:
        return int(device.exec(EXECUTABLE_RAM))


def shape_rows(_: Path) -> Iterator[list[str]]:
    """Instructions per MAC for a model of one padded convolution and a ReLU, streaming included"""
    yield ["convolution", "MACs", *BUILDS]
    for label, (shape, kernel, attributes) in SHAPES.items():
        m = Model()
        reach = (np.array(kernel[2:]) // 2 * attributes.get("dilations", 1)).tolist()
        m.Relu(m.Conv(m.input(1, *shape), m.weights(*kernel), pads=2 * reach, **attributes))
        with tempfile.TemporaryDirectory() as folder:
            result = convert(m.save(Path(folder)), Path(folder, "m"), calibration=m.weights(4, *shape))
            costs = [bench(result.paths[0], on=on, kernels=kind).cost for on, kind in BUILDS.values()]
        yield [label, f"{result.macs:,}", *(f"{cost / result.macs:.2f}" for cost in costs)]


def unix_rows(models: Path) -> Iterator[list[str]]:
    """Microseconds for a run on this computer, the least of several"""
    yield ["model", "MicroPython's unix port", "tflite-micro", "ratio"]
    for label, name, prune, buffered in RUNS:
        if not buffered:
            with load_here(converted(models / name, prune).pair) as net:
                ours = min(locked_runs(net, first_sample(models / name, net), "unix", "compiled"))
            if find_spec("tflite_micro"):
                theirs = min(tflite_micro_runs(models / name))
                yield [label, f"{ours:,}", f"{theirs:,.0f}", f"{ours / theirs:.3f}"]
            else:
                yield [label, f"{ours:,}", "not installed", ""]


def tflite_micro_runs(folder: Path) -> Iterator[float]:
    from tflite_micro import runtime

    interpreter = runtime.Interpreter.from_file(str(folder / "model_int8.tflite"))
    sample = np.load(folder / "test.npz")["x"][:1]
    levels = (sample.astype(int) - (128 if sample.dtype == np.uint8 else 0)).astype(np.int8)
    for _ in range(TIMED_RUNS):
        interpreter.set_input(levels, 0)
        started = time.perf_counter()
        interpreter.invoke()
        yield (time.perf_counter() - started) * 1e6


TABLES = {
    "models": model_rows,
    "cycles": cycle_rows,
    "executable": executable_rows,
    "shapes": shape_rows,
    "unix": unix_rows,
}


def main() -> None:
    parser = models_parser(__doc__)
    parser.add_argument("--only", choices=TABLES)
    arguments = parser.parse_args()
    for name in [arguments.only] if arguments.only else TABLES:
        print(TABLES[name].__doc__)
        if name != "shapes" and not arguments.models.is_dir():
            print(f"  left out: there is no folder {arguments.models}. Give that of the reference models.\n")
            continue
        rows = list(TABLES[name](arguments.models))
        table(rows, " " + ">" * (len(rows[0]) - 1))
        if name in ("models", "cycles", "unix"):
            print("  Every run was under the heap lock, and gave this computer's output bit for bit.")
        print(flush=True)


if __name__ == "__main__":
    try:
        main()
    except SipnnError as error:
        sys.exit(f"error: {error}")
