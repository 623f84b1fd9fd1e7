"""The same bytes here and on every board, with the heap locked."""

from functools import cache

import numpy as np
import pytest

from sipnn_tools.host_runtime.net import load_here
from support.device import run_here, run_there
from support.interpreters import require
from support.spectrograms import random_spectrogram_pair


@cache
def cases():
    found, rng = [], np.random.default_rng(0)
    for seed in range(9):
        pair = random_spectrogram_pair(seed)
        with load_here(pair) as net:
            dtype, size = np.dtype(net.net.inputs[0].dtype), len(net.net.inputs[0].data)
        noise = rng.integers(-32768, 32768, size // dtype.itemsize)
        sounds = noise, noise >> 12, 0 * noise, 0 * noise - 32768, np.where(noise > 0, 32767, -32768)
        found += [(pair, [sound.astype(dtype).tobytes()]) for sound in sounds]
    return found, [run_here(*case) for case in found]


def uses_every_layer(given):
    params = b"".join(pair.param for pair, _ in given)
    return all(kind in params for kind in b"QSpectrum QPcmSpectrum QLogarithm QBelowPeak QCosine".split())


@pytest.mark.slow
def test_every_interpreter_gives_the_hosts_bytes(interpreter):
    given, expected = cases()
    assert run_there(interpreter, given) == expected


@pytest.mark.slow
def test_bytecode_stays_within_31_bits():
    # A model may keep its input in float, and floats allocate.
    given, expected = zip(
        *((x, y) for x, y in zip(*cases(), strict=True) if b"QQuantize" not in x[0].param), strict=True
    )
    assert uses_every_layer(given)
    assert run_there(require("qemu-m4"), given, "bytecode") == list(expected)


def test_the_kernels_give_the_same_as_plain_python():
    given, expected = cases()
    assert [run_here(*case, compiled=False) for case in given] == expected
