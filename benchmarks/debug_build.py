"""What `sipnn deploy --debug` costs on the emulated Cortex-M4: heap, flash and instructions.

python benchmarks/debug_build.py MODEL.param...
"""

import argparse
from pathlib import Path

from cold_start import least_heap

from sipnn_tools.board.connection import Emulator
from sipnn_tools.board.emulators.flash_image import used_bytes
from sipnn_tools.cli.terminal import table
from sipnn_tools.deploy.install import deploy
from sipnn_tools.host_runtime.model_files import on_disk, read_model
from sipnn_tools.pair import Pair, weights_path

RUN = """
import emulator, sipnn
net = sipnn.load("model.param")
emulator.start()
net.run()
print(emulator.stop())
"""


def measure(path: Path, debug: bool) -> tuple[int, int, int]:
    with (
        on_disk(Pair(path.read_bytes(), weights_path(path).read_bytes())) as param,
        Emulator("qemu-m4") as board,
    ):
        deploy(param, port=board.port, debug=debug)
        with board.connect() as device:
            instructions = int(device.exec(RUN))
            heap = least_heap(device, read_model(param).arena_size, 128 << 10)
        return heap, used_bytes(board.flash()), instructions


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("params", nargs="+", type=Path)
    rows = [
        (path.name, "--debug" * debug, *measure(path, debug))
        for path in parser.parse_args().params
        for debug in (False, True)
    ]
    table([("model", "", "heap beside the arena", "flash", "instructions a run"), *rows], "<<>>>")
