"""Small pairs, by name, for the front ends, the detector's heads and the faster forms of layers."""

import numpy as np

from sipnn_tools.decisions.settings import trigger_settings
from sipnn_tools.read.result import WakeWord
from support import int8_cases
from support.detectors import random_detector
from support.device import make_pair
from support.echoes import echo_pair
from support.fast_forms import random_fast_pair
from support.frames import random_camera_program
from support.movements import random_motion_pair
from support.sounds import random_microphone_pair
from support.spectrograms import random_spectrogram_pair


def _layer(case):
    return lambda seed: make_pair(case(np.random.default_rng(seed)).program)


def _wake_word(_):
    """With all that a manifest tells a Trigger."""
    return echo_pair((1,), 1 / 256, **trigger_settings(WakeWord(0.9, 5, 3), None, True))


# With how many seeds each takes to go through its kinds.
_MAKERS = {
    "microphone": (random_microphone_pair, 6),
    "spectrogram": (random_spectrogram_pair, 9),
    "motion": (random_motion_pair, 8),
    "camera": (lambda seed: make_pair(random_camera_program(seed)), 5),
    "detector": (lambda seed: random_detector(seed)[0], 8),
    "sparse conv": (_layer(int8_cases.sparse_conv), 4),
    "nine taps": (_layer(int8_cases.nine_taps), 4),
    "mean": (_layer(int8_cases.mean), 2),
    "fast forms": (random_fast_pair, 2),
    "wake word": (_wake_word, 1),
    "dot": (_layer(int8_cases.dot), 2),
}


def seeded_pairs():
    return {f"{name} {seed}": make(seed) for name, (make, seeds) in _MAKERS.items() for seed in range(seeds)}
