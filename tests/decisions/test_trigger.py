from pathlib import Path

import numpy as np
import pytest

import sipnn
from sipnn_tools.board.connection import connect
from support.device import deployed, save
from support.echoes import echo_pair

WAKE_WORD = {"threshold": 0.97, "smoothing": 5, "pause": 24, "settle": 24, "gain": 256 / 255}
WORDS = ["_silence_", "Unknown", "yes", "no"]


@pytest.fixture
def load(tmp_path):
    nets = []

    def load(*arguments, **keywords):
        nets.append(sipnn.load(save(echo_pair(*arguments, **keywords), tmp_path, f"m{len(nets)}")))
        return nets[-1]

    yield load
    for net in nets:
        net.close()


def firings(net, rows, **arguments):
    trigger, found = sipnn.Trigger(net, **arguments), []
    for run, row in enumerate(rows):
        net.outputs[0].data[:] = row.tobytes()
        if trigger():
            found.append((run, trigger.index))
    return found


def esphome(levels, cutoff, size):
    """A run is three frames."""
    recent, frames, found = [0] * size, 0, []
    for run, level in enumerate(levels):
        recent, frames = [*recent[1:], int(level)], frames + 3
        if frames >= 74 and np.float32(sum(recent)) / np.float32(255 * size) > np.float32(cutoff):
            recent, frames = [0] * size, 0
            found.append((run, 0))
    return found


def plain(values, threshold, smoothing, pause, ignore=()):
    found, due = [], smoothing - 1
    for run in range(due, len(values)):
        means = values[run + 1 - smoothing : run + 1].astype(float).mean(0)
        if run >= due and means.max() > threshold and means.argmax() not in ignore:
            found.append((run, means.argmax()))
            due = run + max(pause + 1, smoothing)
    return found


def near(cutoff, count=1500):
    return (255 * cutoff + np.random.default_rng(0).integers(-7, 6, (count, 1))).clip(0, 255).astype(np.uint8)


@pytest.mark.parametrize(("cutoff", "size"), [(0.97, 5), (0.5, 5), (0.6, 5), (0.8, 10), (0.2, 1)])
def test_a_wake_word_fires_as_in_esphome(load, cutoff, size):
    net = load((1,), 1 / 256, trigger=WAKE_WORD | {"threshold": cutoff, "smoothing": size})
    expected = esphome(near(cutoff)[:, 0], cutoff, size)
    assert len(expected) > 10 and firings(net, near(cutoff)) == expected


@pytest.mark.parametrize(
    ("scale", "zero_point", "threshold"),
    [(1 / 256, 0, 0.7), (0.125, 140, 4.3), (0.125, 250, -9.01), ((0.5, 0.25, 1.0), (3, 0, 128), 85.1)],
)
def test_bytes_are_judged_by_their_real_values(load, scale, zero_point, threshold):
    levels = np.random.default_rng(1).integers(0, 256, (300, 3), np.uint8)
    expected = plain((levels - np.array(zero_point, float)) * scale, threshold, 3, 4, [1])
    found = firings(
        load((3,), scale, zero_point), levels, threshold=threshold, smoothing=3, pause=4, ignore=1
    )
    assert len(expected) > 3 and found == expected


@pytest.mark.parametrize(("count", "size"), [(1, 1e-7), (1, 3e6), (4, 1.0), (4, -30.0)])
def test_floats_of_any_size(load, count, size):
    values = (np.random.default_rng(2).random((300, count)) * size).astype("<f4")
    expected = plain(values, 0.6 * size, 4, 0)
    assert (
        len(expected) > 3 and firings(load((count,)), values, threshold=0.6 * size, smoothing=4) == expected
    )


def test_infinity_fires_and_nan_does_not(load):
    values = np.array([[np.nan, 0], [0, np.inf], [-np.inf, 0], [np.nan, 0.9]], "<f4")
    assert firings(load((2,)), values, threshold=0.5) == [(1, 1), (3, 1)]


