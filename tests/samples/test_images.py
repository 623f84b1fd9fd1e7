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


def grey_with_notes(path):
    samples = load_samples(path, [Slot("grey", (1, 1, 4, 6))], takes_pixels=True)
    return samples.inputs[0][:, 0, 0], " ".join(samples.notes)


@pytest.mark.parametrize("mode", ["LA", "RGBA"])
@pytest.mark.parametrize(("ink", "background", "picture"), [(255, "black", GREY), (0, "white", 255 - GREY)])
def test_a_drawing_on_nothing_gets_a_background(tmp_path, mode, ink, background, picture):
    Image.fromarray(np.stack([np.full_like(GREY, ink), GREY], -1)).convert(mode).save(tmp_path / "a.png")
    values, notes = grey_with_notes(tmp_path / "a.png")
    assert np.array_equal(values[0], picture) and f"transparent is made {background}" in notes


def test_a_transparent_colour_is_not_shown(tmp_path):
    Image.fromarray(GREY).convert("P").save(tmp_path / "a.gif", transparency=230, optimize=False)
    assert np.array_equal(grey_with_notes(tmp_path)[0][0], np.where(GREY == 230, 0, GREY))


@pytest.mark.parametrize("bits", [8, 10, 12])
def test_fewer_bits_in_sixteen_have_one_scale_in_a_folder(tmp_path, bits):
    for name, picture in {"a.png": GREY, "b.tif": GREY // 10}.items():
        Image.fromarray(np.rint(picture / 255 * (2**bits - 1)).astype(np.uint16)).save(tmp_path / name)
    values, notes = grey_with_notes(tmp_path)
    assert (
        np.array_equal(values, [GREY, GREY // 10])
        and f"in a.png, b.tif, the 16-bit pixels use only {bits}" in notes
    )


def test_fourteen_bits_and_further_frames_are_noted(tmp_path):
    Image.fromarray(GREY.astype(np.uint16) * 64).save(tmp_path / "a.png")
    Image.fromarray(GREY).save(tmp_path / "b.tif", save_all=True, append_images=[Image.fromarray(GREY // 2)])
    values, notes = grey_with_notes(tmp_path)
    assert "a.png, the 16-bit pixels are very dark" in notes and "b.tif, only the first" in notes
    assert np.array_equal(values[1], GREY)


def test_photos_that_cannot_be_read_are_named_and_never_skipped_in_silence(tmp_path):
    (tmp_path / "IMG_1.HEIC").write_bytes(b"\0\0\0\x18ftypheic")
    for path in (tmp_path, tmp_path / "IMG_1.HEIC"):
        with pytest.raises(SipnnError, match="HEIC files cannot be read"):
            pixels(path)
    image = Image.fromarray(COLOUR)
    image.save(tmp_path / "a.jfif")
    image.save(tmp_path / "b.jpg", "MPO", save_all=True, append_images=[image])  # as phones add a gain map
    samples = load_samples(tmp_path, [HWC], takes_pixels=True)
    (note,) = samples.notes
    assert samples.names == ["a.jfif", "b.jpg"] and "leaves out IMG_1.HEIC" in note
