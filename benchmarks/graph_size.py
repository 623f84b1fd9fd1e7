"""CPU time of a conversion at a usual number of ONNX nodes and at ten times that, and of refusing a limit.

python benchmarks/graph_size.py
"""

import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))

from sipnn_tools import convert
from sipnn_tools.errors import SipnnError
from support.onnx_models import Model

IMAGE = (1, 4, 8, 8)
USUAL = 200


def conv(m: Model, x: str) -> str:
    return m.Conv(x, m.weights(4, 4, 3, 3) / 6, m.weights(4), pads=[1] * 4)


def residual_blocks(m: Model, x: str, nodes: int) -> None:
    while len(m.nodes) < nodes:
        x = m.Tanh(m.Add(x, conv(m, m.Relu(conv(m, x)))))


def branches(m: Model, x: str, nodes: int) -> None:
    m.Concat(*[m.GlobalAveragePool(conv(m, x)) for _ in range(nodes // 2)], axis=1)


def functions_and_moves(m: Model, x: str, nodes: int) -> None:
    while len(m.nodes) < nodes:
        x = m.Transpose(m.Softmax(m.Mul(m.Sigmoid(x), x)), perm=[0, 1, 3, 2])


def huge_tensor(m: Model, x: str) -> None:
    m.Expand(x, [1 << 30, *IMAGE[1:]])


def huge_constant(m: Model, x: str) -> None:
    m.Add(x, m.ConstantOfShape([1 << 20, 1 << 20, 1, 1]))


def too_many_nodes(m: Model, x: str) -> None:
    for _ in range(200_001):
        x = m.Relu(x)


def seconds(write: Callable[..., None], *arguments: int, **options: Any) -> float:
    m = Model()
    write(m, m.input(*IMAGE), *arguments)
    with tempfile.TemporaryDirectory() as folder:
        path = m.save(Path(folder))
        start = time.process_time()
        try:
            convert(path, board="unix", **options)
        except SipnnError as error:
            if arguments or "limit" not in str(error):
                raise
        return time.process_time() - start


def main() -> None:
    samples = np.random.default_rng(0).normal(size=(16, *IMAGE))
    print(f"| graph | dtype | {USUAL} nodes | {10 * USUAL} nodes | ratio |\n|---|---|---:|---:|---:|")
    for write in (residual_blocks, branches, functions_and_moves):
        for dtype, options in (("int8", {"calibration": samples}), ("fp32", {})):
            _, small, large = (seconds(write, nodes, **options) for nodes in (10, USUAL, 10 * USUAL))
            name = write.__name__.replace("_", " ")
            print(f"| {name} | {dtype} | {small:.1f} s | {large:.1f} s | {large / small:.1f} |", flush=True)
    for write in (huge_tensor, huge_constant, too_many_nodes):
        print(f"{write.__name__.replace('_', ' ')}: refused in {seconds(write):.2f} s")


if __name__ == "__main__":
    main()
