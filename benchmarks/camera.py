"""The camera's front end: its distance from Pillow's box filter, its speed, and real models on a Pico's heap.

python benchmarks/camera.py [MODELS] [--only error|speed|models]
"""

import sys
import zlib
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from command_line import print_tables

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))

import sipnn_tools
from sipnn_tools.board.connection import connect
from sipnn_tools.board.profiles import load_board
from sipnn_tools.host_runtime.net import load_here
from sipnn_tools.pair import Pair
from sipnn_tools.sensors.camera.formats import FORMATS, to_frame
from sipnn_tools.sensors.choice import stored_front_end
from support.device import deployed, make_pair, run_here
from support.frames import alone, box_filtered, camera, photo

CORES = {"M4": "qemu-m4", "M0+": "qemu-m0", "RV32": "qemu-rv32", "Xtensa": "qemu-xtensa"}
SIZES = 1000
# A frame, the model's input, and whether the frame comes through read_rows.
JOBS = [
    ("160x120:rgb565", (96, 96, 3), False),
    ("320x240:rgb565", (96, 96, 3), False),
    ("160x120:rgb565", (96, 96, 1), False),
    ("160x120:yuv422", (96, 96, 3), False),
    ("160x120:grey", (96, 96, 1), False),
    ("160x120:rgb565", (96, 96, 3), True),
]
ROOMY_HEAP = 300 << 10

MEASURE = """
import binascii, emulator, micropython, sipnn

def measure(stem, size):
    frame = memoryview(space)[:size]
    with sipnn.load(stem + ".param") as net, open(stem + ".raw", "rb") as file:
        file.readinto(frame)
        source = frame or file.readinto
        micropython.heap_lock()
        emulator.start()
        net.run(source)
        count = emulator.stop()
        micropython.heap_unlock()
        print(count, binascii.crc32(net.outputs[0].data))
"""


def counts(on: str, cases: list[tuple[Pair, bytes, bool]], heap: int) -> Iterator[int]:
    """Each run's instructions. Its output must be the host's."""
    files = deployed(on, {str(index): pair for index, (pair, *_) in enumerate(cases)})
    files |= {f"{index}.raw": frame for index, (_, frame, _) in enumerate(cases)}
    with connect(on, files, heap) as device:
        device.exec(f"space = bytearray({max(len(frame) for _, frame, _ in cases)})" + MEASURE)
        for index, (pair, frame, in_rows) in enumerate(cases):
            count, crc = map(int, device.exec(f"measure('{index}', {len(frame) * (not in_rows)})").split())
            if crc != zlib.crc32(run_here(pair, [frame])[0]):
                raise SystemExit(f"{on} and the host disagree")
            yield count


def error_rows(_: Path) -> Iterator[list[str]]:
    yield [f"mean error in levels, over {SIZES // len(FORMATS)} random sizes", "median", "worst"]
    rng = np.random.default_rng(0)
    for name in FORMATS:
        errors = []
        for _ in range(SIZES // len(FORMATS)):
            size = 2 * int(rng.integers(4, 321)), int(rng.integers(8, 481))
            shape = *rng.integers(2, 225, 2).tolist(), int(rng.choice([1, 3]))
            front, frame = camera("{}x{}:".format(*size) + name, shape), to_frame(photo().resize(size), name)
            pixels = np.frombuffer(run_here(make_pair(alone(front)), [frame])[0], np.uint8)
            errors.append(np.abs(pixels - box_filtered(front, frame)).mean())
        yield [name, f"{np.median(errors):.2f}", f"{max(errors):.2f}"]


def speed_rows(_: Path) -> Iterator[list[str]]:
    yield ["frame", "to", *CORES]
    fronts = [(camera(text, shape), in_rows) for text, shape, in_rows in JOBS]
    cases = [(make_pair(alone(front)), front.frame_of(photo()), in_rows) for front, in_rows in fronts]
    columns = [list(counts(on, cases, ROOMY_HEAP)) for on in CORES.values()]
    for (text, (height, width, channels), in_rows), *row in zip(JOBS, *columns, strict=True):
        target = f"{width}x{height} {'RGB' if channels == 3 else 'grey'}"
        yield [text + ", in rows from a file" * in_rows, target, *(f"{count / 1e6:.3f} M" for count in row)]


def model_rows(models: Path) -> Iterator[list[str]]:
    yield ["beside a 160x120:rgb565 frame", "arena", "heap left", "instructions on the M0+"]
    for name in ("person_detect", "fomo_face_detection", "yolo_lc_192"):
        made = sipnn_tools.convert(
            models / "tflite" / f"{name}.tflite", camera="160x120:rgb565", board="pico"
        )
        with load_here(made.pair) as net:
            frame = stored_front_end(net.files.metadata).frame_of(photo())
        (count,) = counts("qemu-m0", [(made.pair, frame, False)], load_board("pico").heap)
        yield [name, f"{made.arena_size:,}", f"{made.heap_left - len(frame):,}", f"{count / 1e6:.1f} M"]


if __name__ == "__main__":
    print_tables(__doc__, error=error_rows, speed=speed_rows, models=model_rows)
