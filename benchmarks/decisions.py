"""The instructions and heap of a Detector and a Trigger, on emulated cores.

python benchmarks/decisions.py [MODELS]
"""

import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from command_line import models_parser, print_table

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))

import sipnn_tools
from sipnn_tools.board.connection import connect
from sipnn_tools.board.profiles import load_board
from sipnn_tools.conversion.result import Conversion
from sipnn_tools.decisions.deciding import Box, decide
from support.detectors import grid_candidates, plain_boxes
from support.device import deployed

CORES = {"M4": "qemu-m4", "M0+": "qemu-m0", "RV32": "qemu-rv32", "Xtensa": "qemu-xtensa"}
ANCHORS = [0.076, 0.259, 0.163, 0.414, 0.235, 0.703, 0.427, 0.716, 0.748, 0.857]  # yolo_lc_192's, in cells

MEASURE = """
import emulator, gc, micropython, sipnn

def measure(stem, kind, count):
    with sipnn.load(stem + ".param") as net, open(stem + ".raw", "rb") as file:
        gc.collect()
        heap = gc.mem_alloc()
        decide = getattr(sipnn, kind)(net)
        gc.collect()
        print(gc.mem_alloc() - heap)
        for _ in range(count):
            file.readinto(net.outputs[0].data)
            micropython.heap_lock()
            emulator.start()
            found = decide()
            instructions = emulator.stop()
            micropython.heap_unlock()
            print(instructions, int(found) if kind == "Trigger" else len(found))
"""


def measured(on: str, made: Conversion, kind: str, outputs: list[bytes]) -> tuple[int, np.ndarray]:
    """The heap that it keeps, code included, and each call's instructions and number of findings."""
    files = deployed(on, {"m": made.pair}) | {"m.raw": b"".join(outputs)}
    with connect(on, files, load_board("pico").heap) as device:
        heap, *rest = map(int, device.exec(MEASURE + f"measure('m', '{kind}', {len(outputs)})").split())
    return heap, np.reshape(rest, (-1, 2))


def distance_from_numpy(values: np.ndarray, boxes: list[Box]) -> float:
    """In pixels. The model sees the middle 120x120 of the frame."""
    found = grid_candidates(values.reshape(12, 12, -1), np.reshape(ANCHORS, (-1, 2)))
    plain = np.reshape(plain_boxes(*found, 0.5, 0.45, 10, (120, 120)), (-1, 8))
    if len(plain) != len(boxes):
        raise SystemExit(f"NumPy finds {len(plain)} boxes, and the Detector {len(boxes)}")
    ours = np.reshape([(box.left - 20, box.top, box.width, box.height) for box in boxes], (-1, 4))
    return float(np.abs(ours - plain[:, :4]).max(initial=0))


def rows(models: Path, folder: Path) -> Iterator[list[str]]:
    yield ["instructions a call, at most", *CORES, "heap on the M0+"]
    photos = [models / "tflite/person.bmp", *sorted(models.glob("mobilenetv2/test/*.jpg"))[::5]]
    for name, head, anchors in (("yolo_lc_192", "yolo-v2", ANCHORS), ("fomo_face_detection", "fomo", None)):
        options = dict(camera="160x120:rgb565", std=255, board="pico", detector=head, anchors=anchors)
        made = sipnn_tools.convert(models / f"tflite/{name}.tflite", folder / name, **options)
        results = sipnn_tools.run(folder / f"{name}.param", photos)
        boxes, outputs = decide(results, False).boxes, [each[0] for each in results.output_bytes]
        # No picture gives the last output, in which every candidate passes and has to be suppressed.
        heaps, counts = zip(
            *(measured(on, made, "Detector", [*outputs, b"\xff" * len(outputs[0])]) for on in CORES.values()),
            strict=True,
        )
        if any(each[:-1, 1].tolist() != list(map(len, boxes)) for each in counts):
            raise SystemExit("a core and the host disagree")
        what = f"{name}, {sum(map(len, boxes))} found in {len(photos)} photos"
        if anchors:
            what += f", within {max(map(distance_from_numpy, results.values, boxes)):.1f} pixels of NumPy's"
        yield [what, *(f"{each[:-1, 0].max():,}" for each in counts), f"{heaps[1]:,}"]
        yield ["the same, with every output at its highest", *(f"{each[-1, 0]:,}" for each in counts), ""]
    made = sipnn_tools.convert(models / "wake_word/hey_jarvis.json", board="pico")
    heaps, counts = zip(
        *(measured(on, made, "Trigger", [b"\xff"] * 40) for on in CORES.values()), strict=True
    )
    yield ["hey_jarvis's Trigger", *(f"{each[:, 0].max():,}" for each in counts), f"{heaps[1]:,}"]


def main() -> None:
    models = models_parser(__doc__).parse_args().models
    with tempfile.TemporaryDirectory() as folder:
        print_table(rows(models, Path(folder)))


if __name__ == "__main__":
    main()
