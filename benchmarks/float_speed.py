"""What float models cost on the emulated M4: instructions, arena, and heap beside the arena.

python benchmarks/float_speed.py [MODELS]
"""

import sys
from pathlib import Path

import numpy as np
from command_line import models_parser

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))

import sipnn_tools
from sipnn_tools.board.connection import connect
from sipnn_tools.graph.model import Shape
from support.device import library

BOARD = "qemu-m4"
HEAP = 1 << 20  # more than the board's profile has, so that the image models fit too
CONVERTED = [
    ("kws", "fp32"),
    ("kws", "fp16"),
    ("mnist", "fp32"),
    ("ic", "fp32"),
    ("vww", "fp32"),
    ("ad", "fp32"),
]
MEASURE = """
import emulator, gc, micropython
gc.collect()
free = gc.mem_free()
import sipnn
emulator.start()
net = sipnn.load("m.param", verify="never", input_shape=%r)
load = emulator.stop()
gc.collect()
heap = free - gc.mem_free() - net.arena_size
with open("input", "rb") as file:
    file.readinto(net.inputs[0].data)
run = 0
micropython.heap_lock()
emulator.start()
net.run()
run = emulator.stop()
micropython.heap_unlock()
print(run, load, net.arena_size, heap)
"""


def measure(
    name: str, macs: int, param: bytes, weights: bytes, sample: np.ndarray, input_shape: Shape | None = None
) -> None:
    files = library(BOARD)
    files |= {"m.param": param, "m.bin": weights, "input": sample.astype("<f4").tobytes()}
    with connect(BOARD, files, HEAP) as device:
        run, load, arena, heap = map(int, device.exec(MEASURE % (input_shape,)).split())
    print(f"| {name} | {run / macs:.2f} | {run / 1e6:.1f} M | {load / 1e6:.1f} M | {arena:,} | {heap:,} |")


def main(models: Path) -> None:
    print("| model | instructions per MAC | run | load, with imports | arena | other heap |")
    print("|---|---:|---:|---:|---:|---:|")
    macs = {}
    for name, dtype in CONVERTED:
        made = sipnn_tools.convert(models / name / "model.onnx", dtype=dtype, board="unix", prune=False)
        macs[name] = made.macs
        sample = np.load(models / name / "calibration.npy")[0]
        measure(f"{name} {dtype}", made.macs, made.pair.param, made.pair.bin, sample)
    stock = models / "ncnn_stock" / "ic_fp32"
    sample = np.load(stock.with_suffix(".npz"))["in0"][0]
    pair = [stock.with_suffix(suffix).read_bytes() for suffix in (".param", ".bin")]
    measure("ic fp32, stock from pnnx", macs["ic"], *pair, sample, sample.shape)


if __name__ == "__main__":
    main(models_parser(__doc__).parse_args().models)
