"""What arena budgets cost on the emulated Cortex-M4, and how long planning takes.

python benchmarks/planning.py [MODELS] [--only budgets|smallest|scale]
"""

import sys
import time
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
from command_line import models_parser
from rich.console import Console
from rich.table import Table

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))

from sipnn_tools import convert
from sipnn_tools.board.device import DeviceError
from sipnn_tools.board.staging import PARAM, staged
from sipnn_tools.conversion import Conversion
from sipnn_tools.host_runtime.net import load_here
from sipnn_tools.param_lines import to_lines
from sipnn_tools.plan.planner import plan
from sipnn_tools.plan.result import ArenaTooSmallError
from support.random_programs import deep_program

# A model, whether it is pruned, and its budgets, each with whether the input comes in rows.
BUDGETS = [
    ("ic", True, [("32K", False)]),
    ("vww", False, [("48K", False), ("32K", True)]),
    ("vww", True, [("48K", False), ("32K", True)]),
    ("mobilenetv2", True, [("144K", True)]),
]
IMAGENET = {"mean": [123.675, 116.28, 103.53], "std": [58.395, 57.12, 57.375]}

MEASURE = f"""
import binascii, emulator, gc, micropython, sipnn
net = sipnn.load({PARAM!r})
file = open("input", "rb")
read_rows = file.readinto if net.inputs[0].data is None else None
if not read_rows:
    file.readinto(net.inputs[0].data)
micropython.heap_lock()
emulator.start()
net.run(read_rows)
count = emulator.stop()
micropython.heap_unlock()
gc.collect()
print(count, gc.mem_alloc() - net.arena_size, binascii.crc32(net.outputs[0].data))
"""


def converted(folder: Path, **options: Any) -> Conversion:
    if (folder / "calibration").is_dir():
        return convert(folder / "model.onnx", calibration=folder / "calibration", **IMAGENET, **options)
    return convert(folder / "model.onnx", calibration=folder / "calibration.npy", **options)


def on_m4(result: Conversion, data: bytes) -> list[int]:
    """A run's instructions, the heap in use beside the arena, and the output's CRC."""
    with load_here(result.pair) as net, staged("qemu-m4", net.files, files={"input": data}) as device:
        device.exec(f"import sipnn; sipnn.save_snapshot({PARAM!r})")  # as a deploy does
        device.reset()
        return [int(word) for word in device.exec(MEASURE).split()]


def budget_rows(models: Path) -> Iterator[list[str]]:
    for name, prune, budgets in BUDGETS:
        label = name if prune else f"{name} --no-prune"
        unfused = converted(models / name, board="unix", prune=prune)
        with load_here(unfused.pair) as net:
            data = np.random.default_rng(0).bytes(len(net.net.inputs[0].data))
            expected = zlib.crc32(net.run([data])[0])
        base = on_m4(unfused, data)[0] if unfused.arena_size < 128 << 10 else 0
        counts = [f"{base:,}", f"{base / unfused.macs:.2f}", "1.00"] if base else [""] * 3
        yield [label, "none", f"{unfused.arena_size:,}", *counts, "", ""]
        for arena, rows in budgets:
            result = converted(models / name, board="qemu-m4", prune=prune, arena=arena, input_rows=rows)
            head = [label, arena + " --input-rows" * rows, f"{result.arena_size:,}"]
            try:
                count, heap, crc = on_m4(result, data)
            except DeviceError as error:
                yield [*head, f"FAILED: {str(error).splitlines()[-1]}"]
                continue
            yield [
                *head,
                f"{count:,}",
                f"{count / result.macs:.2f}",
                f"{count / base:.2f}" if base else "",
                f"{heap:,}",
                "yes" if crc == expected else "NO",
            ]


def smallest_rows(models: Path) -> Iterator[list[str]]:
    for name in ("kws", "ic", "vww", "ad", "mnist", "mobilenetv2"):
        default = converted(models / name, board="unix")
        sizes = [default.arena_size]
        for rows in (False, True) if len(default.inputs[0].shape) == 3 else (False,):
            try:
                converted(models / name, arena=1, input_rows=rows)
            except ArenaTooSmallError as error:
                sizes.append(error.needed)
        yield [name, *(f"{size:,}" for size in sizes)]


def scale_rows(_: Path) -> Iterator[list[str]]:
    plan(to_lines(deep_program(10)))  # compiles the kernels that read a .param
    for layers in (1000, 10_000):
        lines = to_lines(deep_program(layers))
        times = [time.process_time()]
        for arena in (None, 32 << 10):
            plan(lines, arena)
            times.append(time.process_time())
        yield [f"{layers:,}", *(f"{seconds:.1f}" for seconds in np.diff(times))]


TABLES = {
    "budgets": (
        budget_rows,
        ["model", "budget", "arena", "instructions", "per MAC", "x unfused", "other heap", "same output"],
    ),
    "smallest": (smallest_rows, ["model", "default arena", "smallest", "smallest with --input-rows"]),
    "scale": (scale_rows, ["layers", "CPU seconds, no budget", "CPU seconds, every block fused"]),
}


def main() -> None:
    parser = models_parser(__doc__)
    parser.add_argument("--only", choices=TABLES)
    arguments = parser.parse_args()
    for name in [arguments.only] if arguments.only else TABLES:
        rows, headings = TABLES[name]
        table = Table(*headings, box=None)
        for row in rows(arguments.models):
            table.add_row(*row)
        Console(width=140).print(table, "")


if __name__ == "__main__":
    main()
