"""What users stored with any release must open and answer the same in this one. Never remake the files."""

import json
from pathlib import Path

import numpy as np
import pytest

import sipnn_tools
from sipnn.layers import is_int8_layer
from sipnn_tools.board.connection import connect
from sipnn_tools.board.profiles import load_board
from sipnn_tools.compiler.jit import runtime
from sipnn_tools.host_runtime.net import load_here
from support.boards import ask
from support.device import library

PARAMS = sorted(Path(__file__).parent.glob("*/*.param"))

_RUN = """
import binascii, gc, io, sipnn

def outputs(runs):
    gc.collect()
    with sipnn.load("model.param") as net:
        results = []
        for inputs in runs:
            streams = [io.BytesIO(binascii.unhexlify(each)) for each in inputs]
            if net.inputs[0].data is None:
                net.run(streams[0].readinto)
            else:
                for stream, tensor in zip(streams, net.inputs):
                    stream.readinto(tensor.data)
                net.run()
            results.append([bytes(tensor.data) for tensor in net.outputs])
        return results
"""


def facts_of(param):
    return json.loads(param.with_suffix(".json").read_text(encoding="utf-8"))


def check(param, results):
    """Float kernels may round otherwise on another CPU, and so move a byte by a step."""
    facts = facts_of(param)
    kinds = {line.split()[0] for line in param.read_text().splitlines()[2:]} - {"Input", "Noop", "Split"}
    exact = all(is_int8_layer(kind.encode()) for kind in kinds) and not kinds & {"QQuantize", "QDequantize"}
    for run, outputs in zip(facts["runs"], results, strict=True):
        for port, wanted, found in zip(
            facts["ports"][len(run["inputs"]) :], run["outputs"], outputs, strict=True
        ):
            wanted, found = (
                np.frombuffer(each, port[3]).astype(float) for each in (bytes.fromhex(wanted), found)
            )
            tolerance = 0 if exact else 1 if port[3] == "uint8" else 1e-4 * np.abs(wanted).max()
            assert np.abs(found - wanted).max() <= tolerance


@pytest.mark.parametrize("param", PARAMS, ids=lambda path: f"{path.parent.name}-{path.stem}")
def test_a_released_pair_is_whole_on_the_host(param):
    facts = facts_of(param)
    with load_here(param) as loaded:
        tensors = [*loaded.net.inputs, *loaded.net.outputs]
        ports = [[t.name, t.shape, t.layout, t.dtype, t.scale, t.zero_point] for t in tensors]
        assert json.loads(json.dumps(ports)) == facts["ports"] and list(loaded.net.labels) == facts["labels"]
        check(param, [loaded.run(list(map(bytes.fromhex, run["inputs"]))) for run in facts["runs"]])
        if "boxes" in facts:
            assert repr(runtime().Detector(loaded.net, 0.3)()) == facts["boxes"]
    assert sipnn_tools.inspect(param).layers


@pytest.mark.slow
@pytest.mark.parametrize("snapshots", [False, True])
def test_released_pairs_answer_the_same_on_a_board(interpreter, snapshots):
    assert PARAMS
    with connect(interpreter, library(interpreter), heap=1 << 20) as device:
        device.exec(_RUN)
        for param in PARAMS:
            for suffix in (".param", ".bin", ".snap")[: 2 + snapshots]:
                device.put(f"model{suffix}", param.with_suffix(suffix).read_bytes())
            check(param, ask(device, f"outputs({[run['inputs'] for run in facts_of(param)['runs']]})"))


@pytest.mark.parametrize("profile", sorted(Path(__file__).parent.glob("*/board.toml")))
def test_a_released_board_profile_opens(profile):
    assert load_board(profile).cpu == "cortex-m0"
