import itertools
import math

import numpy as np
import pytest

from sipnn_tools.plan.placement import Moment, peak, place


def random_moments(seed):
    rng = np.random.default_rng(seed)
    lasts = [min(39, first + int(rng.choice([1, 1, 1, 2, 3, 9]))) for first in range(40)]
    sizes = (4 * rng.integers(1, 100, (40, 3))).tolist()
    return [
        Moment({now: size}, [key for key, last in enumerate(lasts) if last == now], [piece], least, 4 * least)
        for now, (size, piece, least) in enumerate(sizes)
    ]


@pytest.mark.parametrize("seed", range(20))
def test_blocks_stay_apart_with_little_waste(seed):
    moments = random_moments(seed)
    capacity, places = place(moments, 0, math.inf)
    assert capacity <= 1.15 * peak(moments)
    live = {}
    for moment, placed in zip(moments, places, strict=True):
        live |= {key: (placed.blocks[key], size) for key, size in moment.born.items()}
        assert moment.least <= placed.elastic_size <= moment.most
        passing = [*zip(placed.pieces, moment.pieces, strict=True), (placed.elastic_at, placed.elastic_size)]
        spans = sorted([(0, 0), *live.values(), *passing, (capacity, 0)])
        assert spans[0] == (0, 0)
        assert all(at + size <= next_at for (at, size), (next_at, _) in itertools.pairwise(spans))
        live = {key: span for key, span in live.items() if key not in moment.dying}


def test_too_low_a_limit_gives_nothing():
    moments = random_moments(0)
    assert place(moments, 0, peak(moments) - 4) is None
