"""The longest that a run stays in native code, where Ctrl-C, callbacks and USB must wait for it.

python benchmarks/waits.py [MODELS] [--on BOARD ...]
"""

import sys
from collections.abc import Iterator
from pathlib import Path

from command_line import models_parser

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))

from sipnn_tools import convert
from sipnn_tools.board.connection import connect
from sipnn_tools.cli.terminal import table
from sipnn_tools.conversion.result import Conversion
from support.device import deployed
from support.onnx_models import Model
from support.stream_models import converted, one_layer, signal

LONGEST = """
import emulator, sipnn

def longest(weights):
    with sipnn.load("model.param", weights) as net:
        proceed, first, most = net._proceed, net.inputs[0], [0]

        def timed(*arguments):
            emulator.start()
            due = proceed(*arguments)
            most[0] = max(most[0], emulator.stop())
            return due

        net._proceed = timed
        if first.data is None:
            net.run(bytearray(first.shape[0] * len(first._rows[0])))
        else:
            for at in range(len(first.data)):
                first.data[at] = 0x3F if first.dtype == "float32" else at * at * 37 % 255 + 1
            net.run()
    print(most[0])

def mapped():
    view = emulator.spare_ram()
    return view[: open("model.bin", "rb").readinto(view)]
"""


def wide_dense(m: Model) -> list[str]:
    return [m.Gemm(m.input(1, 1024), m.weights(1024, 512))]


def wide_convolution(m: Model) -> list[str]:
    return [m.Conv(m.input(1, 64, 3, 32), m.weights(64, 64, 3, 3), pads=[1] * 4)]


def conversions(models: Path) -> Iterator[tuple[str, Conversion]]:
    yield "dense 1024 to 512", converted(wide_dense, signal(8, 1, 1024))
    yield "3x3, 64 to 64, 32 wide", converted(wide_convolution, signal(4, 1, 64, 3, 32))
    yield "LSTM, 8 steps of 40 to 128", converted(one_layer("LSTM", 8, 40, 128), signal(4, 8, 1, 40))
    yield "3x3, 64 to 64, 32 wide, fp32", converted(wide_convolution, None, dtype="fp32")
    if models.is_dir():
        for name in ("kws", "ic", "vww", "ad"):
            yield name, convert(models / name / "model.onnx", calibration=models / name / "calibration.npy")
        yield "hey_jarvis, from sound", convert(models / "wake_word/hey_jarvis.json")
        yield "kws, from sound", convert(models / "kws/model_int8.tflite", audio="mlperf-kws")
        yield (
            "person_detect, from a frame",
            convert(models / "tflite/person_detect.tflite", camera="160x120:rgb565"),
        )


def thousands(model: Conversion, on: str) -> Iterator[int]:
    with connect(on, deployed(on, {"model": model.pair})) as device:
        for weights in ("None", "mapped()"):
            device.reset()
            yield round(int(device.exec(f"{LONGEST}\nlongest({weights})")) / 1000)


def main() -> None:
    parser = models_parser(__doc__)
    parser.add_argument("--on", nargs="+", default=["qemu-m4", "qemu-m0", "qemu-rv32"])
    arguments = parser.parse_args()
    print("Thousands of instructions, with the weights in littlefs. In brackets: in mapped memory")
    rows = [["model", *arguments.on]]
    for name, model in conversions(arguments.models):
        rows.append([name])
        for on in arguments.on:
            rows[-1].append("{:,} ({:,})".format(*thousands(model, on)))
    table(rows, " " + ">" * len(arguments.on))


if __name__ == "__main__":
    main()
