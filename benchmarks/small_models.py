"""What a run costs beside its arithmetic: small models, and weights that come from littlefs.

python benchmarks/small_models.py [MODELS] [--only runs|reading] [--on BOARD ...]
"""

import sys
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from command_line import models_parser

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))

from sipnn_tools import SipnnError, convert
from sipnn_tools.board.connection import connect
from sipnn_tools.cli.terminal import table
from sipnn_tools.conversion.result import Conversion
from sipnn_tools.host_runtime.net import load_here
from support.command import DIGITS
from support.device import deployed
from support.onnx_models import Model
from support.stream_models import converted, one_layer, signal

FIRST_RUN = """
import emulator, gc, micropython, sipnn

def count(arena):
    gc.collect()
    with sipnn.load("model.param", arena=arena) as net, open("input", "rb") as file:
        file.readinto(net.inputs[0].data)
        micropython.heap_lock()
        emulator.start()
        net.run()
        instructions = emulator.stop()
        micropython.heap_unlock()
        print(instructions, bytes(net.outputs[0].data).hex())
"""
READING = """
import emulator

def count(size):
    view = memoryview(bytearray(size))
    with open("weights", "rb") as file:
        emulator.start()
        while file.readinto(view):
            pass
        print(emulator.stop())
"""
FILE_SIZE = 256 << 10
READ_SIZES = (256, 1024, 4096, 6144, 32768)


def dense_layers(*widths: int, softmax: bool = False) -> Conversion:
    def write(m: Model) -> list[str]:
        x = m.input(1, widths[0])
        for index in range(1, len(widths)):
            weights = m.weights(widths[index - 1], widths[index]) * 2.5 / widths[index - 1] ** 0.5
            x = m.Gemm(m.Relu(x) if index > 1 else x, weights, m.weights(widths[index]) + 1)
        return [m.Softmax(x) if softmax else x]

    return converted(write, signal(64, 1, widths[0]), prune=False)


def conversions(models: Path) -> Iterator[tuple[str, Conversion]]:
    yield "ten dense layers of 8 x 8", dense_layers(*[8] * 11)
    yield "dense 64 to 32 to 16 to 4, softmax", dense_layers(64, 32, 16, 4, softmax=True)
    yield "dense 2048 to 1", dense_layers(2048, 1)
    yield "dense 12288 to 1", dense_layers(12288, 1)
    yield "the digits example", convert(DIGITS / "digits.onnx", calibration=DIGITS / "calibration.npy")
    yield (
        "a step of a GRU, 3 to 16",
        converted(one_layer("GRU", 1, 3, 16), signal(256, 1, 1, 3), stateful=True),
    )
    if models.is_dir():
        for name, model, options in (
            ("hey_jarvis", "wake_word/hey_jarvis.tflite", {}),
            ("ad", "ad/model.onnx", {"calibration": models / "ad/calibration.npy"}),
        ):
            yield name, convert(models / model, **options)
            arena = "128K" if name == "ad" else "48K"
            yield f"{name}, --arena {arena}", convert(models / model, arena=arena, **options)


def first_runs(model: Conversion, on: str) -> Iterator[int]:
    """In its own arena, then in the application's. An output that is not this computer's is an error."""
    with load_here(model.pair) as net:
        sample = b"".join(net.stored_sample()) or np.random.default_rng(0).bytes(64)
        data = np.resize(np.frombuffer(sample, np.uint8), len(net.net.inputs[0].data)).tobytes()
        expected = net.run([data])[0]
    with connect(on, deployed(on, {"model": model.pair}) | {"input": data}) as device:
        for arena in ("None", f"bytearray({model.arena_size})"):
            device.reset()
            count, output = device.exec(f"{FIRST_RUN}\ncount({arena})").split()
            if bytes.fromhex(output) != expected:
                raise SipnnError(f"{on} gives {output}, not {expected.hex()}")
            yield int(count)


def run_rows(models: Path, boards: list[str]) -> Iterator[list[str]]:
    """Instructions for the first run() after load(), under the heap lock. In brackets: in a shared arena"""
    yield ["model", "arena", "MACs", *boards]
    for name, model in conversions(models):
        costs = ("{:,} ({:,})".format(*first_runs(model, on)) for on in boards)
        yield [name, f"{model.arena_size:,}", f"{model.macs:,}", *costs]


def reading_rows(_: Path, boards: list[str]) -> Iterator[list[str]]:
    """Instructions a byte for a bare loop of readinto() over a file of 256 KiB in littlefs"""
    yield ["bytes a read", *boards]
    columns = []
    for on in boards:
        with connect(on, {"weights": bytes(FILE_SIZE)}) as device:
            device.exec(READING)
            columns.append([int(device.exec(f"count({size})")) / FILE_SIZE for size in READ_SIZES])
    for size, *costs in zip(READ_SIZES, *columns, strict=True):
        yield [f"{size:,}", *(f"{cost:.2f}" for cost in costs)]


def main() -> None:
    tables = {"runs": run_rows, "reading": reading_rows}
    parser = models_parser(__doc__)
    parser.add_argument("--only", choices=tables)
    parser.add_argument("--on", nargs="+", default=["qemu-m4", "qemu-m0", "qemu-rv32"])
    arguments = parser.parse_args()
    for name in [arguments.only] if arguments.only else tables:
        print(tables[name].__doc__)
        rows = list(tables[name](arguments.models, arguments.on))
        table(rows, " " + ">" * (len(rows[0]) - 1))


if __name__ == "__main__":
    try:
        main()
    except SipnnError as error:
        sys.exit(f"error: {error}")
