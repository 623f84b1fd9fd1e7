"""`--camera` through the commands: photos in, the board's scores out, and room for the frame."""

import zlib

import numpy as np
import onnxruntime
import pytest
from PIL import Image

import sipnn_tools
from sipnn_tools.board.connection import connect
from sipnn_tools.board.profiles import load_board
from sipnn_tools.errors import SipnnError
from sipnn_tools.host_runtime.net import load_here
from sipnn_tools.sensors.camera.formats import to_frame
from sipnn_tools.sensors.choice import stored_front_end
from support.boards import PRELUDE, ask
from support.command import refusal, sipnn
from support.device import deployed, make_pair, run_here
from support.frames import alone, box_filtered, camera, photo
from support.interpreters import require
from support.onnx_models import Model

CAMERA = "40x30:rgb565be"
MEAN, STD = (120.0, 110.0, 100.0), (60.0, 50.0, 70.0)


def saved_model(path, shape=(3, 12, 16), filters=4, channels_last=False):
    """Every pixel bears on the output."""
    m = Model()
    x = m.input(1, *(np.roll(shape, -1).tolist() if channels_last else shape))
    x = m.Transpose(x, perm=[0, 3, 1, 2]) if channels_last else x
    x = m.Relu(m.Conv(x, m.weights(filters, shape[0], 3, 3), pads=[1] * 4))
    m.Conv(x, m.weights(2, filters, 4, 4), strides=[4, 4])
    path.write_bytes(m.proto().SerializeToString())
    return path


def frame_for(pair, picture):
    with load_here(pair) as net:
        return stored_front_end(net.files.metadata).frame_of(picture)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    folder = tmp_path_factory.mktemp("camera")
    (folder / "photos").mkdir()
    for index in range(12):
        box = 30 * index, 10 * index, 30 * index + 280, 10 * index + 210
        photo(("china", "flower")[index % 2]).resize((40, 30), box=box).save(folder / f"photos/{index}.png")
    saved_model(folder / "model.onnx")
    return folder


def converted(folder, model="model.onnx", **options):
    options = {"camera": CAMERA, "mean": MEAN, "std": STD, "calibration": folder / "photos"} | options
    return sipnn_tools.convert(folder / model, **options)


@pytest.fixture(scope="module")
def made(folder):
    return converted(folder, output=folder / "m")


@pytest.mark.parametrize("channels_last", [False, True])
@pytest.mark.parametrize("dtype, channels", [("int8", 3), ("int8", 1), ("fp32", 3)])
def test_a_photo_gives_what_the_original_gives_on_pillow_s_pixels(
    folder, tmp_path, dtype, channels, channels_last
):
    path = saved_model(tmp_path / "model.onnx", (channels, 12, 16), channels_last=channels_last)
    mean, std = MEAN[:channels], STD[:channels]
    converted(folder, path, output=tmp_path / "m", dtype=dtype, mean=mean, std=std)
    frame = to_frame(Image.open(folder / "photos/2.png"), "rgb565be")
    pixels = box_filtered(camera(CAMERA, (12, 16, channels)), frame).reshape(1, 12, 16, channels)
    x = ((pixels - mean) / std).astype(np.float32)
    (wanted,) = onnxruntime.InferenceSession(path).run(
        None, {"x0": x if channels_last else x.transpose(0, 3, 1, 2)}
    )
    found = sipnn_tools.run(tmp_path / "m", folder / "photos/2.png").values
    assert np.abs(found - wanted.ravel()).max() < 0.04 * np.abs(wanted).max()


def test_run_on_a_photo_gives_the_board_s_bytes_for_that_frame(folder, made):
    on = require("qemu-m0")
    frame = to_frame(Image.open(folder / "photos/3.png"), "rgb565be")
    with connect(on, deployed(on, {"m": made.pair}) | {"m.raw": frame}) as device:
        device.exec(PRELUDE + "net = sipnn.load('m.param'); net.run(open('m.raw', 'rb').read())")
        output = ask(device, "bytes(net.outputs[0].data)")
    assert len(set(output)) > 10
    (folder / "m.raw").write_bytes(frame)
    for source, where in (("photos/3.png", "host"), ("m.raw", "host"), ("photos/3.png", on)):
        assert sipnn_tools.run(folder / "m", folder / source, on=where).output_bytes == [[output]]


