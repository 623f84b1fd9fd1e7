"""The last step of a front end: integers become the model's input, through a sliding window if need be."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

from sipnn.layers.qwindow import MOST_ZEROS
from sipnn.ops._feed import feed_needs
from sipnn.raw_types import SIZES
from sipnn.record import FOUR_BITS
from sipnn_tools.errors import SipnnError
from sipnn_tools.graph.model import Shape
from sipnn_tools.sensors.chain import Chain, Feed
from sipnn_tools.sensors.feed_entries import byte_entries, fed_zeros, float_entries

_FEW_STEPS = 8  # below which an entry for each value is quicker than a loop for each channel


@dataclass(frozen=True)
class Integers:
    """A blob of [steps, channels] values, in any shape of bytes. They stand for value * scale + offset."""

    blob: str
    dtype: str  # a --raw type
    steps: int
    channels: int
    scale: ArrayLike = 1.0  # above 0: one, or one for each channel
    offset: ArrayLike = 0.0


def feed_model(
    chain: Chain, feed: Feed, values: Integers, window: int | None = None, channels_first: bool = False
) -> None:
    """The model takes `window` steps, of which the net keeps those that a run does not bring.

    They start as values of 0. With `channels_first`, the original model has [channels, steps].
    """
    steps, channels = window or values.steps, values.channels
    if math.prod(feed.shape) != steps * channels or values.steps > steps:
        raise SipnnError(
            f"input {feed.name!r} takes {math.prod(feed.shape)} values, but the front end gives "
            f"{max(steps, values.steps)} steps of {channels}."
        )
    places = _places(feed, steps, channels, channels_first)
    in_order = np.array_equal(places.ravel(), np.arange(places.size))
    transposed = not in_order
    if transposed and not np.array_equal(places.T.ravel(), np.arange(places.size)):
        raise SipnnError(
            f"input {feed.name!r} has {feed.planes} planes, which are neither its {channels} channels nor "
            f"its {steps} steps. Export the model with one axis for time and one for the channels."
        )
    entries = _entries(feed, values, places)
    kept = (steps - values.steps) * channels
    if not kept:
        _scale(chain, feed, values.blob, values.dtype, entries, transposed, feed.shape, feed.blob)
        return
    lanes, item = channels if transposed else 1, 1 if feed.scales else 4
    zeros = fed_zeros(values.dtype, entries[0], bool(feed.scales))
    if not transposed and zeros == zeros[:item] * channels:
        zeros = zeros[:item]
    count = values.steps * channels
    if count <= kept and len(zeros) <= MOST_ZEROS and (entries == entries[0]).all():
        # A step's bytes are the same wherever in the window it lies, so only new ones are scaled.
        new = _scale(chain, feed, values.blob, values.dtype, entries[: values.steps], transposed, (count,))
        chain.window(new, lanes, kept * item // lanes, zeros, feed)
    else:
        size = dict(SIZES)[values.dtype]
        whole = slide(chain, values.blob, values.steps * channels * size, kept * size)
        _scale(chain, feed, whole, values.dtype, entries, transposed, feed.shape, feed.blob)


def slide(chain: Chain, blob: str, new: int, kept: int) -> str:
    """A flat blob: the last `kept` bytes of earlier runs, then this run's `new` ones."""
    state = chain.new_state(kept)
    whole = chain.recall("window so far", state, blob)
    chain.keep("window kept", state, whole, new)
    return whole


def kind_of(dtype: str) -> int:
    return [name for name, _ in SIZES].index(dtype)


def _places(feed: Feed, steps: int, channels: int, channels_first: bool) -> NDArray[np.intp]:
    """[steps, channels]: where each value lies in the feed."""
    places = np.arange(steps * channels).reshape(-1, feed.planes).T
    return places.reshape(channels, steps).T if channels_first else places.reshape(steps, channels)


def _entries(feed: Feed, values: Integers, places: NDArray[np.intp]) -> NDArray[np.int64]:
    """[steps, channels, words]."""
    scale, offset = (
        np.broadcast_to(np.float64(1) * np.asarray(each), places.shape)
        for each in (values.scale, values.offset)
    )
    if not feed.scales:
        return float_entries(values.dtype, scale, offset)
    place = places % len(feed.scales)
    step, zero_point = np.array(feed.scales, np.float32)[place], np.array(feed.zero_points)[place]
    return byte_entries(values.dtype, scale / step, offset / step + zero_point)


def _scale(
    chain: Chain,
    feed: Feed,
    blob: str,
    dtype: str,
    entries: NDArray[np.int64],
    transposed: bool,
    shape: Shape,
    output: str | None = None,
) -> str:
    steps, channels, words = entries.shape
    if not transposed and (
        (entries == entries[0, 0]).all() or steps < _FEW_STEPS or (entries != entries[0]).any()
    ):
        entries = entries.reshape(-1, 1, words)
    each = bool((entries != entries[0]).any())
    table = (entries.swapaxes(0, 1) if each else entries[0]).ravel()
    ids = kind_of(dtype), entries.shape[1], transposed, each
    kind = "QFeed" if feed.scales else "QFeedFloat"
    count = steps * channels
    work = count * (12 if feed.scales else 20) + 15 * len(table)
    if len(ids) + len(table) <= FOUR_BITS:
        return chain.add(kind, "feed", [blob], shape, [*ids, *table], output=output, work=work)
    _, unit, units = feed_needs((1, 1, count), (1, count, dict(SIZES)[dtype]), *ids, 0)
    weights = table.astype("<i4").tobytes().ljust(unit * units, b"\0")
    return chain.add(kind, "feed", [blob], shape, ids, weights, output, work)
