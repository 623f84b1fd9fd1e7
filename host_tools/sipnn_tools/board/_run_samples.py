"""Runs on a board: feeds a model raw bytes from a file, and prints its outputs in base64."""

import binascii

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


def run_samples(net: "Any", path: str, offset: int, resets: bytes) -> None:
    with open(path, "rb") as file:
        file.seek(offset)
        for reset in resets:
            if reset:
                net.reset()
            if net.inputs[0].data is None:
                net.run(file.readinto)
            else:
                for tensor in net.inputs:
                    file.readinto(tensor.data)
                net.run()
            for tensor in net.outputs:
                for start in range(0, len(tensor.data), 384):
                    print(binascii.b2a_base64(tensor.data[start : start + 384]).decode(), end="")
