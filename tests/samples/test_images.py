import numpy as np
import pytest
from PIL import Image

from sipnn_tools import SipnnError
from sipnn_tools.samples import Pixels, Slot, load_samples

GREY = (np.arange(24, dtype=np.uint8) * 10).reshape(4, 6)
COLOUR = np.stack([GREY, GREY // 2, 255 - GREY], -1)
HWC = Slot("image", (1, 4, 6, 3), channels_first=False)


def pixels(path, slot=HWC):
    return load_samples(path, [slot], takes_pixels=True).inputs[0][:, 0]


@pytest.mark.parametrize("mode", ["L", "LA", "P", "RGB", "RGBA", "I;16"])
def test_every_mode_gives_the_same_pixels(tmp_path, mode):
    image = (
        Image.fromarray(GREY.astype(np.uint16) * 257)
        if mode == "I;16"
        else Image.fromarray(GREY).convert(mode)
    )
    image.save(tmp_path / "é 1.PNG")
    assert np.array_equal(pixels(tmp_path / "é 1.PNG")[0], np.stack([GREY] * 3, -1))
    assert np.array_equal(pixels(tmp_path, Slot("grey", (1, 1, 4, 6)))[0, 0], GREY)


def test_a_photo_is_turned_upright(tmp_path):
    exif = Image.Exif()
    exif[0x0112] = 6
    Image.fromarray(np.rot90(COLOUR)).save(tmp_path / "a.png", exif=exif)
    assert np.array_equal(pixels(tmp_path)[0], COLOUR)


def test_channels_go_first_and_are_scaled_each_by_its_own(tmp_path):
    Image.fromarray(COLOUR).save(tmp_path / "a.png")
    samples = load_samples(tmp_path, [Slot("x", (1, 3, 4, 6))], scale=Pixels([1, 2, 3], [2, 4, 8]))
    assert np.array_equal(samples[0][0][0], ((COLOUR - np.array([1, 2, 3])) / [2, 4, 8]).transpose(2, 0, 1))


def test_an_image_is_cropped_at_the_centre_and_not_squashed(tmp_path):
    wide = np.pad(np.full((40, 90), 200, np.uint8), ((0, 0), (50, 50)))
    Image.fromarray(wide).save(tmp_path / "a.png")
    assert (pixels(tmp_path) == 200).all()


def test_a_folder_has_a_subfolder_a_class_and_clutter(tmp_path):
    for name, level in {"dog/1.png": 1, "cat/2.bmp": 2, "cat/.hidden.png": 3, ".git/x.png": 4}.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        Image.new("L", (6, 4), level).save(tmp_path / name)
    for name in ("Thumbs.db", "notes.txt", "cat/._2.bmp"):
        (tmp_path / name).write_text("not an image")
    samples = load_samples(tmp_path, [HWC], takes_pixels=True)
    assert samples.names == ["cat/2.bmp", "dog/1.png"] and samples.answers.tolist() == ["cat", "dog"]
    assert samples.inputs[0].mean((1, 2, 3, 4)).tolist() == [2, 1]


def test_a_large_folder_is_sampled_evenly(tmp_path):
    for level in range(10):
        Image.new("L", (6, 4), level).save(tmp_path / f"{level}.png")
    samples = load_samples(tmp_path, [HWC], takes_pixels=True, most_images=5)
    assert samples.inputs[0].mean((1, 2, 3, 4)).tolist() == [0, 2, 4, 6, 8] and samples.left_out == 5


def test_bad_images_and_unknown_scales_are_named(tmp_path):
    with pytest.raises(SipnnError, match="holds no images"):
        pixels(tmp_path)
    Image.fromarray(COLOUR).save(tmp_path / "a.png")
    with pytest.raises(SipnnError, match="--std 255 if it takes 0 to 1"):
        load_samples(tmp_path, [HWC])
    with pytest.raises(SipnnError, match="no picture"):
        pixels(tmp_path, Slot("features", (1, 72)))
    (tmp_path / "b.jpg").write_bytes(b"\xff\xd8\xff")
    with pytest.raises(SipnnError, match=r"cannot read the image b\.jpg"):
        pixels(tmp_path)