@pytest.mark.parametrize("size", [(640, 427), (240, 426), (20, 20)])
def test_the_model_gets_the_whole_middle_of_a_photo_of_any_proportions(size):
    front = camera("160x120:rgb888", (12, 12, 3))
    picture = photo().resize(size)
    side = min(size)
    box = np.array([size[0] - side, size[1] - side, size[0] + side, size[1] + side]) / 2
    wanted = np.asarray(picture.resize((120, 120), Image.Resampling.BOX, tuple(box)), int)
    assert np.abs(np.asarray(front.picture(front.frame_of(picture)))[:, 20:140] - wanted).mean() < 1


@pytest.mark.parametrize("text", ["160x120:grey", "320x240:grey", "176x144:grey", "161x121:grey"])
def test_a_photo_of_the_model_s_size_reaches_it_unchanged(text):
    for shape in ((96, 96), (48, 48), (32, 32), (50, 40), (64, 96)):
        front = camera(text, (*shape, 1))
        pixels = np.random.default_rng(0).integers(0, 256, shape, np.uint8)
        assert run_here(make_pair(alone(front)), [front.frame_of(Image.fromarray(pixels))]) == [
            pixels.tobytes()
        ]


def test_a_photo_gives_the_same_however_it_was_saved(folder, made, tmp_path):
    picture = Image.open(folder / "photos/0.png")
    turned = Image.Exif()
    turned[0x112] = 6
    picture.transpose(Image.Transpose.ROTATE_90).save(tmp_path / "turned.png", exif=turned)
    picture.convert("RGBA").save(tmp_path / "alpha.PNG")
    picture.save(tmp_path / "plain.bmp")
    np.save(tmp_path / "pixels.npy", np.asarray(picture))
    wanted = sipnn_tools.run(folder / "m", folder / "photos/0.png").output_bytes
    for path in tmp_path.iterdir():
        assert sipnn_tools.run(folder / "m", path).output_bytes == wanted, path.name


def test_a_saved_frame_of_another_size_is_refused_with_both_numbers(folder, made, tmp_path):
    (tmp_path / "short.raw").write_bytes(bytes(1200))
    message = refusal("run", folder / "m", tmp_path / "short.raw").replace(",", "")
    assert "1200" in message and "2400" in message


@pytest.mark.parametrize("text", ["40X30:RGB565BE", " 40 x 30 : rgb565be", "40\u00d730:rgb565be"])
def test_the_option_may_be_typed_loosely(text):
    assert camera(text, (4, 4, 3)).describe().startswith("a 40x30 frame in rgb565be, whose middle 30x30")


@pytest.mark.parametrize(
    "text, cause",
    [
        ("160x120", "such as 160x120:rgb565"),
        ("160x120:jpeg", "'jpeg' is not one of rgb565"),
        ("0x120:grey", "from 1 to 4095 pixels, not 0x120"),
        ("161x120:yuv422", "even, not 161"),
        ("4000x4000:grey", "4000x4000 is more than 1024 times the model's 3x2"),
    ],
)
def test_a_camera_that_cannot_be_is_refused(text, cause):
    with pytest.raises(SipnnError, match=cause):
        camera(text, (2, 3, 1))


def test_a_float_model_s_scale_is_never_guessed(folder):
    assert "--std 255" in refusal("convert", folder / "model.onnx", "-o", folder / "n", "--camera", CAMERA)


@pytest.mark.parametrize(
    "ends, scale, said",
    [
        ((0, 1), {}, "note: Pixels are scaled to the input's own range, 0 to 1, as by --std 255."),
        ((0, 1), {"std": 255}, None),
        ((0, 1), {"std": 1}, "was made for 0 to 1, so the answers are likely to be wrong. --std 255 fits"),
        ((0, 255), {"std": 255}, "--std 1 fits"),
        ((-1, 1), {"std": 255}, "--mean 127.5 --std 127.5 fits"),
        ((-1, 1), {"mean": 127.5}, "--mean 127.5 --std 127.5 fits"),
        ((-2.12, 2.64), {"mean": (123.7, 116.3, 103.5), "std": (58.4, 57.1, 57.4)}, None),
        ((-2.12, 2.64), {"std": 255}, "Scale them as in training"),
    ],
)
def test_a_quantised_model_s_scale_is_told_or_checked(tmp_path, ends, scale, said):
    m = Model()
    grid = np.float32(np.ptp(ends) / 255), np.uint8(round(-ends[0] * 255 / np.ptp(ends)))
    x = m.QuantizeLinear(m.input(1, 3, 8, 8), *grid) if scale else m.input(1, 3, 8, 8, dtype=np.uint8)
    x = m.DequantizeLinear(x, *grid)
    m.DequantizeLinear(m.QuantizeLinear(m.MaxPool(x, kernel_shape=[2, 2]), *grid), *grid)
    made = sipnn_tools.convert(m.save(tmp_path), camera=CAMERA, **scale)
    told = [text for text in made.warnings + [f"note: {note}" for note in made.notes] if "ixels" in text]
    assert [said in text for text in told] == [True] if said else not told