def test_silence_and_its_like_are_ignored_unless_others_are_named(load):
    net, rows = load((4,), 1 / 256, labels=WORDS, trigger={"pause": 0}), np.eye(4, dtype=np.uint8) * 255
    assert firings(net, rows) == [(2, 2), (3, 3)]
    assert firings(net, rows, ignore=["no", 0]) == [(1, 1), (2, 2)]
    assert len(firings(net, rows, ignore=())) == 4
    trigger = sipnn.Trigger(net)
    assert trigger() and (trigger.index, trigger.label, trigger.score) == (3, "no", 255 / 256)
    assert list(net.labels) == WORDS


def test_it_waits_for_the_window_to_fill_after_each_reset(load):
    net = load((1,), 1 / 256, trigger={"pause": 1, "filling": 2})
    net.outputs[0].data[0] = 255
    trigger = sipnn.Trigger(net, smoothing=2)
    for _ in range(2):
        assert [trigger() for _ in range(6)] == [False, False, False, True, False, True]
        trigger.reset()


def test_the_default_threshold_is_not_applied_to_logits(load):
    with pytest.raises(ValueError, match=r"7\.5 is no probability, so give a threshold"):
        firings(load((2,)), np.array([[1, 7.5]], "<f4"))


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ({"threshold": 97}, "never pass 97"),
        ({"threshold": "0.5"}, "finite number"),
        ({"threshold": float("nan")}, "finite number"),
        ({"smoothing": 0}, "from 1 up"),
        ({"smoothing": 256}, "at most 255"),
        ({"pause": 0.75}, "whole number of runs"),
        ({"ignore": "maybe"}, "the classes are _silence_, Unknown, yes, no"),
        ({"ignore": [4]}, "cannot ignore 4"),
        ({"ignore": range(4)}, "every class"),
    ],
)
def test_bad_arguments_are_refused(load, arguments, words):
    with pytest.raises(ValueError, match=words):
        sipnn.Trigger(load((4,), 1 / 256, labels=WORDS), **arguments)


def test_a_map_is_refused(load):
    with pytest.raises(ValueError, match=r"list of scores, not the shape \(3, 3, 2\)"):
        sipnn.Trigger(load((3, 3, 2)))


def test_settings_are_under_the_checksum(tmp_path):
    param = save(echo_pair((1,), 1 / 256, trigger=WAKE_WORD), tmp_path)
    weights = Path(param).with_suffix(".bin")
    weights.write_bytes(weights.read_bytes().replace(b"0.97", b"0.17"))
    with pytest.raises(sipnn.DamagedModelError):
        sipnn.load(param)


_LISTEN = """
import gc, sipnn

def listen(stem, runs):
    assert sipnn.save_snapshot(stem + ".param")
    net, file = sipnn.load(stem + ".param"), open(stem + ".raw", "rb")
    heard = sipnn.Trigger(net, threshold=None, smoothing=None, pause=None, ignore=None)
    fired, data = bytearray(runs), net.outputs[0].data
    gc.collect()
    before = gc.mem_alloc()
    for run in range(runs):
        file.readinto(data)
        fired[run] = heard() and heard.index + 1
    assert gc.mem_alloc() == before
    print([(run, index - 1) for run, index in enumerate(fired) if index])
"""


def test_a_board_fires_alike_from_a_snapshot_and_allocates_nothing(interpreter):
    levels, shares = near(0.6, 200), np.random.default_rng(3).random((200, 4)).astype("<f4")
    pairs = {
        "word": echo_pair((1,), 1 / 256, trigger=WAKE_WORD | {"threshold": 0.6}),
        "words": echo_pair((4,), labels=WORDS, trigger={"smoothing": 2}),
    }
    files = deployed(interpreter, pairs, "bytecode", "other")
    with connect(
        interpreter, files | {"word.raw": levels.tobytes(), "words.raw": shares.tobytes()}
    ) as device:
        device.exec(_LISTEN)
        assert eval(device.exec("listen('word', 200)")) == esphome(levels[:, 0], 0.6, 5)
        assert eval(device.exec("listen('words', 200)")) == plain(shares, 0.8, 2, 0, [0, 1])
