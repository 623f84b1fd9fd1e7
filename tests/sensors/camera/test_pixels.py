"""What the camera's layer makes of a frame."""

import io
from dataclasses import replace

import numpy as np
import pytest

from sipnn_tools.errors import SipnnError
from sipnn_tools.host_runtime.net import load_here
from sipnn_tools.param_lines import to_lines
from sipnn_tools.plan.planner import plan
from sipnn_tools.sensors.attaching import run_size
from sipnn_tools.sensors.camera.formats import FORMATS, to_frame
from sipnn_tools.write.pair import write_pair
from support.device import make_pair, run_here
from support.frames import alone, box_filtered, camera, noise_frame, photo, random_camera_program

# A frame's width and height, then the model's.
SIZES = [
    (160, 120, 96, 96),
    (320, 240, 96, 96),
    (640, 480, 7, 5),
    (160, 120, 192, 192),
    (37, 91, 23, 19),
    (13, 7, 51, 33),
    (96, 96, 96, 96),
    (1, 1, 4, 3),
]
# One pixel, or for yuv422 two, written out by hand.
COLOURS = [
    ("rgb565", "00f8", (255, 0, 0)),
    ("rgb565", "e007", (0, 255, 0)),
    ("rgb565", "1000", (0, 0, 132)),
    ("rgb565be", "f800", (255, 0, 0)),
    ("rgb565be", "07e0", (0, 255, 0)),
    ("rgb565be", "0010", (0, 0, 132)),
    ("rgb888", "0a141e", (10, 20, 30)),
    ("grey", "4d", (77, 77, 77)),
    ("yuv422", "4c554cff", (254, 0, 0)),
    ("yuv422", "1dff1d6b", (0, 0, 254)),
]


def pixels_of(program, frame):
    """They are the same from a buffer as from rows."""
    pair = make_pair(program)
    with load_here(pair) as host:
        host.net.run(frame)
        pixels = bytes(host.net.outputs[0].data)
    assert run_here(pair, [frame]) == [pixels]
    return np.frombuffer(pixels, np.uint8).astype(int)


@pytest.mark.parametrize("name", FORMATS)
@pytest.mark.parametrize("channels", [1, 3])
def test_a_picture_is_within_two_levels_of_pillow_s_box_filter(name, channels):
    for width, height, columns, rows in SIZES:
        width += width % 2 * (name == "yuv422")
        front = camera(f"{width}x{height}:{name}", (rows, columns, channels))
        frame = to_frame(photo().resize((width, height)), name)
        assert np.abs(pixels_of(alone(front), frame) - box_filtered(front, frame)).mean() < 2, (width, height)


@pytest.mark.parametrize("name, pixel, colour", COLOURS)
def test_a_format_s_bytes_mean_these_colours(name, pixel, colour):
    frame = bytes.fromhex(pixel) * (12 if name == "yuv422" else 24)
    for channels, wanted in ((3, colour), (1, np.dot(colour, (0.299, 0.587, 0.114)))):
        pixels = pixels_of(alone(camera(f"6x4:{name}", (2, 2, channels))), frame)
        assert np.abs(pixels.reshape(4, channels) - wanted).max() < 0.6


def test_the_middle_is_kept_and_each_box_is_averaged():
    frame = np.random.default_rng(0).integers(0, 256, (12, 20), np.uint8)
    pixels = pixels_of(alone(camera("20x12:grey", (4, 4, 1))), frame.tobytes())
    assert np.abs(pixels - frame[:, 4:16].reshape(4, 3, 4, 3).mean((1, 3)).ravel()).max() <= 0.5


@pytest.mark.parametrize("name", FORMATS)
@pytest.mark.parametrize("level", [0, 255])
def test_the_largest_boxes_of_black_and_white_do_not_overflow(name, level):
    front = camera(f"2048x2048:{name}", (2, 2, 3))
    pixel = bytes([level, 128]) if name == "yuv422" else bytes([level])
    assert np.abs(pixels_of(alone(front), pixel * (run_size(front) // len(pixel))) - level).max() <= 1


@pytest.mark.parametrize("std", [(0.8, 1.5, 3.0), (0.01, 0.02, 1.0)], ids=["folded", "too steep to fold"])
def test_pixels_take_the_model_s_scaling_and_clip(std):
    mean = (100.0, 120.0, 90.0)
    front = camera("8x6:rgb888", (6, 8, 3), mean, std)
    frame = noise_frame(front)
    wanted = ((np.frombuffer(frame, np.uint8).reshape(-1, 3) - mean) / std / 0.5 + 30).clip(0, 255)
    assert np.abs(pixels_of(alone(front, 0.5, 30), frame) - wanted.ravel()).max() < 0.51


def test_the_portable_kernel_agrees_with_the_tuned_one():
    for seed in range(25):
        program = random_camera_program(seed)
        pair, frame = make_pair(program), np.random.default_rng(seed).bytes(np.prod(program.inputs[0].shape))
        assert run_here(pair, [frame], compiled=False) == run_here(pair, [frame]), seed


def test_rows_that_are_cropped_are_read_too_so_that_a_stream_stays_in_step():
    front = camera("6x30:grey", (3, 3, 1))
    frames = [noise_frame(front, seed) for seed in range(2)]
    stream = io.BytesIO(b"".join(frames))
    with load_here(make_pair(alone(front))) as host:
        for frame in frames:
            host.net.run(stream.readinto)
            assert list(host.net.outputs[0].data) == pixels_of(alone(front), frame).tolist()
        with pytest.raises(ValueError, match="0 bytes of row 0, which has 6"):
            host.net.run(stream.readinto)


@pytest.mark.parametrize(
    "index, value",
    [(0, 6), (0, 2), (1, 11), (2, 9 << 18), (2, -1), (3, 1 << 18), (4, 4 << 18), (4, 0), (5, 1 << 29)],
    ids=["format", "wider", "height", "left", "negative", "top", "step", "no-step", "gain"],
)
def test_a_layer_that_would_leave_the_frame_or_overflow_does_not_load(index, value):
    program = alone(camera("18x12:rgb565", (4, 4, 3)))
    (layer,) = program.layers
    damaged = replace(program, layers=[replace(layer, params=layer.params | {index: value})])
    pair = write_pair(damaged, to_lines(damaged), plan(to_lines(program)))
    with pytest.raises(SipnnError, match="sizes do not add up"), load_here(pair):
        pass