@pytest.mark.parametrize("text", ["15x11:rgb565", "50x70:yuv422"])
def test_bands_in_a_small_arena_change_nothing(folder, tmp_path, text):
    path = saved_model(tmp_path / "wide.onnx", (3, 24, 24), filters=16)
    roomy, tight = (converted(folder, path, camera=text, arena=arena) for arena in ("100K", "6K"))
    assert any("camera to" in note for note in tight.notes)
    frame = frame_for(roomy.pair, photo())
    with load_here(tight.pair) as host:
        host.net.run(frame)
        assert [host.net.outputs[0].data] == run_here(tight.pair, [frame]) == run_here(roomy.pair, [frame])


def test_a_frame_gets_room_on_the_heap_beside_any_reserve(folder, tmp_path):
    path = saved_model(tmp_path / "wide.onnx", (3, 24, 24), filters=16)
    roomy = converted(folder, path, board="pico", arena="100K")
    rows = (roomy.heap_left + 3000) // 640
    options = {"board": "pico", "arena": "100K", "camera": f"320x{rows}:rgb565"}
    tight = converted(folder, path, reserve=500, **options)
    assert tight.arena_size < roomy.arena_size and tight.heap_left >= 640 * rows + 500
    assert converted(folder, path, input_rows=True, **options).heap_left < 640 * rows


def test_a_frame_that_cannot_fit_is_a_warning_unless_it_comes_in_rows(folder):
    command = ["convert", folder / "model.onnx", "-o", folder / "n", "--std", 255, "--board", "pico"]
    command += ["--camera", "640x480:rgb565"]
    for flags, warned in (([], True), (["--input-rows"], False)):
        outcome = sipnn(*command, *flags)
        assert ("no room for a frame of 614400 bytes" in outcome.out + outcome.err) == warned


@pytest.mark.slow
def test_person_detect_keeps_its_scores_through_a_frame(shared, tmp_path):
    """TFLite Micro's own scores, for which it reads the bytes of its two pictures as int8."""
    for text, tolerance in (("160x120:grey", 0.02), ("160x120:rgb565", 0.05)):
        sipnn_tools.convert(shared / "tflite/person_detect.tflite", output=tmp_path / "m", camera=text)
        for name, score in (("person", 0.94), ("no_person", 0.28)):
            pixels = np.asarray(Image.open(shared / f"tflite/{name}.bmp")) ^ 128
            assert abs(sipnn_tools.run(tmp_path / "m", pixels).values[0, 1] - score) < tolerance


@pytest.mark.slow
@pytest.mark.parametrize("name", ["person_detect", "fomo_face_detection", "yolo_lc_192"])
def test_a_real_model_runs_beside_a_frame_in_a_pico_s_heap(shared, name):
    on = require("qemu-m0")
    made = sipnn_tools.convert(shared / f"tflite/{name}.tflite", camera="160x120:rgb565", board="pico")
    assert not made.warnings
    pair, frame = made.pair, frame_for(made.pair, photo())
    with connect(on, deployed(on, {"m": pair}) | {"m.raw": frame}, load_board("pico").heap) as device:
        device.exec("frame = bytearray(38400); open('m.raw', 'rb').readinto(frame)")
        device.exec("import binascii, sipnn; net = sipnn.load('m.param'); net.run(frame)")
        assert ask(device, "binascii.crc32(net.outputs[0].data)") == zlib.crc32(run_here(pair, [frame])[0])
